import json

import pytest

from apps.formats.core.writing import write_notes
from apps.taggers.management.commands import score, tag, train
from tests.command_line import clinsynth
from tests.taggers.core.samples import invented_notes
from tests.tiny_models import save_classifier

COMMANDS = {"train": train, "tag": tag, "score": score}


@pytest.fixture
def run(capsys, monkeypatch):
    """Run a command in this process, where the word lists are already loaded. Gives its status, output and messages."""
    monkeypatch.setattr("signal.signal", lambda *arguments: None)

    def run(name, *arguments):
        status = 0
        try:
            COMMANDS[name].Command().run_from_argv(["clinsynth", name, *map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def jsonl(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def found(record):
    return [(record["text"][span["start"] : span["end"]], span["label"]) for span in record["spans"]]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    notes = invented_notes(80)
    write_notes(notes[:40], "jsonl", folder / "a.jsonl")
    write_notes(notes[40:], "brat", folder / "b")
    write_notes(invented_notes(100, seed=1), "jsonl", folder / "test.jsonl")
    result = clinsynth("train", folder / "a.jsonl", folder / "b", "--engine", "crf", "--out", folder / "model")
    assert result.returncode == 0, result.stderr
    assert "Trained on 80 notes" in result.stderr
    assert "lowest --max-leak-rate" in result.stderr
    return folder


def test_train_tag_and_score_work_together_and_a_budget_cuts_leaks(trained, run, tmp_path):
    def scores(*flags):
        out = tmp_path / "out.jsonl"
        assert run("tag", trained / "test.jsonl", "--model", trained / "model", "--out", out, *flags)[0] == 0
        return json.loads(run("score", trained / "test.jsonl", out, "--json")[1])

    plain, dialled = scores(), scores("--max-leak-rate", "0.015")
    assert plain["strict"]["f1"] > 0.9
    assert dialled["leak_rate"] <= 0.015 < plain["leak_rate"]
    assert dialled["over_scrub_rate"] > plain["over_scrub_rate"]


def test_a_model_in_another_language_is_pointed_out(trained, run, tmp_path):
    arguments = trained / "test.jsonl", "--model", trained / "model", "--language", "es"
    assert "trained on English" in run("tag", *arguments, "--out", tmp_path / "out.jsonl")[2]


def test_tag_keeps_order_and_fields_and_joins_a_patients_scattered_notes(run, tmp_path):
    records = [
        {"id": "z", "patient": "1", "text": " saw vennick\r\n", "meta": {"ward": 4}},
        {"id": "y", "patient": "2", "text": "saw vennick", "spans": [{"start": 0, "end": 3, "label": "OLD"}]},
        {"id": "x", "patient": "1", "text": "Ms. Vennick"},
    ]
    run("tag", jsonl(tmp_path / "in.jsonl", *records), "--workers", 2, "--out", tmp_path / "out.jsonl")
    tagged = read(tmp_path / "out.jsonl")
    assert [(own["id"], own["text"]) for own in tagged] == [(own["id"], own["text"]) for own in records]
    assert [found(own) for own in tagged] == [[("vennick", "PATIENT")], [], [("Vennick", "PATIENT")]]
    assert tagged[0]["meta"] == {"ward": 4}


def test_tag_uses_the_patient_table_and_the_scheme(run, tmp_path):
    notes = jsonl(tmp_path / "in.jsonl", {"patient": "1", "text": "saw tavi"}, {"patient": "2", "text": "saw tavi"})
    (tmp_path / "patients.csv").write_text("patient,name\n1,Tavi Quillford\n")
    flags = "--patients", tmp_path / "patients.csv", "--scheme", "meddocan", "--out", tmp_path / "out.jsonl"
    assert "not in the patient table: 1" in run("tag", notes, *flags)[2]
    assert [found(own) for own in read(tmp_path / "out.jsonl")] == [[("tavi", "NOMBRE_SUJETO_ASISTENCIA")], []]


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("tag", ["--model", "nowhere"], "nowhere: there is no such model"),
        ("tag", ["--max-leak-rate", "0.01"], "rule tagger cannot keep a leak budget"),
        ("tag", ["--max-leak-rate", "5"], "between 0 and 1"),
        ("tag", ["--max-leak-rate", "nan"], "between 0 and 1"),
        ("tag", ["--workers", "0"], "1 or more"),
        ("tag", ["--scheme", "other"], "neither a file nor a built-in scheme"),
        ("train", [], "in.jsonl: no spans to learn from"),
        ("train", ["--engine", "other"], "invalid choice"),
        ("train", ["--set", "epochs"], "give a name and a value"),
        ("train", ["--set", "epochs=2"], "no setting named 'epochs'; its settings are iterations"),
        ("train", ["--engine", "bilstm", "--set", "epochs=0"], "a whole number from 1 to 1000"),
        ("train", ["--base-model", "bert"], "--base-model is for --engine transformer"),
        ("train", ["--engine", "transformer", "--base-model", "/no/where", "--set", "epochs=0"], "neither a folder"),
    ],
)
def test_a_failure_is_one_line_and_leaves_no_output(run, tmp_path, command, flags, message):
    notes = jsonl(tmp_path / "in.jsonl", {"patient": "1", "text": "Dr. Lee"})
    status, _, errors = run(command, notes, *flags, "--out", tmp_path / "new" / "out")
    assert status != 0
    assert message in errors
    assert len(errors.splitlines()) == 1
    assert list(tmp_path.iterdir()) == [notes]


def test_a_broken_line_late_in_the_input_leaves_no_output(run, tmp_path):
    notes = tmp_path / "in.jsonl"
    notes.write_text('{"text": "Dr. Lee"}\n{"text": \n')
    status, _, errors = run("tag", notes, "--out", tmp_path / "out.jsonl")
    assert (status, list(tmp_path.iterdir())) == (1, [notes])
    assert "in.jsonl, line 2" in errors


def note(id, text="Dr. Lee", spans=({"start": 4, "end": 7, "label": "DOCTOR"},)):
    return {"id": id, "patient": id, "text": text, "spans": spans}


def test_score_pairs_by_id_and_says_which_do_not_match(run, tmp_path):
    gold = jsonl(tmp_path / "gold.jsonl", note("a"), note("b"))
    status, output, errors = run("score", gold, jsonl(tmp_path / "tagged.jsonl", note("c"), note("a")))
    assert status == 0
    assert "50.00% (1 of 2 spans)" in output
    assert "counted as all missed: 1 (b)" in errors
    assert "not in gold, left out: 1 (c)" in errors


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (note("a"), note("a", "Dr. Kim"), "text of note a differs"),
        (note("a"), note("b"), "no id matches"),
        ({"id": "a", "text": "Dr. Lee"}, note("a"), "no note in it is annotated"),
    ],
)
def test_score_refuses_what_it_cannot_compare(run, tmp_path, gold, predicted, message):
    status, output, errors = run("score", jsonl(tmp_path / "g.jsonl", gold), jsonl(tmp_path / "p.jsonl", predicted))
    assert (status, output) == (1, "")
    assert message in errors
    assert "Lee" not in errors


def test_a_patient_table_whose_dates_do_not_show_their_order_is_told_it(run, tmp_path):
    notes = jsonl(tmp_path / "in.jsonl", {"patient": "1", "text": "saw tavi"})
    (tmp_path / "patients.csv").write_text("patient,name,birth_date\n1,Tavi Quillford,03/04/1950\n")
    flags = "--patients", tmp_path / "patients.csv", "--out", tmp_path / "out.jsonl"
    assert "give the date order" in run("tag", notes, *flags)[2]
    assert run("tag", notes, *flags, "--patients-date-order", "dmy")[0] == 0


def test_an_ensemble_is_trained_with_settings_and_a_sites_rules(trained, run, tmp_path):
    (tmp_path / "site.json").write_text(json.dumps({"terms": {"LOCATION": ["west wing"]}}))
    settings = "members=rules,neural-crf", "combine=union", "member_settings=neural-crf.epochs=1", "folds=0"
    flags = "--engine", "ensemble", *(f"--set={one}" for one in settings), "--site-rules", tmp_path / "site.json"
    assert "since folds is 0" in run("train", trained / "a.jsonl", *flags, "--out", tmp_path / "model")[2]
    notes = jsonl(tmp_path / "in.jsonl", {"text": "now in the west wing"})
    for source in (("--model", tmp_path / "model"), ("--site-rules", tmp_path / "site.json")):
        assert run("tag", notes, *source, "--out", tmp_path / "out.jsonl")[0] == 0
        assert ("west wing", "LOCATION") in found(read(tmp_path / "out.jsonl")[0])
    flags = "--model", trained / "model", "--site-rules", tmp_path / "site.json", "--out", tmp_path / "out.jsonl"
    assert "this model has none" in run("tag", notes, *flags)[2]


def test_a_ready_classifier_needs_no_input_and_other_engines_do(run, tmp_path):
    flags = "--engine", "transformer", "--base-model", save_classifier(tmp_path / "base"), "--out", tmp_path / "model"
    assert "learns from notes with spans" in run("train", *flags)[2]
    assert "It tags PER as NAME" in run("train", *flags, "--set", "epochs=0")[2]
    notes = jsonl(tmp_path / "in.jsonl", {"text": "saw Ana Ruiz"})
    run("tag", notes, "--model", tmp_path / "model", "--out", tmp_path / "out.jsonl")
    assert found(read(tmp_path / "out.jsonl")[0]) == [("Ana Ruiz", "NAME")]
