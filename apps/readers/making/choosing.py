"""Choosing a study's notes, within its job."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.db.models import QuerySet

from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.corpora.core.notes import Note
from apps.corpora.models import Entry, Layer
from apps.corpora.people import patient_records, staff_records
from apps.corpora.schemes import scheme_of
from apps.jobs.run import Run
from apps.readers.core import advice, candidates, drawing, practice
from apps.readers.core.candidates import Bench, Candidate, Replaced
from apps.readers.core.keys import Keying, leak_counts
from apps.readers.core.policies import replacing
from apps.readers.making.plans import CandidatePlan, ReleasePlan, spare_entries
from apps.readers.models import Study
from apps.taggers.confined import located
from apps.taggers.core.engines import ENGINES
from apps.taggers.rule_sets import rule_set_of
from apps.taggers.training import parts_of

_SPARE_NOTES_SEEN = 200  # To choose the practice notes from.


@dataclass(frozen=True, slots=True)
class Chosen:
    """`spare` are gold notes of other patients, to practise on. `facts` are fields of the `StudyCorpus`."""

    notes: list[Replaced]
    spare: list[Note]
    keying: Keying
    kinds: list[str]
    gold: Sequence[Layer]
    facts: dict[str, Any]


def from_candidates(run: Run, plan: CandidatePlan, kinds: list[str], study: Study | None) -> Chosen:
    project, draws, notes = run.project, plan.draws(study), _notes_of(plan.entries(study))
    keying = Keying(scheme_of(project), replacing(plan.policy, kinds), project.language)
    alone = any(ENGINES[part].uses_torch for part in parts_of(plan.engine, plan.settings))
    settings, site = located(plan.engine, plan.settings), rule_set_of(project).rules
    bench = Bench(notes, keying, kinds, plan.engine, settings, plan.max_leak_rate, alone, site)
    if plan.use_known:
        records = patient_records({int(note.patient or 0) for note in notes})
        bench = replace(bench, known={str(key): one for key, one in records.items()}, staff=staff_records(project))
    built = candidates.build(bench, draws, "Building the candidates", run.progress)
    counts = [leak_counts(one.tallies) for one in built]
    chosen = drawing.nearest_to_median(counts)
    median = built[chosen]
    trained, full = len(median.draw.training), min(drawing.DEFAULT_TRAINING, len(notes) - plan.notes)
    facts = {
        "tagger_name": plan.tagger_name[:300],
        "training_notes": trained if plan.learns else None,
        "weakened_from": full if plan.learns and plan.training < full else None,
        "candidates": counts,
        "chosen": chosen,
        "smaller": _try_smaller(run, bench, median) if plan.learns and advice.lacking(median.tallies) else [],
    }
    used = [int(notes[at].id) for at in median.draw.released]
    spare = _notes_of(spare_entries(project, plan.entries(study), study, used), _SPARE_NOTES_SEEN)
    return Chosen(candidates.released(bench, median.tagged), spare, keying, kinds, plan.gold, facts)


def _try_smaller(run: Run, bench: Bench, median: Candidate) -> list[dict[str, Any]]:
    """With no leak budget, which would win back the very leaks that are wanted."""
    starts = [median.draw.training[:size] for size in advice.smaller_sizes(len(median.draw.training))]
    draws = [replace(median.draw, training=some) for some in starts if any(bench.notes[at].spans for at in some)]
    step, plain = "Trying smaller training sets", replace(bench, max_leak_rate=None)
    return [
        {"training": len(one.draw.training), "counts": {kind: asdict(own) for kind, own in one.tallies.items()}}
        for one in (candidates.build(plain, draws, step, run.progress) if draws else [])
    ]


def from_release(run: Run, plan: ReleasePlan, kinds: list[str], study: Study | None) -> Chosen:
    release, project, entries = plan.release, run.project, plan.entries(study)
    rows = list(entries.values_list("note_id", "note__patient_id", "note__digest", "labels"))
    groups = drawing.groups_of([(patient, digest if labels else None) for _, patient, digest, labels in rows])
    used = [rows[at][0] for at in drawing.draw(groups, plan.notes, 0, str(plan.seed)).released]
    # Of the same gold, and no other: a layer that marks less would leave identifiers in the practice notes.
    spare = _notes_of(spare_entries(project, plan.layer.entries.all(), study, used), _SPARE_NOTES_SEEN)
    if not spare:
        aside = {rows[at][0] for at in drawing.set_aside(groups, practice.PRACTICE_NOTES)}
        used, spare = [note for note in used if note not in aside], _notes_of(entries.filter(note__in=aside))
    keying = Keying(scheme_of(project), release.rules, project.language)
    gold = {int(note.id): note for note in _notes_of(entries.filter(note__in=used))}
    notes: list[Replaced] = [
        (keying.released(gold[key.original.id], key.note.text, key.replacements), key.replacements)
        for key in release.answer_keys().filter(note__source__in=used).order_by("note__source")
    ]
    facts = {"release": release, "tagger_name": release.spans_from[:300]}
    return Chosen(notes, spare, keying, plan.kinds_among(kinds), [plan.layer], facts)


def practice_for(chosen: Chosen, seed: int) -> list[Replaced]:
    if not chosen.spare:
        raise ClinSynthError("No other patient's notes are left to practise on. Release fewer notes.")
    notes = practice.choose(chosen.spare, chosen.keying, chosen.kinds, seed)
    return practice.practice_notes(notes, chosen.keying, chosen.kinds, seed)


def _notes_of(entries: QuerySet[Entry], most: int | None = None) -> list[Note]:
    """Under their own and their patients' primary keys, which hold across corpora."""
    notes: list[Note] = []
    for batch in in_batches(entries.select_related("note").defer("note__folded"), by="note_id"):
        notes += [Note(str(one.note_id), one.note.text, str(one.note.patient_id), one.spans) for one in batch]
        if most and len(notes) >= most:
            break
    return notes[:most]
