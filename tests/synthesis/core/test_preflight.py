"""What is refused, and what is said, before any budget is spent."""

import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Note
from apps.ml import memory
from apps.synthesis.core.cohort import Census, LabelError
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.preflight import estimate, survey
from apps.synthesis.core.training import train
from apps.taggers.core.settings import SettingError
from tests.synthesis.core.tiny import make_notes, make_plan
from tests.tiny_models import save_encoder

MANY = Census(patients=50_000, notes=90_000, characters=10**8)


@pytest.fixture
def refused(tmp_path):
    def refusal(plan, notes, match, out=tmp_path / "generator", **options):
        with pytest.raises(ClinSynthError, match=match) as caught:
            train(plan, notes, out, spend=lambda *_: pytest.fail("budget was spent"), **options)
        assert not (tmp_path / "generator").exists()
        return caught.value

    return refusal


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        *(({"epsilon": epsilon}, "epsilon") for epsilon in (0, -1, math.nan, -math.inf, 1e-9, 1e9)),
        *(({"delta": delta}, "delta") for delta in (0, 1, math.nan)),
        ({"engine": "gan"}, "engine"),
        ({"language": "xx"}, "language"),
        ({"label_field": "ward"}, "label_values"),
        ({"label_field": "ward", "label_values": ["A", " A"]}, "label_values"),
        ({"label_field": "synthetic", "label_values": ["A"]}, "label_field"),
        ({"label_values": ["A"]}, "label_field"),
        ({"settings": {"unit": "note"}}, "unit"),
    ],
)
def test_a_bad_plan_names_its_field(fields, name):
    with pytest.raises(SettingError) as caught:
        Plan(**{"engine": "terms", "epsilon": 8, **fields})
    assert caught.value.name == name


def test_a_label_outside_the_list_is_refused_without_being_quoted(refused):
    error = refused(make_plan(), [*make_notes(), Note("n", "text", meta={"ward": ["Bone", "Quill"]})], "public list")
    assert isinstance(error, LabelError)
    assert error.value == "Quill"
    assert "Quill" not in str(error)


def test_notes_that_cannot_be_learnt_from_are_refused(refused):
    refused(make_plan(), [], "empty")
    refused(make_plan(), [Note("1", " \n")], "empty")
    refused(make_plan(), [Note("1", "text")], "label field ward")
    refused(make_plan(), make_notes(), "also among the private", public_texts=[make_notes()[3].text])


@pytest.mark.parametrize("engine", ["finetune", "steered"])
def test_a_model_that_cannot_be_used_is_refused(refused, models, tmp_path, monkeypatch, engine):
    refused(make_plan(engine, model=str(tmp_path / "missing")), make_notes(), "neither a folder")
    refused(make_plan(engine, model=str(save_encoder(tmp_path / "bert"))), make_notes(), "GPT-2, Llama, Mistral")
    refused(make_plan(engine, model=models["gpt2"], note_tokens=500), make_notes(), "note_tokens")
    (tmp_path / "config.json").write_bytes(Path(models["gpt2"], "config.json").read_bytes())
    refused(make_plan(engine, model=str(tmp_path)), make_notes(), "the model")
    monkeypatch.setattr(memory, "free_memory", lambda device: 1000)
    refused(make_plan(engine, model=models["gpt2"]), make_notes(), "too little (GPU )?memory")


def test_a_folder_that_cannot_take_the_generator_is_refused(refused, tmp_path):
    (tmp_path / "thesis.txt").touch()
    refused(make_plan(), make_notes(), "already holds files", out=tmp_path)
    refused(make_plan(), make_notes(), "confidential", work=tmp_path / "generator" / "work")


def test_a_containers_limit_bounds_the_free_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    (tmp_path / "memory.stat").write_text("anon 400\nfile 9000\n")
    (tmp_path / "memory.max").write_text("1000\n")
    assert memory.free_memory() == 600
    (tmp_path / "memory.max").write_text("max\n")
    assert memory.free_memory() > 1000


def test_notes_without_patient_ids_are_warned_of_before_and_after(tmp_path):
    notes = [replace(note, patient=None) for note in make_notes()]
    statement = train(make_plan(), notes, tmp_path).statement
    for warnings in estimate(make_plan(), survey(make_plan(), notes)).warnings, statement.warnings:
        assert "no patient id" in warnings[0]
    assert estimate(make_plan(), MANY).warnings == ()


def test_copies_of_a_note_without_a_patient_are_one_patients():
    assert survey(Plan("terms", 8), [Note("1", "same"), Note("2", "same\n"), Note("3", "other")]).patients == 2


@pytest.mark.parametrize("engine", ["terms", "steered", "finetune"])
def test_too_few_patients_are_told_of_and_a_larger_epsilon_needs_fewer(engine):
    few = Census(patients=20, notes=30, characters=9000)
    assert "Too few patients" in estimate(make_plan(engine), few).warnings[0]
    assert not estimate(make_plan(engine), MANY).has_too_few_patients
    assert estimate(make_plan(engine, 1), few).least_patients > 4 * estimate(make_plan(engine, 8), few).least_patients
    assert estimate(make_plan(engine), MANY).seconds > estimate(make_plan(engine), few).seconds


@pytest.mark.parametrize("options", [{"epsilon": math.inf}, {"unit": "note"}])
def test_no_noise_and_the_note_as_unit_are_never_private(models, tmp_path, options):
    plan, ledger = make_plan("finetune", model=models["gpt2"], **options), []
    statement = train(plan, make_notes(4, 3), tmp_path, spend=lambda epsilon, _: ledger.append(epsilon)).statement
    assert not plan.is_private
    assert not statement.is_private
    assert statement.lines() == [statement.headline]
    assert statement.headline.startswith("Not private")
    assert set(ledger) == {math.inf}
    assert statement.patients == (12 if "unit" in options else 4)


def test_estimates_need_no_torch():
    script = """
import sys
from apps.synthesis.core import cohort, engines, plans, preflight, store, training
for name, engine in engines.ENGINES.items():
    preflight.estimate(plans.Plan(name, 8 if engine.can_be_private else float("inf")), cohort.Census(9, 9, 99))
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
