import csv
import json
import xml.etree.ElementTree as ET

import openpyxl
import pytest

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note, Span
from apps.formats.core.writing import WRITERS, WriteOptions, write_notes

FULL = Note("n1", "Pt Ana\r\nRuiz", "p1", (Span(3, 12, "PATIENT", 0.5),), {"ward": "A"})
FORMULAS = ["=1+1", "+1 555", "- item", "@home", "\t=1", "'=1", "NULL"]


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("format", WRITERS)
def test_a_format_says_what_it_dropped_and_only_that(tmp_path, format):
    dropped = write_notes([FULL], format, tmp_path / "full")
    assert [sentence.split("holds no ")[1].split(".")[0] for sentence in dropped] == list(WRITERS[format].cannot_hold)
    assert write_notes([Note("n1", "Fine")], format, tmp_path / "bare") == []


@pytest.mark.parametrize("name", ["out", "out.zip", "out.gz"])
@pytest.mark.parametrize("format", WRITERS)
def test_output_is_whole_or_absent(inputs, format, name):
    def failing():
        yield FULL
        raise InputError("broken")

    with pytest.raises(InputError, match="broken"):
        write_notes(failing(), format, inputs.folder / name)
    assert list(inputs.folder.iterdir()) == []
    write_notes([FULL], format, inputs.folder / name)
    assert [note.text for note in inputs.read(inputs.folder / name)] == [FULL.text]


def test_no_csv_cell_starts_a_formula(inputs):
    notes = [
        Note(f"={n}", text, text.strip(), meta={"=key": "@a", "shift_days": -35}) for n, text in enumerate(FORMULAS)
    ]
    write_notes(notes, "csv", inputs.folder / "n.csv")
    cells = [cell for row in rows(inputs.folder / "n.csv") for cell in row]
    assert {cell for cell in cells if cell.startswith(tuple("=+-@\t"))} == {"-35"}
    assert inputs.read() == notes


def test_excel_cells_are_text_to_another_reader_too(tmp_path):
    texts = [*FORMULAS, " a\r\nb ", "007"]
    write_notes([Note(str(n), text) for n, text in enumerate(texts)], "excel", tmp_path / "n.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "n.xlsx").active["C"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]


@pytest.mark.parametrize(
    "text", ["a" * 32_767, "a" * 32_768, "🙂" * 40_000, "a" * 32_766 + "🙂" + " " * 40_000], ids=range(4)
)
def test_a_note_longer_than_an_excel_cell_is_continued(inputs, text):
    notes = [Note("n1", text, meta={"ward": "A"}), Note("n2", "b")]
    dropped = write_notes(notes, "xlsx", inputs.folder / "n.xlsx")
    cells = [cell.value for cell in openpyxl.load_workbook(inputs.folder / "n.xlsx").active[2] if cell.value]
    assert max(len(cell.encode("utf-16-le")) for cell in cells) <= 2 * 32_767
    assert bool(dropped) == (text != "a" * 32_767)
    assert inputs.read() == notes


@pytest.mark.parametrize("format", ["xlsx", "parquet", "jsonl", "mat-json", "label-studio", "fhir"])
def test_typed_metadata_keeps_its_type(inputs, format):
    notes = [Note("n1", "a", meta={"age": 7, "dose": 0.5, "seen": True, "zip": "01234"})]
    write_notes(notes, format, inputs.folder / "out")
    assert json.dumps(inputs.read()[0].meta) == json.dumps(notes[0].meta)


def test_a_table_has_the_columns_asked_for_under_the_names_given(tmp_path):
    options = WriteOptions("note_text", "note_id", "person_id", ("person_id", "note_date", "note_text", "note_id"))
    dropped = write_notes([FULL], "csv", tmp_path / "n.csv", options)
    assert rows(tmp_path / "n.csv") == [list(options.columns), ["p1", "", FULL.text, "n1"]]
    assert [sentence.split(",")[0] for sentence in dropped] == [
        "Values of spans left out",
        "Values of ward left out",
        "Columns that no note has a value for",
    ]
    with pytest.raises(InputError, match="leave out the text"):
        write_notes([FULL], "csv", tmp_path / "n.csv", WriteOptions(columns=("id",)))


def test_any_id_gives_a_safe_file_name_and_comes_back(inputs):
    ids = [
        "../../up",
        "/abs",
        "a\\b",
        "CON",
        "nul.x",
        ".hidden",
        "end.",
        "a",
        "A",
        "README",
        "x:y?",
        "50%41",
        "e\u0301",
        "é",
        "a.txt",
    ]
    write_notes([Note(id, f"Note {id}") for id in ids], "text", inputs.folder / "out")
    files = [path for path in inputs.folder.parent.rglob("*") if path.is_file()]
    assert {path.parent.name for path in files} == {"out"}
    assert len({path.name.casefold() for path in files}) == len(ids)
    assert sorted(note.id for note in inputs.read()) == sorted(ids)
    assert "too long for a file name" in write_notes([Note("é" * 200, "a")], "text", inputs.folder / "long")[0]


def test_brat_is_written_as_brat_reads_it(tmp_path):
    write_notes([FULL], "brat", tmp_path / "out")
    assert (tmp_path / "out/n1.ann").read_bytes() == b"T1\tPATIENT 3 6;8 12\tAna Ruiz\n"
    assert "[entities]\nPATIENT\n" in (tmp_path / "out/annotation.conf").read_text()


def test_i2b2_keeps_its_line_ends_in_any_parser(tmp_path):
    write_notes([FULL], "i2b2", tmp_path / "out")
    root = ET.parse(tmp_path / "out/p1-n1.xml").getroot()
    assert (root.findtext("TEXT"), root.find("TAGS/NAME").get("text")) == (FULL.text, "Ana\r\nRuiz")


def test_conll_has_two_columns_and_cuts_tokens_at_spans(tmp_path):
    note = Note("n1", "RuizMRN:12\nBye", spans=(Span(0, 4, "NAME"), Span(2, 7, "X"), Span(8, 10, "ID")))
    (dropped,) = write_notes([note], "conll", tmp_path / "n.conll")
    lines = (tmp_path / "n.conll").read_text().splitlines()
    assert (lines[0][:11], lines[0].count("\t")) == ("-DOCSTART- ", 1)
    assert lines[2:8] == ["Ruiz\tB-NAME", "MRN\tB-X", ":\tO", "12\tB-ID", "", "Bye\tO"]
    assert "overlap" in dropped
