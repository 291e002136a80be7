"""Drawing a batch within a job."""

import json
import random
from collections.abc import Iterable
from dataclasses import replace

from apps.annotation.core import sampling
from apps.annotation.models import Assignment, Batch, Item
from apps.annotation.services.plans import Plan, eligible_notes
from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Entry, Note
from apps.corpora.reading import spans_in
from apps.corpora.schemes import scheme_of
from apps.jobs.run import Run
from apps.taggers.core import engines
from apps.taggers.core.pipeline import uncertainty
from apps.taggers.tagging import load_tagger, tag_notes

# Ranking a large corpus whole would take hours, and the least sure of this many are as useful.
RANKED_AT_LEAST = 2000


def draw_batch(run: Run, plan: Plan) -> tuple[Batch, list[str]]:
    """A batch as a draft of the job, and what its manager should be told."""
    batch = Batch(job=run.job, project=run.project, corpus=plan.corpus, created_by=run.actor, **plan.settings())
    if plan.corpus.is_synthetic:  # Its name is all that annotators see of where a note came from.
        batch.name = f"{batch.name[:180]} (synthetic notes)"
    batch.tagger = plan.tagger if batch.uses_tagger else None
    batch.double_share = 0 if batch.is_practice else plan.double_share
    engine = load_tagger(run.project, plan.tagger) if batch.uses_tagger else None
    draw = random.Random(plan.seed)
    run.progress("Choosing notes")
    chosen = [candidate.note for candidate in _choose(run, plan, engine, draw)]
    if not chosen:
        raise ClinSynthError("No note is left to draw.")
    draw.shuffle(chosen)
    twice = sampling.pick_share(len(chosen), batch.double_share, draw)
    unassisted = sampling.pick_share(len(chosen), plan.unassisted_share if plan.suggestions else 1, draw)
    notes = plan.corpus.notes.filter(id__in=chosen).defer("folded")
    predicted = _predict(run, engine, chosen) if engine else {}
    trained = list(batch.tagger.training_notes().values_list("patient", "digest")) if batch.tagger else []
    known = {key for pair in trained for key in pair}
    places = {note: place for place, note in enumerate(chosen)}
    with run.write():
        batch.save()
        batch.annotators.set(plan.annotators)
    for rows in in_batches(notes, size=200):
        answers = spans_in(plan.answers, rows)
        items = [
            Item(
                batch=batch,
                note=note,
                number=places[note.id] + 1,
                length=len(note.text),
                suggested=places[note.id] not in unassisted,
                seen_by_tagger=note.patient_id in known or note.digest in known,
                **({"predicted": [span.as_dict() for span in predicted[note.id]]} if engine else {}),
                **({"answer": [span.as_dict() for span in answers[note.id]]} if plan.answers else {}),
            )
            for note in rows
        ]
        queue = [] if batch.is_practice else items + [item for item in items if item.number - 1 in twice]
        with run.write():
            Item.objects.bulk_create(items)
            Assignment.objects.bulk_create(Assignment(item=item) for item in queue)
    notices = list(engine.notices) if engine else []
    if len(chosen) < plan.size:
        notices.append(f"Only {len(chosen):,} of the {plan.size:,} notes could be drawn, at {plan.cap} a patient.")
    return batch, notices


def in_scheme(spans: Iterable[Span], scheme: Scheme) -> list[Span]:
    """A tagger's spans under the project's labels. One for which the project has no label is left out."""
    named = ((span, scheme.find(span.label) or scheme.label_for(scheme.kind_of(span.label))) for span in spans)
    return [replace(span, label=label) for span, label in named if label]


def _choose(run: Run, plan: Plan, engine: engines.Tagger | None, draw: random.Random) -> list[sampling.Candidate]:
    stratify = plan.picked == Entry.Picked.STRATIFIED
    rows = eligible_notes(plan).only("corpus", "patient", *(["meta"] if stratify else []))
    candidates = [
        sampling.Candidate(note.id, note.patient_id, json.dumps(note.meta.get(plan.field)) if stratify else "")
        for notes in in_batches(rows, size=5000)
        for note in notes
    ]
    met = set(Item.objects.filter(batch__in=run.project.batches.all()).values_list("note__patient", flat=True))
    if stratify:
        return sampling.stratified(candidates, plan.size, plan.cap, draw, met=met)
    if engine is None or plan.picked != Entry.Picked.UNCERTAINTY:
        return sampling.by_patient(candidates, plan.size, plan.cap, draw, met=met)
    ranked = max(RANKED_AT_LEAST, 2 * plan.size)
    cap = plan.cap if len(candidates) > ranked else ranked
    pool = {one.note: one for one in sampling.by_patient(candidates, ranked, cap, draw)}
    doubts: dict[sampling.Candidate, float] = {}
    for notes in in_batches(Note.objects.filter(id__in=pool).only("text"), size=100):
        for note in notes:
            run.progress("Ranking notes by the tagger's doubt", len(doubts), len(pool))
            doubts[pool[note.id]] = uncertainty(engine, note.text)
    return sampling.least_sure(doubts, plan.size, plan.cap)


def _predict(run: Run, engine: engines.Tagger, notes: list[int]) -> dict[int, list[Span]]:
    scheme = scheme_of(run.project)
    return {
        row.id: in_scheme(note.spans or (), scheme)
        for patients in tag_notes(engine, Note.objects.filter(id__in=notes), progress=run.progress)
        for patient in patients
        for row, note in zip(patient.rows, patient.notes, strict=True)
    }
