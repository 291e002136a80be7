"""Files that an import refuses, with the marker on the line that is wrong. Each is what it holds, and its bytes."""

import json

from tests.site.careless import MARKER

_GOOD = {"id": "a", "patient": f"{MARKER}p", "text": f"{MARKER} is well."}


def _line(**changes):
    return json.dumps(_GOOD | changes) + "\n"


_NOTES = {
    "cut.jsonl": _line() + _line(id="b")[:-6] + "\n" + _line(id="c"),
    "twice.jsonl": _line() + _line(text=f"{MARKER} is ill."),
    "outside.jsonl": _line(spans=[{"start": 0, "end": 99, "label": "PATIENT"}]),
    "misquoted.jsonl": _line(spans=[{"start": 5, "end": 7, "label": "PATIENT", "text": f"{MARKER}s"}]),
    "offset.jsonl": _line(spans=[{"start": MARKER, "end": 4, "label": "PATIENT"}]),
    "listed.jsonl": _line(text=[MARKER]),
    "shift.jsonl": _line(meta={"shift_days": MARKER}),
    "half.jsonl": _line(text=f"{MARKER}\ud800"),
    "long.jsonl": _line(patient=MARKER * 99),
    "keyed.json": json.dumps([{f"Mr {MARKER} has been well since": 1}]),
    "wide.csv": f"id,text\n1,Well.\n2,{MARKER}, who is well, came, and left\n",
    "open.csv": f'id,text\n1,"Well."\n2,"{MARKER} is well\n',
    "headless.csv": f"1,{MARKER}\n2,{MARKER}\n",
    "rounded.csv": f"id,patient,text\n1,1.23457E+15,{MARKER} is well.\n",
    "crossed.xml": f"<deIdi2b2><TEXT>{MARKER} is well.</{MARKER}></deIdi2b2>",
    "tag.xml": f'<deIdi2b2><TEXT>Well.</TEXT><TAGS><ID start="0" end="4" text="{MARKER}"/></TAGS></deIdi2b2>',
    "fhir.ndjson": json.dumps(
        {
            "resourceType": "DocumentReference",
            "id": "a",
            "subject": {"reference": f"Patient/{MARKER}"},
            "content": [{"attachment": {"contentType": "text/plain", "data": f"{MARKER}!"}}],
        }
    ),
    "broken.xlsx": f"PK\3\4{MARKER}",
    "broken.parquet": f"PAR1{MARKER}PAR1",
}
_PATIENTS = {
    "born.csv": f"patient,name,birth_date\n{MARKER}p,{MARKER},{MARKER}\n",
    "shifted.csv": f"patient,name,shift_days\n{MARKER}p,{MARKER},{MARKER}\n",
    "two-ids.csv": f"patient,study_id\n{MARKER}p,{MARKER}1\n{MARKER}p,{MARKER}2\n",
    "one-id.csv": f"patient,study_id\n{MARKER}p,{MARKER}\n{MARKER}q,{MARKER}\n",
    "taken-id.csv": f"patient,study_id\n{MARKER}new,study1\n",
    "no-header.csv": f"{MARKER}p,Rose {MARKER}\n{MARKER}q,Ada {MARKER}\n",
}
MALFORMED = {
    **{name: ("notes", text.encode()) for name, text in _NOTES.items()},
    **{name: ("patients", text.encode()) for name, text in _PATIENTS.items()},
    "mixed.csv": ("notes", f"id,text\n1,José {MARKER}\n".encode() + f"2,José {MARKER}\n".encode("cp1252")),
}
