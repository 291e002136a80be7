"""Training a tagger within a job."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings
from django.db.models import Max

from apps.audit.actions import Action
from apps.corpora.models import Layer, Provenance
from apps.corpora.reading import notes_seen_by, read_corpus
from apps.corpora.schemes import scheme_of
from apps.jobs.run import Run
from apps.taggers.core import engines, store
from apps.taggers.models import TRAINING_VERSION, Tagger, TrainingSet

TRAINED = Action("tagger.train", "Trained a tagger")


def train_draft(run: Run, *, layers: Sequence[Layer], engine: str, name: str) -> Tagger:
    """Train and store a tagger as a draft of the job, which must be of a `training` kind."""
    run.progress("Reading notes")
    notes = [
        # Two corpora may use one id for different notes.
        replace(note, id=f"{number}/{note.id}")
        for number, layer in enumerate(layers)
        for note in read_corpus(layer.corpus, layer, notes_seen_by(layer))
    ]
    extents = [(layer, layer.entries.aggregate(last=Max("id"))["last"] or 0) for layer in layers]
    project = run.project
    trained = engines.train(
        notes, engine=engine, language=project.language, scheme=scheme_of(project), progress=run.progress
    )
    folder = run.job.attempt_folder / "model"
    with run.write():
        store.save(trained, folder)
        made = {"engine": engine, "engine_version": trained.version, "language": project.language}
        tagger = Tagger.objects.create(
            job=run.job,
            project=project,
            name=name,
            engine=engine,
            path=str(folder.relative_to(settings.HOME)),
            fingerprint=hashlib.sha256((folder / store.MANIFEST).read_bytes()).hexdigest(),
            note_count=len(notes),
            patient_count=len({note.patient_key for note in notes}),
            span_count=sum(len(note.spans or ()) for note in notes),
            curve=trained.curve.as_dict() if trained.curve else None,
            provenance=Provenance.record(run.job, "train", TRAINING_VERSION, inputs=layers, settings=made),
            created_by=run.actor,
        )
        TrainingSet.objects.bulk_create(TrainingSet(tagger=tagger, layer=one, last_entry=last) for one, last in extents)
    return tagger
