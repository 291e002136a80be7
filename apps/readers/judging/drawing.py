"""Making a study: drawing its pairs of notes. It reads a bounded sample of each corpus, so it needs no job."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora.consent import willing
from apps.corpora.models import Corpus, Note, Protection, Provenance
from apps.readers.core import lineups
from apps.readers.core.lineups import Candidate, Match
from apps.readers.models import Lineup, Pair, Purpose, Study
from apps.readers.models.judging import LINEUP_VERSION
from apps.releases.models import Release
from apps.surrogates.core.policies import Action as Treatment
from apps.synthesis.core.cohort import label_values
from apps.synthesis.models import Generator, Output

DRAWN = Action("study.draw", "Drew the notes for a “real or synthetic?” study")

MOST_CORPORA = 20
_NOTES_SURVEYED = 20_000
# For each real note that a label needs, so that there is a choice of lengths.
_SPARES = 4


@dataclass(frozen=True, slots=True)
class Design:
    """`pairs` is for each synthetic corpus. With no `label_field`, the one that the generators share is matched."""

    release: Release
    corpora: Sequence[Corpus]
    pairs: int = lineups.USUAL_PAIRS
    most_words: int = lineups.USUAL_WORDS
    label_field: str = ""
    keep_lines: bool = False


def create_study(*, actor: User, design: Design, name: str = "", terms: str = "") -> Study:
    _check(design)
    release, corpora = design.release, design.corpora
    outputs = Output.objects.filter(corpus__in=corpora).select_related("generator__source")
    generators = {output.corpus_id: output.generator for output in outputs}
    fields = {generators[one.id].plan.label_field if one.id in generators else "" for one in corpora}
    field = design.label_field or (fields.pop() if len(fields) == 1 else "")
    known = {value: 0 for generator in generators.values() for value in generator.plan.label_values}
    matches = _draw(design, field, known)
    settings = {"pairs": design.pairs, "most_words": design.most_words, "label_field": field}
    with transaction.atomic():
        # Judges see the name, so it tells nothing of the corpora.
        name = (
            name
            or f"{Purpose.JUDGING.label} Round {release.project.studies.filter(purpose=Purpose.JUDGING).count() + 1}"
        )
        study = release.project.studies.create(
            purpose=Purpose.JUDGING, name=name, kinds=[], terms=terms, created_by=actor
        )
        made = Provenance.record(None, "judging", LINEUP_VERSION, inputs=[release.corpus, *corpora], settings=settings)
        lineup = Lineup.objects.create(
            study=study,
            released=release.corpus,
            label_field=field,
            keep_lines=design.keep_lines,
            internal_only=any(_stays_inside(one, generators.get(one.id)) for one in corpora),
            cautions=_cautions(design, field, generators),
            provenance=made,
        )
        Pair.objects.bulk_create(
            Pair(
                lineup=lineup,
                number=number,
                source=corpora[one.source],
                real_id=one.real,
                synthetic_id=one.synthetic,
                words=one.words,
            )
            for number, one in enumerate(matches, 1)
        )
        DRAWN.record(actor=actor, project=study.project, target=study, release=release.id, pairs=len(matches))
    return study


def _check(design: Design) -> None:
    corpora = design.corpora
    if not 0 < len(set(corpora)) == len(corpora) <= MOST_CORPORA or not all(one.is_synthetic for one in corpora):
        raise ClinSynthError(f"Choose from 1 to {MOST_CORPORA} synthetic corpora, each once.")
    if design.pairs * len(corpora) > lineups.MOST_PAIRS:
        raise ClinSynthError(f"A study holds at most {lineups.MOST_PAIRS} synthetic notes, over all of its corpora.")
    if design.release.corrected_by:
        raise ClinSynthError("That release has been corrected. Choose its latest version, which has the fixes.")


def _stays_inside(corpus: Corpus, generator: Generator | None) -> bool:
    """With no guarantee, a generator's notes are as confidential as those that it learnt from."""
    learnt_a_release = generator is not None and generator.source.origin == Corpus.Origin.RELEASED
    return corpus.sealed or not (corpus.protection == Protection.PRIVATE or learnt_a_release)


def _cautions(design: Design, field: str, generators: Mapping[UUID, Generator]) -> list[str]:
    found = [
        f"“{one.name}” holds lists of terms, which nobody would take for a note."
        for one in design.corpora
        if one.id in generators and not generators[one.id].engine.is_readable
    ]
    if {Treatment.PLACEHOLDER, Treatment.MASK} & set(design.release.rules.actions.values()):
        found.append("The release has placeholders or masks, which may give real notes away. Surrogates would not.")
    if not field:
        found.append("The notes are not matched by a label, so their subjects may differ between the two sides.")
    return found


def _draw(design: Design, field: str, known: Mapping[str, int]) -> list[Match]:
    rng, wanted = random.SystemRandom(), design.pairs * len(design.corpora)
    sources = [_surveyed(corpus, field, known, rng)[: _SPARES * design.pairs + 100] for corpus in design.corpora]
    labels = Counter(label for source in sources for _, _, label in source)
    real, taken = [], Counter[Any]()
    for row in {row[1:]: row for row in _surveyed(design.release.corpus, field, known, rng)}.values():
        taken[row[2]] += 1
        if taken[row[2]] <= min(labels[row[2]], wanted) * _SPARES:
            real.append(row)
    read = [_read(rows, design.most_words) for rows in (real, *sources)]
    matches = lineups.match(read[0], read[1:], design.pairs, design.most_words, rng)
    counts = Counter(one.source for one in matches)
    for source, corpus in enumerate(design.corpora):
        if counts[source] < design.pairs:
            raise ClinSynthError(
                f"Only {counted(counts[source], 'note')} of “{corpus.name}” found a real partner, of the "
                f"{design.pairs:,} asked for. Each needs {lineups.LEAST_WORDS} words or more, an opening unlike the "
                f"others, and a released note of a patient of its own{f' with the same {field}' if field else ''}. "
                "Ask for fewer, or choose a larger release."
            )
    return matches


def _surveyed(
    corpus: Corpus, field: str, known: Mapping[str, int], rng: random.Random
) -> list[tuple[int, int, frozenset[str]]]:
    """Notes with their patients and labels, patient after patient in a random order, so that each is as likely.

    A release need not carry the label, which no judge sees: then it is read from the original.
    """
    from_original = corpus.origin == Corpus.Origin.RELEASED and field not in corpus.meta_fields
    notes = willing(corpus.notes.all()).order_by("uid")[:_NOTES_SURVEYED]
    rows = [
        (note, patient, frozenset(label_values((meta or {}).get(field) if field else None, known)[0]))
        for note, patient, meta in notes.values_list("id", "patient", "source__meta" if from_original else "meta")
    ]
    if field and rows and not any(label for _, _, label in rows):
        raise ClinSynthError(f"No note of “{corpus.name}” has a value for {field}. Name a field that all sides have.")
    places = {patient: rng.random() for _, patient, _ in rows}
    return sorted(rows, key=lambda row: (places[row[1]], rng.random()))


def _read(rows: Sequence[tuple[int, int, frozenset[str]]], words: int) -> list[Candidate]:
    notes = Note.objects.only("text").in_bulk([note for note, _, _ in rows])
    return [
        Candidate(note, patient, label, lineups.opening(notes[note].text, words))
        for note, patient, label in rows
        if note in notes
    ]
