import json

import pytest

from tests.command_line import clinsynth

OMOP = "person_id|note_id|note_title|note_text\r\n042|007|Visit|Pt Ana\r\n"


def test_flags_choose_columns_and_map_labels(tmp_path):
    (tmp_path / "n.txt").write_bytes('pk;who;words;marks;ward\n1;p;José Lee;[[0,4,"PT"],[5,8,"X"]];A\n'.encode("cp850"))
    flags = "--format csv --encoding cp850 --text-column words --id-column pk --patient-column who --spans-column marks"
    done = clinsynth(
        "convert",
        "n.txt",
        "--to",
        "JSONL",
        "--out",
        "o",
        *flags.split(),
        "--map-label",
        "PT=PATIENT",
        "--map-label",
        "X=",
        "--meta-columns",
        "",
        cwd=tmp_path,
    )
    assert (done.returncode, done.stdout) == (0, "")
    spans = [{"start": 0, "end": 4, "label": "PATIENT"}]
    assert json.loads((tmp_path / "o").read_bytes()) == {"id": "1", "patient": "p", "text": "José Lee", "spans": spans}


def test_a_table_goes_back_in_the_shape_it_came_in(tmp_path):
    done = clinsynth("convert", "/dev/stdin", "--to", "same", "--out", tmp_path / "note.txt", input=OMOP)
    assert (done.returncode, (tmp_path / "note.txt").read_bytes()) == (0, OMOP.encode())


def test_what_was_dropped_is_said(tmp_path):
    (tmp_path / "note.csv").write_text(OMOP)
    done = clinsynth("convert", "note.csv", "--to", "txt", "--out", "out", cwd=tmp_path)
    assert "holds no patients" in done.stderr
    assert (tmp_path / "out/007.txt").read_text() == "Pt Ana"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("n.jsonl --to brat --out out", "n.jsonl, line 2: the span [0, 9) lies outside its text of 3 characters"),
        ("n.jsonl --to csv --out out --max-note-mb 0.000001", "n.jsonl, line 1: a note is larger than the limit"),
        ("missing --to csv --out out", "missing: no such file or folder"),
        ("n.jsonl --to prodigy --out out", "Prodigy is read but not written"),
        ("n.jsonl --to csv --out n.jsonl", "is the input"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(tmp_path, arguments, message):
    (tmp_path / "n.jsonl").write_text(
        '{"text": "Fine"}\n{"text": "Ana", "spans": [{"start": 0, "end": 9, "label": "N"}]}\n'
    )
    done = clinsynth("convert", *arguments.split(), cwd=tmp_path)
    assert done.returncode != 0
    assert (message in done.stderr, done.stderr.count("\n")) == (True, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["n.jsonl"]
