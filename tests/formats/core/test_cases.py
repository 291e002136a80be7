"""Faults that users have reported in other tools."""

import json

import pytest

from apps.corpora.core.notes import Note, Span
from apps.formats.core.writing import WRITERS, write_notes

WITH_SPANS = [name for name, writer in WRITERS.items() if "spans" not in writer.cannot_hold]


def through(inputs, notes, format, name="out"):
    path = inputs.folder / (name + ("" if WRITERS[format].is_folder else WRITERS[format].suffix))
    write_notes(notes, format, path)
    return inputs.read(path)


@pytest.mark.parametrize("format", WITH_SPANS)
@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("Pt Ana\r\nRuiz left", 3, 12),
        ("Pt Ana  Ruiz", 3, 12),
        ("  Pt Ana Ruiz", 5, 13),
        ("\nPt Ana Ruiz\n", 4, 12),
        ("🙂 Pt Ana Ruiz", 5, 13),
        ("Seen.\r\nDr. Lee", 11, 14),
    ],
)
def test_text_and_offsets_survive_export_and_import(inputs, format, text, start, end):
    note = Note("n1", text, spans=(Span(start, end, "NAME"),))
    assert through(inputs, [note], format) == [note]


@pytest.mark.parametrize("format", WITH_SPANS)
def test_a_thousand_spans_in_one_note_all_survive(inputs, format):
    note = Note("n1", "Lee " * 1000, spans=tuple(Span(4 * n, 4 * n + 3, "NAME") for n in range(1000)))
    assert through(inputs, [note], format) == [note]


@pytest.mark.parametrize("format", WITH_SPANS)
def test_export_import_export_gives_the_same_bytes(inputs, format):
    notes = [
        Note("a", "José\r\nsaw Lee", spans=(Span(0, 4, "PATIENT"), Span(10, 13, "DOCTOR"))),
        Note("b", "Fine.", spans=()),
    ]
    through(inputs, through(inputs, notes, format, "first"), format, "second")
    first, second = (
        [file.read_bytes() for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
        for path in sorted(inputs.folder.iterdir())
    )
    assert first == second


@pytest.mark.parametrize("offsets", ["4 7", "3 6"], ids=["counted", "not counted"])
def test_the_quote_decides_whether_a_byte_order_mark_is_counted(inputs, offsets):
    inputs.save("n.txt", "\ufeffPt Ana left")
    inputs.save("n.ann", f"T1\tNAME {offsets}\tAna\n")
    assert inputs.read() == [Note("n", "Pt Ana left", spans=(Span(3, 6, "NAME"),))]


def test_the_first_span_after_a_byte_order_mark_loads(inputs):
    inputs.save("n.txt", "Pt Ana left")
    inputs.save("n.ann", "\ufeffT1\tNAME 3 6\tAna\n")
    assert inputs.read()[0].spans == (Span(3, 6, "NAME"),)


def test_windows_1252_keeps_its_letters_and_offsets(inputs):
    inputs.save("n.txt", "José saw Lee", "cp1252")
    inputs.save("n.ann", "T1\tNAME 9 12\tLee\n")
    assert inputs.read() == [Note("n", "José saw Lee", spans=(Span(9, 12, "NAME"),))]
    assert inputs.report.encoding == "Windows-1252"


def test_the_same_span_twice_is_kept_once_with_a_notice(inputs):
    span = {"start": 3, "end": 6, "label": "NAME"}
    (note,) = inputs.notes("n.jsonl", json.dumps({"text": "Pt Ana", "spans": [span, span]}))
    assert note.spans == (Span(3, 6, "NAME"),)
    assert "Repeated spans, kept once: 1 (n.jsonl, line 1)." in inputs.report.notices
