"""Whole files to start from: what our own writers write, and model-written samples of what they do not."""

import base64
import gzip
import io
import json
import tempfile
from datetime import datetime
from pathlib import Path

from apps.corpora.core.notes import Note, Span
from apps.formats.core.writing import WRITERS, write_notes
from tests.fuzz.damage import unzipped, zipped
from tests.fuzz.trials import CONFIDENCE

TEXT = f"Ana Ruiz {CONFIDENCE}."
NOTES = [
    Note("n1", f"{TEXT}\r\n🙂 José, 3/4/2020", "p1", (Span(0, 8, "NAME", 0.5),), {"ward": "7", "shift_days": -3}),
    Note("n2", f'She said "fine", and {CONFIDENCE}.', "p2", ()),
]
RTF = rf"{{\rtf1\ansi\ansicpg1252{{\fonttbl{{\f0\fcharset0 Arial;}}}}\uc1 Jos\'e9 \u233? {TEXT}\par}}"
HTML = f"<html><head><title>x</title></head><body><!-- c --><p>Jos&#233; <b>{TEXT}</b><br></p></body></html>"
_XMI = (
    '<xmi:XMI xmlns:c="http:///c.ecore"><c:P sofa="1" begin="0" end="3" value="NAME"/>'
    f'<c:Sofa xmi:id="1" sofaID="_InitialView" sofaString="{TEXT}"/></xmi:XMI>'
)


def written(format):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"notes{WRITERS[format].suffix}")
        write_notes(NOTES, format, path)
        data = path.read_bytes()
    return {path.name: zipped(members) if (members := unzipped(data)) else data}


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def workbook(*rows):
    """With shared strings and styles, as Excel has them and our writer does not."""
    import openpyxl

    book, packed = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.active["A2"].number_format = "0000"
    book.save(packed)
    members = unzipped(packed.getvalue())
    return zipped({name: one for name, one in members.items() if name.startswith(("[", "xl/")) and "theme" not in name})


def _attached(text, kind):
    return {"contentType": kind, "data": base64.b64encode(text.encode()).decode()}


def _document(name, attachment, **more):
    return {"resourceType": "DocumentReference", "id": name, "content": [{"attachment": attachment}], **more}


_PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "name": [{"use": "official", "given": ["Ana"], "family": "Ruiz"}],
    "identifier": [{"value": "007"}],
    "birthDate": "1950-01-31",
    "address": [{"line": ["1 Elm St"], "city": "Troy"}],
    "telecom": [{"system": "phone", "value": "555"}],
}
_BUNDLE = {
    "resourceType": "Bundle",
    "entry": [
        {"resource": _document("d1", {"url": "Binary/b"}, subject={"reference": "urn:uuid:u1"}, type={"text": "Note"})},
        {"fullUrl": "urn:uuid:u1", "resource": _PATIENT},
        {"resource": {"resourceType": "Binary", "id": "b", **_attached(RTF, "text/rtf")}},
        {
            "resource": _document(
                "d2", _attached(HTML, "text/html; charset=utf-8"), subject={"reference": "#p1"}, contained=[_PATIENT]
            )
        },
    ],
}
_LABELLED = {"value": {"start": 0, "end": 3, "text": "Ana", "labels": ["NAME"]}, "score": 0.5}
_SOFA = {"%ID": 1, "%TYPE": "Sofa", "sofaString": TEXT}

# By the name of the reader.
OTHERS = {
    "jsonl": lambda: {
        "wrapped.json": json.dumps({"patient": 7, "notes": [{"note_text": HTML, "meta": {"a": [1.5]}}]}),
        "lines.json": json.dumps([{"note_id": 1, "line": n, "version": 1, "note_text": TEXT} for n in (1, 2)]),
        "notes.jsonl.gz": gzip.compress(lines({"text": TEXT, "spans": [[0, 3, "NAME"]]}).encode(), mtime=0),
    },
    "csv": lambda: {
        "clarity.txt": "NOTE_ID|CONTACT_DATE|LINE|PAT_ID|NOTE_TEXT\n"
        f"1|1/13/2020|1|p|{RTF[:40]}\n1|1/13/2020|2|p|{RTF[40:]}\n1|1/2/2020|1|p|Old\n2|2020-01-01|1|q|{HTML}\n",
        "pandas.csv": f"Report\nid;text;entities;meta\n1;{TEXT};[(0, 3, 'NAME')];{{'a': 1}}\n(1 row affected)\n",
    },
    "xlsx": lambda: {
        "saved.xlsx": workbook(["id", "text", "seen", "ok"], [7, TEXT, datetime(2020, 1, 2), True], [8.5, RTF, "=A1"])
    },
    "text": lambda: {
        "note.txt": f"José: {TEXT}",
        "nested.zip": zipped({"p1/a.txt": TEXT, "p2/a.txt": "b", "more.zip": zipped({"b.rtf": RTF}), "README": "c"}),
    },
    "markup": lambda: {"note.rtf": f"{RTF}\nAddendum", "note.html": HTML},
    "brat": lambda: {
        "parts.zip": zipped({"a.txt": TEXT, "a.ann": "T1\tNAME 0 3;4 8\tAna Ruiz\n#1\tAnnotatorNotes T1\tx\n"})
    },
    "i2b2-2006": lambda: {
        "2006.xml": f'<ROOT><RECORD ID="1"><TEXT><PHI TYPE="PATIENT">Eva</PHI> {TEXT}</TEXT></RECORD></ROOT>'
    },
    "i2b2-2014": lambda: {
        "1-2.xml": f'<?xml version="1.0" encoding="UTF-8"?><MEDDOCAN><TEXT><![CDATA[\ufeff\r\n{TEXT}]]></TEXT><TAGS>'
        '<NAME start="3" end="6" text="Ana" TYPE="PATIENT"/></TAGS></MEDDOCAN>'
    },
    "physionet": lambda: {
        "deid.zip": zipped(
            {
                "id.text": f"START_OF_RECORD=1||||1||||\n{TEXT}\n||||END_OF_RECORD\n",
                "id-phi.phrase": "1 1 0 3 PTName Ana\n",
            }
        )
    },
    "conll": lambda: {"plain.conll": "Ana\tB-NAME\nRuiz\tE-NAME\nleft\tO\n\nEva\tS-NAME\n"},
    "doccano": lambda: {
        "doccano.jsonl": lines(
            {"text": f"🙂 {TEXT}", "entities": [{"start_offset": 3, "end_offset": 6, "label": 1, "user": 1}]},
            {"text": TEXT, "label": [[0, 3, "NAME"]], "meta": {"patient": "p"}},
        )
    },
    "prodigy": lambda: {
        "prodigy.jsonl": lines(
            {"text": TEXT, "_task_hash": 1, "spans": [{"start": 0, "end": 3, "label": "NAME"}], "answer": "accept"}
        )
    },
    "label-studio": lambda: {
        "tasks.json": json.dumps(
            [
                {
                    "id": 1,
                    "data": {"x": TEXT},
                    "annotations": [{"completed_by": n, "result": [_LABELLED]} for n in (1, 2)],
                }
            ]
        ),
        "short.json": json.dumps(
            [{"id": 1, "text": TEXT, "annotation_id": n, "annotator": n, "tag": [_LABELLED["value"]]} for n in (1, 2)]
        ),
    },
    "uima-json": lambda: {
        "cas.json": json.dumps({"%FEATURE_STRUCTURES": [_SOFA, {"%TYPE": "P", "@sofa": 1, "end": 3}]})
    },
    "uima-xmi": lambda: {
        "cas.xmi": _XMI,
        "project.zip": zipped({"exportedproject.json": "{}", "source/a.txt": TEXT, "annotation/a.txt/eva.xmi": _XMI}),
    },
    "fhir": lambda: {"bundle.json": json.dumps(_BUNDLE)},
}


def notes_in(format):
    return {**(written(format) if format in WRITERS else {}), **(OTHERS[format]() if format in OTHERS else {})}


def people():
    header = ["patient_id", "name", "mrn", "dob", "study_id", "shift_days", "city"]
    row = [1, "Ana Ruiz", "007;8", "31/01/1950", "s1", -3, "Troy"]
    return {
        "people.csv": "\n".join(",".join(map(str, one)) for one in (header, row, [1, "Ana Lee", 9, "31 Jan 1950"])),
        "people.xlsx": workbook(header, [*row[:3], datetime(1950, 1, 31), *row[4:]]),
        "people.json": json.dumps([dict(zip(header, row, strict=True))]),
        "people.ndjson": lines(_PATIENT, {**_PATIENT, "resourceType": "Practitioner"}),
    }
