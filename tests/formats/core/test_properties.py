import gzip
import random
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note, Span
from apps.formats.core.people import read_patients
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


SAMPLE = [
    Note("n1", "José saw\r\nDr. Lee 🙂", "p1", (Span(0, 4, "PATIENT"), Span(14, 17, "DOCTOR")), {"shift_days": -3}),
    Note("n2", 'Said "fine", left.', "p2", ()),
]
READ_ONLY = {
    "2006.xml": '<ROOT><RECORD ID="1"><TEXT>Pt <PHI TYPE="PATIENT">Ana</PHI></TEXT></RECORD></ROOT>',
    "id.text": "START_OF_RECORD=1||||1||||\nPt Ana\n||||END_OF_RECORD\n",
    "doccano.jsonl": '{"text":"🙂 Ana","entities":[{"start_offset":3,"end_offset":6,"label":1,"user":1}],"meta":{}}',
    "prodigy.jsonl": '{"text":"Ana","_task_hash":1,"spans":[{"start":0,"end":3,"label":"N"}],"answer":"accept"}',
    "cas.json": '{"%FEATURE_STRUCTURES":[{"%ID":1,"%TYPE":"Sofa","sofaString":"Ana"},{"%TYPE":"P","@sofa":1,"end":3}]}',
    "cas.xmi": '<xmi:XMI xmlns:c="http:///c.ecore"><c:P sofa="1" begin="0" end="3"/>'
    '<c:Sofa xmi:id="1" sofaString="Ana"/></xmi:XMI>',
    "clarity.txt": "NOTE_ID|LINE|VERSION|NOTE_TEXT\n1|1|1|{\\rtf1\\ansi Jos\\'e9 \\u233?\n"
    "1|2|1|\\par}\n2|1|1|<p>Ana<![x]></p>\n",
    "patients.csv": "patient,name,dob,shift_days\n1,Ana Ruiz,31/01/1950,-3\n1,Ana Lee,31 Jan 1950,\n",
    "Patient.ndjson": '{"resourceType":"Patient","id":"1","name":[{"given":["Ana"]}],'
    '"birthDate":"1950","telecom":[{}]}',
}
ROUNDS = 60
JUNK = [
    b"null",
    b"[]",
    b"{}",
    b"-1",
    b"1e999",
    b"true",
    b'"',
    b'""',
    b"\0",
    b"\xff",
    b"\n",
    b"9" * 30,
    b"\\ud800",
    b"<",
    b",",
]


def damaged(data, rng):
    at = rng.randrange(len(data))
    end = min(len(data), at + rng.choice([0, 1, 1, 4, 40]))
    way = rng.randrange(4)
    if way == 0:
        return data[:at] + bytes([rng.randrange(256)]) + data[at + 1 :]
    if way == 1 and (colon := data.find(b":", at)) > 0:  # A JSON value of another type.
        stop = min(found for found in (data.find(b",", colon), data.find(b"}", colon), len(data)) if found > 0)
        return data[: colon + 1] + rng.choice(JUNK) + data[stop:]
    return data[:at] if rng.random() < 0.15 else data[:at] + rng.choice([b"", *JUNK]) + data[end:]


@pytest.mark.parametrize("kind", [*WRITERS, *READ_ONLY, "gzip"])
def test_damaged_bytes_give_a_message_never_a_traceback(tmp_path, kind):
    rng = random.Random(kind)
    path = tmp_path / (f"notes{WRITERS[kind].suffix}" if kind in WRITERS else kind)
    if kind in WRITERS:
        write_notes(SAMPLE, kind, path)
    else:
        path.write_bytes(gzip.compress(b'{"text": "Ana"}', mtime=0) if kind == "gzip" else READ_ONLY[kind].encode())
    whole, parts, refused = path.read_bytes(), {}, 0
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(ROUNDS):
        if parts and rng.random() < 0.6:  # Damage that the archive's checksums do not catch.
            chosen = rng.choice([name for name in parts if parts[name]])
            with zipfile.ZipFile(path, "w") as archive:
                for name, data in parts.items():
                    archive.writestr(name, damaged(data, rng) if name == chosen else data)
        else:
            path.write_bytes(damaged(whole, rng))
        try:
            found = list((read_patients if "atient" in kind else read_notes)(path))
        except InputError as error:
            assert path.name in str(error)  # noqa: PT017
            refused += 1
        else:
            for note in found:
                assert all(0 <= span.start < span.end <= len(note.text) for span in getattr(note, "spans", None) or ())
    assert refused
