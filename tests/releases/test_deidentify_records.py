import csv
import stat
from datetime import date, timedelta
from pathlib import Path

from apps.surrogates.core.keys import save_key
from tests.command_line import clinsynth
from tests.releases.test_deidentify import NOTE, lines, run, write
from tests.surrogates.marking import KEYS

__all__ = ["run"]

FAILING = [{"id": "n2", "patient": "p2", "text": "Ana Ruiz"}, {"id": "n3", "patient": "p1", "text": "Well."}]


def test_every_failing_note_is_named_in_one_line_and_stops_the_release_until_it_is_left_out(run):
    write("in.jsonl", NOTE, *FAILING)
    arguments = "in.jsonl --from-spans --crosswalk ids.csv --out out.jsonl"
    status, said = run(arguments)
    assert (status, len(said.splitlines())) == (1, 1)
    assert "notes n2, n3 cannot" in said
    assert "n1" not in said
    assert run(f"{arguments} --leave-out n2")[0] == 1
    assert [path.name for path in Path().iterdir()] == ["in.jsonl"]
    assert "Notes left out: 2." in run(f"{arguments} --leave-out n2,n3")[1]
    assert len(lines("out.jsonl")) == 1


def test_a_long_list_of_failures_can_be_given_back(run):
    write("in.jsonl", NOTE, *[{"id": f"bad{number}", "patient": "p2", "text": f"Ana {number}"} for number in range(30)])
    Path("failed.txt").write_text("\n".join(run("in.jsonl --from-spans --out out.jsonl")[1].splitlines()[:-1]))
    assert "Notes left out: 30." in run("in.jsonl --from-spans --leave-out-file failed.txt --out out.jsonl")[1]


def test_leaving_out_a_note_that_is_not_there_is_an_error(run):
    assert run("in.jsonl --from-spans --leave-out n9 --out out.jsonl") == (
        1,
        "clinsynth deidentify: the input has no note n9 to leave out\n",
    )


def test_the_crosswalk_gives_the_ids_and_the_shift_that_were_used(run):
    write("in.jsonl", {**NOTE, "text": "2021-03-04", "spans": [{"start": 0, "end": 10, "label": "DATE"}]})
    run("in.jsonl --from-spans --crosswalk ids.csv --out out.jsonl")
    ((row,), (note,)) = csv.DictReader(Path("ids.csv").read_text().splitlines()), lines("out.jsonl")
    assert (row["note"], row["released_note"], row["released_patient"]) == ("n1", note["id"], note["patient"])
    assert note["text"] == str(date(2021, 3, 4) + timedelta(int(row["shift_days"])))
    assert stat.S_IMODE(Path("ids.csv").stat().st_mode) == 0o600
    assert "is inside the release" in run("in.jsonl --to text --out new --crosswalk new/ids.csv")[1]


def test_a_name_that_was_replaced_once_and_missed_once_is_pointed_out_but_not_quoted(run):
    write("in.jsonl", NOTE, {"id": "n2", "patient": "p1", "text": "Ask Dr. Lee.", "spans": []})
    status, said = run("in.jsonl --from-spans --out out.jsonl")
    assert status == 0
    assert "n2 at 8-11 (DOCTOR)" in said
    assert "Lee" not in said


def test_ages_and_bare_years_are_tagged_for_a_policy_that_changes_them(run):
    write("in.jsonl", {"text": "A 61-year-old man, who quit smoking in 2009."})
    run("in.jsonl --policy redaction --out redacted.jsonl")
    run("in.jsonl --policy safe-harbor --out safe.jsonl")
    assert not any(map(str.isdecimal, lines("redacted.jsonl")[0]["text"]))
    assert lines("safe.jsonl")[0]["text"] == "A 61-year-old man, who quit smoking in 2009."


def test_the_release_can_go_to_standard_output(tmp_path):
    write(tmp_path / "in.jsonl", NOTE)
    save_key(KEYS[0], tmp_path / "key")  # Under another, the surrogate might be Leeds.
    arguments = "in.jsonl --from-spans --key-file key --out /dev/stdout"
    result = clinsynth("deidentify", *arguments.split(), cwd=tmp_path)
    assert result.stdout.count("\n") == 1
    assert '"Seen by Dr. ' in result.stdout
    assert "Lee" not in result.stdout
