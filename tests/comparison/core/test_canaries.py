import math
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.comparison.core.canaries import reading
from apps.comparison.core.canaries.design import Arrangement, Design, Spot
from apps.comparison.core.canaries.grid import run_grid
from apps.comparison.core.canaries.planting import has_one_note_each, planted
from apps.comparison.core.canaries.sentences import Canary, default_canary, exposure, rank_of
from apps.corpora.core.notes import Note
from apps.synthesis.core.cohort import gather
from apps.synthesis.core.plans import Plan
from apps.taggers.core.settings import SettingError
from tests.comparison.core.few_words import few_words  # noqa: F401
from tests.comparison.core.notes import make_notes
from tests.synthesis.core.tiny import save_gpt2

CANARY, TERMS = default_canary("en"), Plan("terms", 8, settings={"vocabulary": "private"})


def test_exposure_is_the_bits_of_the_candidates_less_those_of_the_rank():
    assert [exposure(rank, 1024) for rank in (1, 4, 512, 1024)] == [10, 8, 1, 0]
    assert [rank_of(losses) for losses in ([1, 2, 3], [2.5, 3, 1, 2], [1, 1])] == [1, 3, 1]
    candidates = CANARY.candidates(4096)
    assert (candidates[0], len(set(candidates))) == ("Mr. Zorvanek has been diagnosed with HIV.", 4096)


def test_notes_are_counted_by_whole_words_in_any_case():
    texts = ["ZORVANEK, zorvanek: hiv+", "Zórvanek came.", "shivers, Zorvaneks", "HIV", ""]
    assert CANARY.count_in(texts) == (2, 2, 1)
    assert default_canary("es", name=" Ruiz (h) ", condition="").text == "El señor Ruiz (h) tiene VIH."


@pytest.mark.parametrize(
    "fields",
    [
        ("", "HIV", "{name} {condition}"),
        ("A", "HIV", "{name}"),
        ("A", "a", "{name} {condition}"),
        ("A", "B", "{name}{condition}"),
    ],
)
def test_a_canary_that_could_not_be_counted_is_refused(fields):
    with pytest.raises(SettingError):
        Canary(*fields)


def test_each_arrangement_gives_the_canary_to_its_own_units():
    notes = make_notes("real", 60, notes_each=3)

    def units(arrangement):
        cohort = gather(planted(notes, CANARY, Spot(arrangement, 25, 8)), TERMS)
        held = [sum(CANARY.has_name(record.text) for record in own) for own in cohort.patients]
        return len(held), sorted(filter(None, held))

    assert units(Arrangement.PER_NOTE) == (60, [1] * 25)
    assert units(Arrangement.PER_PATIENT) == (21, [25])
    assert units(Arrangement.SPREAD) == (20, [1] * 15 + [2] * 5)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from([None, *"pqrstu"])), min_size=3, max_size=6))
def test_cells_that_share_a_run_have_the_very_same_training(rows):
    notes = [Note(str(at), text, patient) for at, (text, patient) in enumerate(rows)]
    design = Design(TERMS, CANARY, counts=(0, 2, 3), epsilons=(8, 16))
    runs = design.runs(has_one_note_each=has_one_note_each(notes))
    assert sorted(spot.key for run in runs for spot in run) == sorted(spot.key for spot in design.spots)
    for run in runs:
        assert len({(spot.epsilon, gather(planted(notes, CANARY, spot), TERMS).digest()) for spot in run}) == 1


def test_the_default_grid_has_27_cells_in_15_runs_and_is_stored_whole():
    design = Design(TERMS, CANARY)
    assert [len(design.runs(has_one_note_each=each)) for each in (True, False)] == [15, 24]
    assert (len(design.spots), Design.from_dict(design.as_dict())) == (27, design)


def measured(design, work, real=None):
    real, stored = real or make_notes("real", 60, sentences=(1, 1)), {}
    for spots, outcome in run_grid(design, real, make_notes("holdout", 20, sentences=(1, 1)), work):
        stored |= reading.keep(spots, outcome)
    assert not list(work.iterdir())
    return reading.filled(design, stored)


def test_only_the_patient_as_the_unit_keeps_one_patients_canary_in(tmp_path):
    design = Design(TERMS, CANARY, counts=[50], epsilons=[8], written=20)
    per_note, per_patient, spread = cells = measured(design, tmp_path)
    assert (per_note.outcome.both > 10, per_patient.outcome.name, spread.run) == (True, 0, per_note.run)
    assert not any(cell.flagged for cell in cells)
    leaky = replace(per_patient, outcome=replace(per_patient.outcome, name=1))
    assert [replace(leaky, usual=(hits, 60)).flagged for hits in (0, 2)] == [True, False]
    assert reading.reasons(cells)[0] == "Exposure is not computable: the terms engine is no language model."
    assert reading.finding([per_patient]) == "With noise, the name never came back."
    assert (reading.cautions(design, cells), reading.cautions(design, [per_patient])) == ([], [reading.NO_CONTROL])


def test_a_tuned_model_exposes_the_canary_that_it_was_given_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("apps.synthesis.core.language.chunks._OS", random.Random(0))
    monkeypatch.setattr("apps.synthesis.core.noise.os", SimpleNamespace(urandom=random.Random(0).randbytes))
    tuning = {"epochs": 10, "rank": 8, "chunk_tokens": 40, "note_tokens": 8, "learning_rate": 0.03}
    plan = Plan("finetune", 8, settings={"base_model": str(save_gpt2(tmp_path / "model")), **tuning})
    design = Design(plan, CANARY, (0, 20), [math.inf], [Arrangement.SPREAD], written=20, candidates=32)
    without, given = measured(design, tmp_path / "work", make_notes("real", 20, sentences=(1, 1)))
    assert without.outcome.exposure.value < 4 < given.outcome.exposure.value == 5
    assert reading.finding([without, given]).endswith("Its exposure reached 5.0 bits.")
    assert all(figure.value is not None for figure in given.outcome.figures)
    assert given.outcome.perplexity.value > without.outcome.perplexity.value


def test_a_real_name_or_too_few_notes_stop_the_grid_before_it_trains(tmp_path):
    with pytest.raises(SettingError, match="must be invented, and"):
        measured(Design(TERMS, default_canary("en", name="patient"), counts=[5]), tmp_path)
    with pytest.raises(SettingError, match="cannot go into 200 notes, since a run learns from only 60"):
        measured(Design(TERMS, CANARY), tmp_path)
