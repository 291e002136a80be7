"""SeqGAN through the site, and patients who are held out of a run."""

import math

import pytest

from apps.base.core.errors import ClinSynthError
from tests.factories import api_for
from tests.synthesis.steps import LABELLED, clinic_notes, launch, trained, written

SMALL = {"width": 8, "sequence_tokens": 6, "epochs": 1, "rounds": 1, "rollout_stride": 3, "note_tokens": 6}


@pytest.mark.parametrize(("sealed", "protection"), [(False, "unprotected"), (True, "sealed")])
def test_its_notes_are_never_private(team, sealed, protection):
    generator = trained(
        team.corpus(clinic_notes(4)), math.inf, engine="seqgan", settings=SMALL, sealed=sealed, **LABELLED
    )
    corpus = written(generator, 3, label="lung")
    assert (corpus.protection, corpus.note_count) == (protection, 3)
    assert {note.meta["ward"] for note in corpus.notes.all()} == {"lung"}


def test_the_api_refuses_it_a_finite_epsilon_and_records_nothing(team):
    body = {"source": team.corpus(clinic_notes(4)).id, "engine": "seqgan", "epsilon": 8, "sealed": True}
    answer = api_for(team.manager).post(team.url("api:generators"), body)
    assert answer.status_code == 400
    assert "adds no noise" in answer.content.decode()
    assert not team.project.charges.exists()


def test_patients_who_are_held_out_are_not_learnt_from_or_charged(team):
    corpus = team.corpus(clinic_notes(4))
    first, *others = sorted(set(corpus.notes.values_list("patient", flat=True)))
    generator = launch(corpus, math.inf, "seqgan", settings=SMALL, held_out=frozenset(others))
    assert [patient.pk for patient in generator.patients()] == [first]
    assert (generator.training_notes().count(), generator.opted_out) == (2, 0)
    with pytest.raises(ClinSynthError, match="is held out"):
        launch(corpus, held_out=frozenset([first, *others]))
