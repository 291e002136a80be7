"""Making a tagger within a job, and storing it as a draft."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings as site
from django.db.models import Max

from apps.audit.actions import Action
from apps.corpora.consent import moment
from apps.corpora.models import Layer, Note, Provenance
from apps.corpora.reading import notes_seen_by, read_corpus
from apps.corpora.schemes import scheme_of
from apps.jobs.run import Run
from apps.taggers.confined import checked, located
from apps.taggers.core import engines, store
from apps.taggers.core.ensemble.members import member_settings
from apps.taggers.models import TRAINING_VERSION, Tagger, TrainingSet
from apps.taggers.rule_sets import rule_set_of

TRAINED = Action("tagger.train", "Trained a tagger")


def parts_of(engine: str, settings: Mapping[str, Any]) -> Mapping[str, Mapping[str, Any]]:
    """The engines that really run, each with its settings: an ensemble's members, or else the engine itself."""
    return member_settings(settings) if engine == "ensemble" else {engine: settings}


def has_ready_part(engine: str, settings: Mapping[str, Any]) -> bool:
    """Whether a token classifier runs as it was published, having learnt from notes that are unknown here."""
    return any(own.get("epochs") == 0 for own in parts_of(engine, settings).values())


def train_draft(
    run: Run, *, layers: Sequence[Layer], engine: str, name: str, settings: Mapping[str, Any] | None = None
) -> Tagger:
    """Train and store a tagger as a draft of the job, which must be of a `training` kind."""
    run.progress("Reading notes")
    read_at = moment(run.project)
    notes = [
        # Two corpora may use one id for different notes.
        replace(note, id=f"{number}/{note.id}")
        for number, layer in enumerate(layers)
        for note in read_corpus(layer.corpus, layer, notes_seen_by(layer))
    ]
    extents = [(layer, layer.entries.aggregate(last=Max("id"))["last"] or 0, read_at) for layer in layers]
    project, values = run.project, checked(engine, settings or {})
    rule_set = rule_set_of(project) if "rules" in parts_of(engine, values) else None
    trained = engines.train(
        notes,
        engine=engine,
        language=project.language,
        scheme=scheme_of(project),
        progress=run.progress,
        settings=located(engine, values),
        site=rule_set.rules if rule_set else None,
    )
    return store_draft(
        run,
        trained,
        inputs=[*layers, rule_set] if rule_set else layers,
        settings=values,
        extents=extents,
        name=name,
        origin=Tagger.Origin.TRAINED if engines.learns(engine, values) else Tagger.Origin.READY,
        trained_elsewhere=has_ready_part(engine, values),
        note_count=len(notes),
        patient_count=len({note.patient_key for note in notes}),
        span_count=sum(len(note.spans or ()) for note in notes),
    )


def combine_draft(run: Run, *, members: Sequence[Tagger | None], combine: str, name: str) -> Tagger:
    """An ensemble of taggers that exist already. It holds copies of them, and has met all their patients."""
    run.progress("Loading the taggers")
    rule_set, stored = rule_set_of(run.project), [member for member in members if member]
    rules = engines.rule_tagger(run.project.language, scheme_of(run.project), site=rule_set.rules)
    ensemble = engines.ensemble_of([store.load(member.folder) if member else rules for member in members], combine)
    parts = TrainingSet.objects.filter(tagger__in=stored).select_related("layer").order_by("last_entry")
    learnt = Note.objects.none()
    for member in stored:
        learnt |= member.training_notes()
    return store_draft(
        run,
        ensemble,
        inputs=[member or rule_set for member in members],
        settings={"members": [member.engine if member else "rules" for member in members], "combine": combine},
        extents=dict.fromkeys((part.layer, part.last_entry, part.read_at) for part in parts),
        name=name,
        origin=Tagger.Origin.COMBINED,
        trained_elsewhere=any(member.trained_elsewhere for member in stored),
        holds_erased=any(member.holds_erased for member in stored),
        note_count=learnt.count(),
        patient_count=learnt.values("patient").distinct().count(),
    )


def facts_of(made: engines.Tagger) -> dict[str, Any]:
    return {
        "engine": made.engine,
        "engine_version": made.version,
        "language": made.language,
        "labels": list(made.scheme.kinds),
    }


def model_folder(run: Run) -> Path:
    return run.job.attempt_folder / "model"


def store_draft(
    run: Run,
    made: engines.Tagger,
    *,
    inputs: Iterable[Any],
    settings: Mapping[str, Any],
    extents: Iterable[tuple[Layer, int, datetime | None]],
    **fields: Any,
) -> Tagger:
    run.progress("Saving the tagger")
    store.save(made, model_folder(run))  # Before the transaction: a large model would hold the database too long.
    facts = facts_of(made)
    curve = made.curve.as_dict() if made.curve else None
    with run.write():
        tagger = new_draft(
            run, facts | {"settings": settings}, inputs, curve=curve, notices=list(made.notices), **fields
        )
        TrainingSet.objects.bulk_create(
            TrainingSet(tagger=tagger, layer=one, last_entry=last, read_at=at) for one, last, at in extents
        )
    return tagger


def new_draft(run: Run, facts: Mapping[str, Any], inputs: Iterable[Any], **fields: Any) -> Tagger:
    """The row for the model that lies in the job's `model_folder`. Call it inside `run.write`."""
    folder = model_folder(run)
    return Tagger.objects.create(
        job=run.job,
        project=run.project,
        engine=facts["engine"],
        path=str(folder.relative_to(site.HOME)),
        fingerprint=hashlib.sha256((folder / store.MANIFEST).read_bytes()).hexdigest(),
        provenance=Provenance.record(run.job, "train", TRAINING_VERSION, inputs=inputs, settings=facts),
        created_by=run.actor,
        **fields,
    )
