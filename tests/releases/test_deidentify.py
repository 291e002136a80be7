import json
import re
import stat
from pathlib import Path

import pytest

from apps.demo.core.corpus import demo_notes
from apps.formats.core.writing import write_notes
from apps.releases.management.commands.deidentify import Command
from apps.surrogates.core.keys import save_key
from tests.command_line import clinsynth
from tests.surrogates.marking import KEYS, marked


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write(path, *records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


CASES = lines(Path(__file__).parent / "core" / "cases.jsonl")
NOTE = {"id": "n1", "patient": "p1", "text": "Seen by Dr. Lee.", "spans": [{"start": 12, "end": 15, "label": "DOCTOR"}]}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in this process and an empty folder. Returns its exit status and what it told the user."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)
    write("in.jsonl", NOTE)

    def run(arguments):
        try:
            Command().run_from_argv(["clinsynth", "deidentify", *arguments.split()])
        except SystemExit as stop:
            return stop.code, capsys.readouterr().err
        return 0, capsys.readouterr().err

    return run


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_faults_known_from_other_tools(run, case):
    # Each copy is another patient, and so draws as it would under another key.
    write("in.jsonl", *({**case, "id": str(copy)} for copy in range(10)))
    for number, key in enumerate(KEYS[:3]):
        save_key(key, Path(f"{number}.key"))
        spans = "--from-spans" if "spans" in case else ""
        assert run(f"in.jsonl --language {case['language']} {spans} --key-file {number}.key --out out.jsonl")[0] == 0
        for text in [note["text"] for note in lines("out.jsonl")]:
            assert not [gone for gone in case["expect"]["gone"] if re.search(rf"(?<!\w){re.escape(gone)}(?!\w)", text)]
            assert not [wanted for wanted in case["expect"]["kept"] + case["expect"]["has"] if wanted not in text]


def test_the_same_key_gives_the_same_files_in_any_order_and_on_any_number_of_workers(tmp_path):
    notes = demo_notes()
    results = []
    for workers, order in ((1, notes), (2, sorted(notes, key=lambda note: note.text))):
        write_notes(order, "jsonl", tmp_path / "in.jsonl")
        arguments = f"in.jsonl --from-spans --key-file key --answer-key answers --workers {workers} --out out.jsonl"
        assert clinsynth("deidentify", *arguments.split(), cwd=tmp_path).returncode == 0
        results.append((lines(tmp_path / "out.jsonl"), lines(tmp_path / "answers")))
    assert results[0] == results[1]
    release, answers = results[0]
    assert [note["id"] for note in release] == sorted(line["released_id"] for line in answers)
    assert {tuple(note) for note in release} == {("id", "patient", "text")}
    assert len({note["patient"] for note in release}) == 100
    assert sorted(line["id"] for line in answers) == sorted(note.id for note in notes)
    assert {stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("key", "answers", "out.jsonl")} == {0o600}


def test_without_a_key_file_the_key_is_thrown_away(run):
    status, said = run("in.jsonl --out one.jsonl")
    run("in.jsonl --out other.jsonl")
    assert status == 0
    assert "thrown away" in said
    assert lines("one.jsonl")[0]["id"] != lines("other.jsonl")[0]["id"]
    assert files().keys() == {"in.jsonl", "one.jsonl", "other.jsonl"}


def test_policy_scheme_patients_and_metadata_are_used(run):
    write_notes([marked("[PT:Ana] [WHEN:2021-07-09]", date="2021-07-10", ward="4B")], "jsonl", Path("in.jsonl"))
    write("scheme.json", {"labels": {"PT": "patient_name", "WHEN": "date"}})
    write("policy.json", {"actions": {"patient_name": "placeholder"}})
    Path("patients.csv").write_text("patient,study_id,shift_days\np1,S7,-2\n")
    options = "--scheme scheme.json --policy policy.json --patients patients.csv --keep-meta date,shift_days,unit"
    status, said = run(f"in.jsonl --from-spans {options} --out out.jsonl")
    (note,) = lines("out.jsonl")
    assert status == 0
    assert (note["patient"], note["text"], note["meta"]) == ("S7", "[PATIENT NAME] 2021-07-07", {"date": "2021-07-08"})
    assert "shift_days was left out" in said
    assert "No note has this metadata to keep: unit." in said


def test_the_patient_table_tells_the_tagger_a_name(run):
    write("in.jsonl", {"patient": "p1", "text": "quillford slept well"})
    Path("patients.csv").write_text("patient,name\np1,Dana Quillford\n")
    assert run("in.jsonl --patients patients.csv --out out.jsonl")[0] == 0
    assert re.fullmatch(r"(?!quillford)\S+ slept well", lines("out.jsonl")[0]["text"])


def test_a_release_can_be_a_folder_of_text_files_named_by_released_id(run):
    assert run("in.jsonl --from-spans --to text --answer-key answers.jsonl --out release")[0] == 0
    (file,) = Path("release").iterdir()
    assert file.stem == lines("answers.jsonl")[0]["released_id"]


def test_notes_annotated_as_having_no_identifiers_are_released_with_a_warning(run):
    write("in.jsonl", {"text": "Well.", "spans": []})
    status, said = run("in.jsonl --from-spans --out out.jsonl")
    assert (status, lines("out.jsonl")[0]["text"]) == (0, "Well.")
    assert "Nothing was replaced" in said


@pytest.mark.parametrize(
    ("second", "arguments", "cause"),
    [
        ({"id": "n2", "text": "Ana Ruiz"}, "--from-spans", "note n2 cannot be released: it carries no annotation"),
        ({"id": "n2", "text": "Ana", "spans": [{"start": 0, "end": 9, "label": "NAME"}]}, "--from-spans", "line 2"),
        ({"id": "n2", "text": "Ana Ruiz", "meta": {"shift_days": "soon"}}, "", "shift_days"),
        (None, "--model missing", "missing"),
        (None, "--from-spans --model missing", "cannot go with --model"),
        (None, "--max-leak-rate 0.01", "cannot keep a leak budget"),
        (None, "--policy lenient", "neither a file nor a preset"),
        (None, "--key-file out.jsonl.bak/key", "key cannot be written"),
    ],
)
def test_a_failure_names_its_cause_and_changes_no_file(run, second, arguments, cause):
    write("in.jsonl", NOTE, *[second] * bool(second))
    Path("out.jsonl").write_text("last month's release")
    Path("out.jsonl.bak").write_text("a file, where a folder is needed")
    before = files()
    status, said = run(f"in.jsonl --key-file key --answer-key answers.jsonl --out out.jsonl {arguments}")
    assert status == 1
    assert cause in said.splitlines()[-1]
    assert "Ana" not in said
    assert files() == before


def test_a_new_key_is_removed_if_the_release_then_fails(run, monkeypatch):
    def fill_the_disk(notes, *arguments):
        list(notes)
        assert Path("key").exists()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("apps.formats.arguments.write_notes", fill_the_disk)
    assert run("in.jsonl --from-spans --key-file key --answer-key answers.jsonl --out out.jsonl")[0] == 1
    assert files().keys() == {"in.jsonl"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in.jsonl --out ./in.jsonl", "is the input"),
        ("in.jsonl --out link", "is the input"),
        ("in.jsonl --answer-key in.jsonl --out out", "is the input"),
        ("in.jsonl --key-file in.jsonl --out out", "is the input"),
        ("in.jsonl --key-file key --out key", "both the release and the key"),
        ("in.jsonl --key-file key --answer-key key --out out", "both the answer key and the key"),
        ("in.jsonl --answer-key out --out out", "both the release and the answer key"),
        ("in.jsonl --patients notes/a.txt --out notes/a.txt", "is the patient table"),
        ("in.jsonl --to text --answer-key out/answers --out out", "inside the release"),
        ("notes --out notes/a.txt", "inside the input"),
        ("notes --key-file notes/key --out out", "inside the input"),
    ],
)
def test_nothing_that_is_read_or_secret_is_overwritten_or_released(run, arguments, cause):
    save_key(KEYS[0], Path("key"))
    Path("link").symlink_to("in.jsonl")
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("Well.")
    before = files()
    status, said = run(arguments)
    assert status == 1
    assert cause in said
    assert len(said.splitlines()) == 1
    assert files() == before
