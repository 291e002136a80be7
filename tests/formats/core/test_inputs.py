"""Files, folders and archives; encodings; telling formats apart; and limits."""

import gzip
import io
import json
import tracemalloc
import zipfile

import pytest

from apps.base.core.errors import ClinSynthError, InputError
from apps.formats.core.decoding import BLOCK
from apps.formats.core.limits import MB
from apps.formats.core.reading import Limits, ReadOptions, preview, read_notes


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.txt", "José’s café"),
        ("n.csv", "id;text\r\n1;José’s café\r\n"),
        ("n.jsonl", '{"text": "José’s café"}\r\n\r\n'),
        ("n.xml", '<?xml version="1.0" encoding="UTF-8"?><deIdi2b2><TEXT>José’s café</TEXT></deIdi2b2>'),
    ],
)
def test_every_usual_encoding_gives_the_same_text(inputs, encoding, name, content):
    assert [note.text for note in inputs.notes(name, content.encode(encoding))] == ["José’s café"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [BLOCK - 1, BLOCK, 3 * BLOCK + 7])
def test_the_first_accent_may_come_late(inputs, encoding, before):
    text = "a" * before + "é b"
    assert inputs.notes("n.txt", text.encode(encoding))[0].text == text


@pytest.mark.parametrize(
    ("text", "encoding"), [("Пациент Иванов", "cp1251"), ("José Muñoz", "mac_roman"), ("Muñoz", "cp850")]
)
def test_another_encoding_is_refused_until_it_is_named(inputs, text, encoding):
    assert "--encoding" in inputs.refusal("n.txt", text.encode(encoding))
    assert inputs.notes("n.txt", text.encode(encoding), encoding=encoding)[0].text == text


def test_mixed_encodings_are_refused_with_the_line(inputs):
    assert "line 2: mixes UTF-8" in inputs.refusal("n.txt", "José\n".encode() + "Muñoz".encode("cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        "{Template} Pt seen.",
        "Vitamin\tB-12\nBlood group\tO\n",
        '{"BP": 120} was pasted from the monitor.',
        "[**2101-3-4**] Admitted.",
        "<Name> was seen <3 days ago.",
        "Ruiz, Ana\nLee, Bo\nNg, Al\n",
        "Note, patient seen\nRest, fluids\n",
        "Patient, stable\nReport, to follow\n",
        "Na|K|Cl\n140|4|100\n",
        "Note: seen\nText, to follow\nid, none\n",
        '{"text": "a"} was the message.',
        "Blood group O\nRh O\n",
        "Vitamin B-12\nRoom B-14\n",
        "PAR1 antagonist started.",
    ],
)
def test_a_note_that_only_resembles_another_format_is_text(inputs, text):
    assert [note.text for note in inputs.notes("n.txt", text)] == [text]


@pytest.mark.parametrize("name", ["export", "export.txt", "export.dat", "export.csv", "export.json"])
@pytest.mark.parametrize(
    ("content", "format"),
    [
        ('{"text": "Pt Ana"}\n', "jsonl"),
        ("NOTE_ID|NOTE_TEXT\n1|Pt Ana\n", "csv"),
        ("id\tnote\n1\tPt Ana\n", "tsv"),
        ("<deIdi2b2><TEXT>Pt Ana</TEXT></deIdi2b2>", "i2b2-2014"),
        ("Pt O\nAna B-NAME\n", "conll"),
    ],
)
def test_the_content_decides_the_format(inputs, name, content, format):
    assert [note.text for note in inputs.notes(name, content)] == ["Pt Ana"]
    assert inputs.report.format == format


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \r\n", "empty"),
        (b"%PDF-1.7", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1", "save it as"),
        (bytes(range(256)), "not text"),
    ],
)
def test_a_file_with_no_notes_is_named_for_what_it_is(inputs, content, cause):
    assert cause in inputs.refusal("n.txt", content)


def test_a_zip_made_on_a_mac_reads_as_its_folder_does(inputs):
    files = {
        "Notes/n10.txt": "Ten",
        "Notes/n2.TXT": "Two",
        "Notes/Jose\u0301.txt": "Pt Ana",
        "Notes/Jose\u0301.ann": "T1\tN 3 6\tAna",
    }
    for name, content in files.items():
        inputs.save(name, content)
    from_folder = inputs.read()
    litter = {"__MACOSX/Notes/._n2.TXT": b"\0\5\x16\7", "Notes/.DS_Store": b"\0\0\0\1Bud1", "Notes/": ""}
    assert inputs.notes("notes.zip", zipped(files | litter)) == from_folder
    assert [note.id for note in from_folder] == ["José", "n2", "n10"]
    assert "skipped" not in inputs.notices


def test_paperwork_and_side_tables_are_skipped_with_a_notice(inputs):
    for name in ("README.md", "LICENSE", "annotation.conf", "readmission.txt", "license_renewal.txt"):
        inputs.save(name, f"About {name}")
    inputs.save("patients.csv", "patient,sex\n1,F\n")
    inputs.save("scan.pdf", "%PDF-1.7")
    assert [note.id for note in inputs.read()] == ["license_renewal", "readmission"]
    assert "Files that hold no notes, skipped: 4" in inputs.notices


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.jsonl", '{"id": 1}\n{"text": "Pt Ana"}'),
        ("b.xlsx", "cut"),
        ("b.zip", b"PK\3\4cut"),
        ("b.txt", b"\0\1\2" * 9),
    ],
)
def test_a_broken_file_among_good_ones_is_not_skipped(inputs, name, content):
    inputs.save("a.txt", "Fine.")
    inputs.save(name, content)
    assert name in inputs.refusal_of()


def test_several_uploads_are_one_input_under_their_own_names(inputs):
    inputs.save("a.zip", zipped({"inner.zip": zipped({"n1.txt": "One"})}))
    inputs.save("b.jsonl.gz", gzip.compress(b'{"id": "n2", "text": "Two"}'))
    assert [note.id for note in inputs.read()] == ["n1", "n2"]
    inputs.save("c.zip", zipped({"bad.jsonl": "{"}))
    assert inputs.refusal_of(name="").startswith("c.zip/bad.jsonl, line 1")


def test_an_upload_takes_its_given_name_and_none_of_its_neighbours(inputs):
    inputs.save("visit.ann", "T1\tNAME 0 2\tPt")
    (note,) = inputs.read(inputs.save("8f3a", "Pt Ana"), name="visit.txt")
    assert (note.id, note.spans) == ("visit", None)


def test_files_of_one_name_are_told_apart_by_their_folders(inputs):
    inputs.save("all/p1/visit.txt", "One")
    inputs.save("all/p2/visit.txt", "Two")
    assert [(note.id, note.patient) for note in inputs.read(patient_from="folder")] == [
        ("p1/visit", "p1"),
        ("p2/visit", "p2"),
    ]


def test_a_file_beside_a_note_does_not_change_its_id(inputs):
    inputs.save("n.txt", "One")
    inputs.save("n.json", '{"ward": "A"}')
    inputs.save("n.xml", "<deIdi2b2><TEXT>Two</TEXT></deIdi2b2>")
    assert [note.id for note in inputs.read()] == ["n", "n.xml"]


def test_a_zip_with_64_bit_fields_is_read(inputs, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 4)
    assert [note.text for note in inputs.notes("n.zip", zipped({"a.txt": "First one", "b.txt": "Second"}))] == [
        "First one",
        "Second",
    ]


@pytest.mark.parametrize("path", ["../n.txt", "a/../../n.txt", "/tmp/n.txt", "..\\n.txt", "C:\\n.txt"])
def test_an_archive_may_not_lead_out_of_its_folder(inputs, path):
    assert "outside its folder" in inputs.refusal("n.zip", zipped({path: "Pt Ana"}))


def test_a_compression_that_cannot_be_bounded_is_refused(inputs):
    assert "unpack it first" in inputs.refusal("n.zip", zipped({"n.txt": "Pt Ana"}, zipfile.ZIP_BZIP2))


LAUGHS = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
TOO_MUCH = {
    "n.zip": (lambda: zipped({"n.jsonl": b"\n" * 40 * MB}), "CLINSYNTH_MAX_UNPACK_RATIO"),
    "n.jsonl.gz": (lambda: gzip.compress(b" " * 40 * MB), "CLINSYNTH_MAX_UNPACK_RATIO"),
    "n.txt": (lambda: b"a " * 10 * MB, "CLINSYNTH_MAX_NOTE_MB"),
    "n.jsonl": (lambda: b'{"text": "' + b"a" * 20 * MB + b'"}', "CLINSYNTH_MAX_NOTE_MB"),
    "n.csv": (lambda: b'id,text\n1,"' + (b"a" * 99 + b"\n") * 200_000, "CLINSYNTH_MAX_NOTE_MB"),
    "n.xml": (lambda: b"<ROOT><RECORD><TEXT>" + b"<a/>" * 5 * MB, "CLINSYNTH_MAX_NOTE_MB"),
    "deep.json": (lambda: b'{"text": ' + b"[" * MB, "nested too deeply"),
    "laughs.xml": (lambda: f'<!DOCTYPE x [<!ENTITY a0 "ha">{LAUGHS}]><x><TEXT>&a9;</TEXT></x>', "XML entities"),
    "file.xml": (lambda: '<!DOCTYPE x [<!ENTITY a SYSTEM "other.txt">]><x><TEXT>&a;</TEXT></x>', "XML entities"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_in_bounded_memory(inputs, name):
    make, cause = TOO_MUCH[name]
    path = inputs.save(name, make())
    tracemalloc.start()
    try:
        assert cause in inputs.refusal_of(path, limits=Limits(max_note_mb=0.01))
        assert tracemalloc.get_traced_memory()[1] < 16 * MB
    finally:
        tracemalloc.stop()


def test_limits_come_from_the_environment(inputs, monkeypatch):
    path = inputs.save("n.txt", "é" * 600)
    monkeypatch.setenv("CLINSYNTH_MAX_NOTE_MB", "0.001")
    assert "limit of 0.001 MB (CLINSYNTH_MAX_NOTE_MB)" in inputs.refusal_of(path)
    monkeypatch.setenv("CLINSYNTH_MAX_UPLOAD_MB", "0.001")
    assert "CLINSYNTH_MAX_UPLOAD_MB" in inputs.refusal_of(path)
    monkeypatch.setenv("CLINSYNTH_MAX_UPLOAD_MB", "lots")
    with pytest.raises(ClinSynthError, match="CLINSYNTH_MAX_UPLOAD_MB must be a number"):
        inputs.read(path)


def test_options_survive_json_and_a_newer_version_is_refused():
    options = ReadOptions(
        "csv", id_column="", meta_columns=("a",), label_map={"A": None}, allow_nul=False, limits=Limits(3)
    )
    assert ReadOptions.from_dict(json.loads(json.dumps(options.as_dict()))) == options
    with pytest.raises(InputError, match="newer release"):
        ReadOptions.from_dict({"version": 2})


def test_a_preview_stops_before_a_later_fault(inputs):
    found = preview(inputs.save("n.jsonl", '{"text": "One"}\n{"text": "Two"}\nbroken'), count=2)
    assert ([note.text for note in found.notes], found.error) == (["One", "Two"], None)
    assert json.loads(json.dumps(found.report.as_dict()))["format"] == "jsonl"


def test_a_preview_lists_the_columns_when_it_cannot_find_the_text(inputs):
    found = preview(inputs.save("n.csv", "pk,a,b\n1,Pt Ana,Seen today\n"))
    assert (found.notes, found.report.columns) == ([], ["pk", "a", "b"])
    assert "--text-column" in found.error


def test_progress_reaches_the_end(inputs):
    path, steps = inputs.save("n.jsonl", '{"text": "Pt Ana"}\n' * 5000), []
    assert len(list(read_notes(path, progress=lambda *step: steps.append(step)))) == 5000
    assert steps[0][1] < steps[-1][1] == steps[-1][2] == path.stat().st_size


def test_a_row_of_accents_is_still_windows_1252(inputs):
    text = "José: áéíóú, ÁÉÍÓÚÑ, äöüß"
    assert inputs.notes("n.txt", text.encode("cp1252"))[0].text == text
