"""Comparisons for tests, made by the real services from model-written notes."""

from dataclasses import replace
from uuid import UUID

from apps.comparison.board import Board
from apps.comparison.core.options import Options
from apps.comparison.services import Terms, start_comparison
from apps.comparison.sweep_plans import SweepPlan
from apps.corpora.models import Corpus, Patient, Protection
from tests.comparison.core.notes import make_notes
from tests.synthesis.steps import QUICK

WARDS = ("Heart", "Bone")


def notes(side, count=30):
    made = make_notes(side, count, wards=WARDS, sentences=(2, 4))
    return [replace(note, text=f"{note.meta['ward']} clinic. {note.text}") for note in made]


def synthetic(team, own, name="Synthetic", protection=Protection.UNPROTECTED):
    """A corpus with no generator behind it, which is quicker than training one."""
    corpus = team.corpus(own, name)
    Corpus.objects.filter(id=corpus.id).update(origin=Corpus.Origin.SYNTHETIC, protection=protection)
    return Corpus.objects.get(id=corpus.id)


def compared(team, corpora, real, holdout=None, groups=("copying",), label="ward", **terms):
    terms = Terms(real, holdout, options=Options(label_field=label), **terms)
    return start_comparison(actor=team.manager, terms=terms, corpora=corpora, groups=groups)


def column_of(comparison, corpus):
    return next(column for column in Board(comparison).columns if column.corpus == corpus)


def clinic(team, patients=60):
    """Originals whose patients' lots are spread evenly, so that a share of them is the same in every run."""
    corpus = team.corpus(notes("real", patients), "Clinic")
    for at, patient in enumerate(Patient.objects.filter(notes__corpus=corpus).order_by("id")):
        Patient.objects.filter(id=patient.id).update(uid=UUID(int=10_000 * patient.id + 10_000 * at // patients))
    return corpus


def plan_of(source, epsilons=(8,), **more):
    usual = {"count": 20, "held_out_share": 0.4, "label_field": "ward", "label_values": WARDS}
    return SweepPlan([source], ["terms"], epsilons, **{**usual, "settings": {"terms": QUICK}, **more})
