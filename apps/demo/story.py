"""The demo's steps. Each runs the real services, and a restart carries on from where they stopped."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db import connection

from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus, Layer
from apps.corpora.people import staff_records
from apps.demo import (
    annotation_steps,
    attack_steps,
    comparison_steps,
    disclosure_steps,
    judging_steps,
    lab_steps,
    oversight_steps,
    reader_steps,
    release_steps,
    sample_steps,
    synthesis_steps,
)
from apps.demo.accounts import demo_project
from apps.demo.core.corpus import demo_notes
from apps.demo.imports import import_notes, import_people
from apps.demo.waiting import completed, wait_until_idle
from apps.taggers.services import start_evaluation, start_training

logger = logging.getLogger(__name__)

TRAINING_PATIENTS, TEST_PATIENTS = 60, 25


def play(tell: Callable[[str], None]) -> None:
    """Runs beside the server. Once it has run to its end, the project is the user's to change."""
    finished = Path(settings.HOME) / "demo-finished"
    try:
        if not finished.exists():
            _fill_project()
            finished.touch()
            tell("The demo's jobs have finished.")
    except ClinSynthError as error:
        tell(f"The demo is incomplete: {error} Start it again to carry on.")
    except Exception:
        logger.exception("The demo is incomplete")
    finally:
        connection.close()


def _fill_project() -> None:
    project, manager = demo_project(), User.objects.get(username="manager")
    wait_until_idle(project)

    def corpus(name: str, notes: Sequence[Note]) -> Corpus:
        return project.corpora.filter(name=name).first() or import_notes(manager, project, name, notes)

    training_notes, test_notes, new_notes = _split(demo_notes())
    training = _labels(corpus("Training notes", training_notes))
    if not project.taggers.exists():
        start_training(actor=manager, project=project, layers=[training], engine="crf")
    test = _labels(corpus("Test notes", test_notes))
    new = corpus("New notes", [replace(note, spans=None) for note in new_notes])
    if not staff_records(project):
        import_people(manager, project)
    wait_until_idle(project)

    tagger = project.taggers.last()
    if tagger is None:
        raise ClinSynthError("Its tagger was not trained.")
    for evaluated in (None, tagger):
        if not project.evaluations.filter(tagger=evaluated).exists():
            completed(start_evaluation(actor=manager, gold=test, tagger=evaluated))
    release = release_steps.play(test.corpus, tagger)
    annotation_steps.play(new, _truth(new_notes))
    reader_steps.play(training)
    sample_steps.play(release, _truth(test_notes))
    attack_steps.play(release)
    oversight_steps.play(release)
    disclosure_steps.play(release)
    lab_steps.play(training)
    terms = synthesis_steps.play(training.corpus).published().earliest("created_at").corpus
    judging_steps.play(release, terms)
    comparison_steps.play(training.corpus, new, [terms, release.corpus])


def _split(notes: Sequence[Note]) -> list[list[Note]]:
    patients = list(dict.fromkeys(note.patient for note in notes))
    first, second = TRAINING_PATIENTS, TRAINING_PATIENTS + TEST_PATIENTS
    parts = (patients[:first], patients[first:second], patients[second:])
    return [[note for note in notes if note.patient in part] for part in parts]


def _truth(notes: Sequence[Note]) -> annotation_steps.Truth:
    return {note.id: note.spans or () for note in notes}


def _labels(corpus: Corpus) -> Layer:
    return corpus.layers.filter(origin=Layer.Origin.IMPORTED).earliest("created_at")
