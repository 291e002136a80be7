from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.corpora.core.notes import Note, Span
from apps.formats.core.reading import ReadOptions, read_notes
from apps.formats.core.writing import WRITERS, write_notes

AWKWARD = [
    *"\r\n\t ,;|\"'=+-@#<>&\\%{[\0\f\x85\ufeff\u2028é🙂",
    "\r\n",
    "]]>",
    "_x000D_",
    "NULL",
    "a<br>",
    "e\u0301",
    "Ana",
    "O",
    "\\n",
]
pieces = st.one_of(st.sampled_from(AWKWARD), st.characters(codec="utf-8"))
texts = st.lists(pieces, min_size=1, max_size=25).map("".join).filter(str.strip)
printable = st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"]), min_size=1, max_size=8)
names = st.one_of(
    printable, st.sampled_from(["007", "../a", "CON", "README", "a", "A", "=1", "NULL", "a b", "x.txt", "50%41"])
)
labels = st.sampled_from(["NAME", "DATE", "LOCATION-OTHER", "año", "lex", "O"])
metas = st.dictionaries(
    st.sampled_from(["ward", "id", "text", "line", "patient_id", "meta", "type"]), printable, max_size=3
)


@st.composite
def notes(draw):
    text = draw(texts)
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = st.sets(st.builds(lambda pair, label: Span(*pair, label), edges, labels), max_size=4).map(sorted).map(tuple)
    return Note(draw(names), text, draw(st.none() | names), draw(st.none() | spans), draw(metas))


def marked(note):
    return {at for span in note.spans or () for at in range(span.start, span.end) if not note.text[at].isspace()}


@pytest.mark.parametrize("format", WRITERS)
@settings(max_examples=40)
@given(written=st.lists(notes(), min_size=1, max_size=3, unique_by=lambda note: note.id))
def test_any_note_survives_every_format_that_claims_to_hold_it(tmp_path_factory, format, written):
    writer = WRITERS[format]
    path = tmp_path_factory.mktemp("out") / f"notes{writer.suffix}"
    dropped = " ".join(write_notes(written, format, path))
    found = {note.id: note for note in read_notes(path, ReadOptions(format="text" if format == "text" else None))}
    assert found.keys() == {note.id for note in written}
    for note in written:
        back = found[note.id]
        blank = {"patients": {"patient": None}, "metadata": {"meta": {}}, "spans": {"spans": None}, "scores": {}}
        expected = replace(note, **{key: value for what in writer.cannot_hold for key, value in blank[what].items()})
        assert (expected.patient, expected.meta) == (note.patient, note.meta) or "dropped" in dropped
        if "Control characters" in dropped:
            assert all(new in (old, " ") for old, new in zip(note.text, back.text, strict=True))
            expected = replace(expected, text=back.text)
        if "as CoNLL" in dropped:
            assert marked(back) == marked(note)
            expected = replace(expected, spans=back.spans)
        assert back == expected
