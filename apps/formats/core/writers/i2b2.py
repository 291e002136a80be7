"""i2b2 2014's XML, one file a note."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.sax.saxutils import escape

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import BUILTIN
from apps.formats.core.report import Tally
from apps.formats.core.writers.file_names import with_stems
from apps.formats.core.writers.protocol import WriteOptions

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_IN_ATTRIBUTE = {'"': "&quot;", "\r": "&#13;", "\n": "&#10;", "\t": "&#9;"}
_PLACES = (Kind.STREET, Kind.CITY, Kind.STATE, Kind.COUNTRY, Kind.POSTAL_CODE, Kind.LOCATION, Kind.ORGANISATION)
# The challenge's scorer goes by these elements.
_ELEMENTS = {
    **dict.fromkeys((*NAME_KINDS, Kind.USERNAME), "NAME"),
    **dict.fromkeys(_PLACES, "LOCATION"),
    **dict.fromkeys((Kind.PHONE, Kind.EMAIL, Kind.URL, Kind.IP_ADDRESS), "CONTACT"),
    Kind.DATE: "DATE",
    Kind.AGE: "AGE",
    Kind.IDENTIFIER: "ID",
    Kind.PROFESSION: "PROFESSION",
}


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    elements = {"ROOM": "LOCATION"}
    for stem, note in with_stems(notes, None, patient_first=True):
        text, replaced = _NOT_XML.subn(" ", note.text)
        dropped.add("Control characters, which XML cannot hold, written as spaces", count=replaced)
        # A parser would fold a carriage return, and end the section at "]]>".
        body = text.replace("]]>", "]]]]><![CDATA[>").replace("\r", "]]>&#13;<![CDATA[")
        patient = "" if note.patient is None else f" patient={_quoted(note.patient)}"
        lines = [
            '<?xml version="1.0" encoding="UTF-8" ?>',
            f"<deIdi2b2 id={_quoted(note.id)}{patient}>",
            f"<TEXT><![CDATA[{body}]]></TEXT>",
        ]
        if note.spans is not None:
            lines.append("<TAGS>")
            for number, span in enumerate(note.spans):
                if span.label not in elements:
                    elements[span.label] = _ELEMENTS.get(BUILTIN["i2b2-2014"].kind_of(span.label), "OTHER")
                place = (
                    f'id="P{number}" start="{span.start}" end="{span.end}" text={_quoted(text[span.start : span.end])}'
                )
                lines.append(f'<{elements[span.label]} {place} TYPE={_quoted(span.label)} comment="" />')
            lines.append("</TAGS>")
        (path / f"{stem}.xml").write_bytes("\n".join([*lines, "</deIdi2b2>\n"]).encode())


def _quoted(value: str) -> str:
    return f'"{escape(_NOT_XML.sub(" ", value), _IN_ATTRIBUTE)}"'
