import json
from dataclasses import replace

import pytest

from apps.corpora.core.notes import Note
from apps.formats.core.writing import write_notes
from apps.synthesis.core import training
from apps.synthesis.core.hips import hips_pass
from apps.synthesis.management.commands.synthesize import Command
from tests.command_line import clinsynth
from tests.synthesis.core.tiny import QUICK, make_notes

TERMS = ["--engine", "terms", "--epsilon", "8", "--count", "6"]
LABEL = ["--label", "ward", "--label-values", "Heart, Bone"]


@pytest.fixture
def synthesize(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in a folder that holds `notes.jsonl`, and gives its status and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    write_notes(
        [replace(note, text=f"{note.text} {note.id}") for note in make_notes(60, 2)], "jsonl", tmp_path / "notes.jsonl"
    )

    def run(*arguments, source="notes.jsonl"):
        try:
            Command().run_from_argv(["clinsynth", "synthesize", source, "--out", "out.jsonl", *arguments])
        except SystemExit as stop:
            return stop.code, capsys.readouterr().err
        return 0, capsys.readouterr().err

    return run


def written(folder):
    return [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]


def test_notes_come_with_their_label_a_mark_and_the_statement(tmp_path):
    write_notes(make_notes(), "jsonl", tmp_path / "notes.jsonl")
    result = clinsynth("synthesize", tmp_path / "notes.jsonl", *TERMS, *LABEL, "--out", tmp_path / "out.jsonl")
    assert result.returncode == 0, result.stderr
    assert all(part in result.stderr for part in ("keeps no ledger", "for each patient, at ε = 8", "not for reading"))
    assert len(written(tmp_path)) == 6
    assert {(note["meta"]["ward"], note["meta"]["synthetic"]) for note in written(tmp_path)} == {
        ("Heart", True),
        ("Bone", True),
    }
    assert {path.name for path in tmp_path.iterdir()} == {"notes.jsonl", "out.jsonl"}


def test_a_saved_generator_writes_more_without_the_notes(synthesize, tmp_path):
    assert synthesize(*TERMS, "--save", "kept", "--seed", "3")[0] == 0
    first = written(tmp_path)
    (tmp_path / "notes.jsonl").unlink()
    assert synthesize("--count", "6", "--seed", "3", source="kept")[0] == 0
    assert written(tmp_path) == first
    assert "--engine does not apply" in synthesize(*TERMS, source="kept")[1]


def test_a_model_without_privacy_is_called_not_private(synthesize, models, tmp_path):
    settings = [part for name, value in QUICK.items() for part in ("--set", f"{name}={value}")]
    engine = ["--engine", "finetune", "--epsilon", "inf", "--base-model", models["gpt2"]]
    status, messages = synthesize(*engine, *settings, "--count", "3", "--hips")
    assert (status, len(written(tmp_path))) == (0, 3)
    assert "Not private" in messages
    assert "Differentially" not in messages


def test_a_table_without_patients_is_warned_of(synthesize, tmp_path):
    (tmp_path / "notes.csv").write_text('text,ward\nangina,"Heart, left"\nfemur,Bone\n')
    status, messages = synthesize(*TERMS, "--label", "ward", "--label-values", '"Heart, left",Bone', source="notes.csv")
    assert status == 0
    assert "no patient id" in messages
    assert "Too few patients" in messages


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--label", "ward", "--label-values", "Heart"], "note n1-0 has the ward 'Bone', which is not in"),
        (["--label", "ward"], "--label-values"),
        (["--label", "wing", "--label-values", "A"], "label field wing"),
        (["--epsilon", "0"], "above 0"),
        (["--epsilon", "-1"], "above 0"),
        (["--count", "0"], "1 or more"),
        (["--set", "rank=4"], "no setting named 'rank'"),
        (["--engine", "finetune", "--base-model", "./missing"], "neither a folder"),
        (["--out", "notes.jsonl"], "is the input"),
        (["--out", "notes.jsonl/out.jsonl"], "inside it"),
        (["--out", "."], "is a folder"),
        (["--save", "kept", "--work", "kept/work"], "its own place"),
    ],
)
def test_bad_input_gives_one_line_before_any_training(synthesize, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.setattr(training, "train", lambda *_, **__: pytest.fail("training began"))
    status, messages = synthesize(*TERMS, *arguments)
    assert status != 0
    assert cause in messages
    assert messages.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["notes.jsonl"]


def test_the_hips_pass_changes_identifiers_and_nothing_else():
    note = Note("synthetic-1", "Dr. Quillfeather treated angina. Call 617-555-0188.", "s", meta={"shift_days": "x"})
    (hidden,) = hips_pass([note])
    assert replace(hidden, text=note.text) == note
    assert "treated angina" in hidden.text
    assert "Quillfeather" not in hidden.text
    assert "617-555-0188" not in hidden.text
