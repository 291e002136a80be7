"""Releases with known leaks, and audits of them, made by the real services."""

from dataclasses import replace

from apps.oversight.core.audit_design import Goal
from apps.oversight.samples.drawing import draw_sample
from apps.oversight.samples.planning import Wish
from apps.oversight.samples.scoring import samples_of
from apps.releases.models import Release
from apps.releases.services.starting import start_release
from tests.annotation.steps import finish, take
from tests.factories import finished, note

MISSED = "Quillon"


def clinic(team, patients, *, leaking=(), notes_each=1, name="Notes"):
    """A corpus whose layer has each patient's name and date, but not the doctor that `leaking` patients saw."""
    notes = [
        note(
            f"n{patient}-{visit}",
            f"[Orla Vennick](PATIENT), bed {patient}, visit {visit}, on [03/14/2021](DATE)."
            + f" Seen by {MISSED}." * (patient in leaking),
            patient=f"p{patient}",
        )
        for patient in range(patients)
        for visit in range(notes_each)
    ]
    return team.corpus(notes, name)


def release_of(team, corpus, **settings):
    settings = settings if "tagger" in settings else {"layer": corpus.layers.get(origin="imported"), **settings}
    job = finished(start_release(actor=team.manager, source=corpus, **settings))
    return Release.objects.get(id=job.result["release"])


def draw(team, release, patients=None, *, bound=0.01, annotators=(), **wish):
    wish = replace(Wish(Goal(bound), patients=patients), **wish)
    return draw_sample(actor=team.manager, release=release, wish=wish, annotators=annotators)


def truth(original):
    spans = [(span.start, span.end, span.label) for span in original.entries.earliest("id").spans]
    start = original.text.find(MISSED)
    return spans + [(start, start + len(MISSED), "DOCTOR")] * (start >= 0)


def annotate(team, sample, user=None, *, most=10_000):
    user = user or team.annotator
    while most and (assignment := take(team, user, sample.batch)):
        finish(user, assignment, truth(assignment.item.note))
        most -= 1
    return samples_of(team.project).get(id=sample.id)


def audited(team, release, patients=None, **options):
    return annotate(team, draw(team, release, patients, **options))
