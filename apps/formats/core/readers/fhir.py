"""Notes in FHIR `DocumentReference` resources. Nothing is ever fetched from a server."""

import base64
import re
import sqlite3
from collections.abc import Iterator
from json import dumps, loads
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.decoding import BOM, codec_named, evident_codec
from apps.formats.core.jsonstream import JsonStream
from apps.formats.core.markup import is_document, without_markup
from apps.formats.core.scratch import scratch
from apps.formats.core.sources import Source

NOTE_SYSTEM, PATIENT_SYSTEM, META_URL = "urn:clinsynth:note", "urn:clinsynth:patient", "urn:clinsynth:meta:1"

_SCHEMA = """
CREATE TABLE binaries (id PRIMARY KEY, resource);
CREATE TABLE waiting (line, resource);
CREATE TABLE renamed (patient PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE subjects (patient PRIMARY KEY) WITHOUT ROWID;
"""
_ADDRESS = "fullUrl"  # What a bundle calls a resource, which need not be its id. References may use either.
_RENAMED = "FHIR patients whom notes name by a urn:uuid that is not their id, so that no patient table will match them"
_TYPES = (
    "text/plain",
    "text/markdown",
    "text/html",
    "application/xhtml+xml",
    "text/rtf",
    "application/rtf",
)  # Best first.

Records = Iterator[tuple[int, Any]]


def is_fhir(record: dict[str, Any]) -> bool:
    return "resourceType" in record or isinstance(dig(record, "resource", "resourceType"), str)


def dig(value: Any, *path: str) -> Any:
    """Follow keys, and into the first item of any list on the way. `None` where the shape is another."""
    for key in path:
        value = value[0] if value and isinstance(value, list) else value
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def resources(records: Records) -> Iterator[tuple[int, dict[str, Any]]]:
    """Resources, out of their bundles."""
    for line, record in records:
        pending = objects(record)
        while pending:
            entry = pending.pop()
            resource = entry["resource"] if isinstance(entry.get("resource"), dict) else entry
            if resource.get("resourceType") == "Bundle":
                pending += reversed(objects(resource.get("entry")))
            else:
                address = reference_id(entry.get(_ADDRESS))
                yield line, {"id": address, **resource, _ADDRESS: address}


def reference_id(reference: Any) -> str | None:
    if not isinstance(reference, str):
        return None
    return re.split(r"[/|=#]|urn:uuid:", re.sub(r"/_history/.*", "", reference))[-1] or None


def read(records: Records, source: Source, context: Context) -> Iterator[Draft]:
    found = False
    with scratch(_SCHEMA) as database:
        for line, resource in _documents(records, database, source, context):
            try:
                for draft in _drafts(resource, database, context, source, line):
                    found = True
                    yield draft
            except InputError as error:
                raise InputError(error.cause, source.name, line) from None
        (renamed,) = database.execute("SELECT count(*) FROM subjects JOIN renamed USING (patient)").fetchone()
        context.report.tally.add(_RENAMED, source.name, renamed)
    if not found:
        raise NothingToReadError("has no FHIR DocumentReference with its text within it", source.name)


def _documents(records: Records, database: sqlite3.Connection, source: Source, context: Context) -> Records:
    """Documents whose text is in a `Binary` come last, as that may follow them or lie in a file of its own."""
    waiting = False
    for line, resource in resources(records):
        kind = resource.get("resourceType")
        _note_patient(resource, database)
        if kind == "Binary":
            _keep_binary(resource, database)
        elif kind != "DocumentReference":
            context.report.tally.add("FHIR resources other than DocumentReference, skipped")
        elif resource.get("status") == "entered-in-error":
            context.notice("FHIR documents that were entered in error, skipped", source, line)
        elif any(dig(content, "attachment", "data") for content in objects(resource.get("content"))):
            yield line, resource
        else:
            waiting = True
            database.execute("INSERT INTO waiting VALUES (?, ?)", (line, dumps(resource)))
    for other in context.files.all_beside(source, ".ndjson") if waiting else ():
        if "binary" in other.stem.lower():
            with context.decoded(other) as decoded:
                for _, resource in resources(JsonStream(decoded.chunks(), other).records()):
                    _keep_binary(resource, database)
    for line, resource in database.execute("SELECT line, resource FROM waiting ORDER BY rowid"):
        yield line, loads(resource)


def _keep_binary(resource: dict[str, Any], database: sqlite3.Connection) -> None:
    database.execute("INSERT OR REPLACE INTO binaries VALUES (?, ?)", (dumps(resource["id"]), dumps(resource)))
    if resource[_ADDRESS] not in (None, resource["id"]):
        database.execute("INSERT OR IGNORE INTO binaries VALUES (?, ?)", (dumps(resource[_ADDRESS]), dumps(resource)))


def _note_patient(resource: dict[str, Any], database: sqlite3.Connection) -> None:
    """A note keeps its patient as its reference has it, since shifts derive from that. A mismatch is only reported."""
    if resource.get("resourceType") == "Patient" and resource[_ADDRESS] not in (None, resource["id"]):
        database.execute("INSERT OR IGNORE INTO renamed VALUES (?)", (dumps(resource[_ADDRESS]),))
    elif resource.get("resourceType") == "DocumentReference":
        subject = str(dig(resource, "subject", "reference"))
        if subject.startswith("urn:uuid:"):
            database.execute("INSERT OR IGNORE INTO subjects VALUES (?)", (dumps(reference_id(subject)),))


def _drafts(
    document: dict[str, Any], database: sqlite3.Connection, context: Context, source: Source, line: int
) -> Iterator[Draft]:
    attachments = [
        _resolved(each, document, database)
        for content in objects(document.get("content"))
        for each in objects(content.get("attachment"))
    ]
    readable = [each for each in attachments if isinstance(each.get("data"), str) and _media_type(each) in _TYPES]
    if not readable:
        context.notice("FHIR documents with no text within them (a link, a PDF or an image), skipped", source, line)
        return
    # Attachments of different types are one document in several forms.
    best = min(map(_media_type, readable), key=_TYPES.index)
    texts = dict.fromkeys(_text(each, context, source, line) for each in readable if _media_type(each) == best)
    own = [each.get("value") for each in objects(document.get("identifier")) if each.get("system") == NOTE_SYSTEM]
    note_id = _string(own[0] if own else document["id"])
    patient = _patient(document)
    for number, text in enumerate(texts, 1):
        if best not in _TYPES[:2] or (not own and is_document(text)):  # Servers call RTF plain text, too.
            text = without_markup(text, context, source, line, certain=True)
        yield Draft(
            text, f"{note_id}-{number}" if note_id and number > 1 else note_id, patient, None, _meta(document), line
        )


def _patient(document: dict[str, Any]) -> str | None:
    reference, number = dig(document, "subject", "reference"), dig(document, "subject", "identifier", "value")
    if not str(reference).startswith("#"):
        return reference_id(reference) or _string(number)
    # A contained resource's id means nothing outside its document: every patient may be "#patient".
    return _string(number or dig(_contained(document, reference_id(reference)), "identifier", "value"))


def _contained(document: dict[str, Any], wanted: str | None) -> dict[str, Any] | None:
    return next((each for each in objects(document.get("contained")) if each.get("id") == wanted), None)


def _resolved(attachment: dict[str, Any], document: dict[str, Any], database: sqlite3.Connection) -> dict[str, Any]:
    wanted = reference_id(attachment.get("url"))
    if attachment.get("data") or not wanted:
        return attachment
    row = database.execute("SELECT resource FROM binaries WHERE id = ?", (dumps(wanted),)).fetchone()
    return {**attachment, **(_contained(document, wanted) or (loads(row[0]) if row else {}))}


def _media_type(attachment: dict[str, Any]) -> str:
    return str(attachment.get("contentType") or "text/plain").partition(";")[0].strip().lower()


def _text(attachment: dict[str, Any], context: Context, source: Source, line: int) -> str:
    packed = "".join(attachment["data"].split()).replace("-", "+").replace("_", "/").rstrip("=")
    try:
        data = base64.b64decode(packed + "=" * (-len(packed) % 4), validate=True)
    except ValueError:
        raise InputError("an attachment's data is not valid base64") from None
    declared = re.search(r'charset\s*=\s*"?([\w.:-]+)', str(attachment.get("contentType")), re.IGNORECASE)
    codec = codec_named(declared[1]) if declared else evident_codec(data)
    try:
        return data.decode(codec or "utf-8").removeprefix(BOM)
    except UnicodeError:
        if codec:
            raise InputError(f"an attachment is not valid {codec.upper()}, as it claims to be") from None
    try:
        context.notice("FHIR attachments that are not UTF-8, read as Windows-1252", source, line)
        return data.decode("cp1252")
    except UnicodeError:
        raise InputError("an attachment names no charset, and is neither UTF-8 nor Windows-1252") from None


def concept(value: Any) -> str | None:
    return _string(dig(value, "text") or dig(value, "coding", "display") or dig(value, "coding", "code"))


def _meta(document: dict[str, Any]) -> dict[str, Any]:
    for extension in objects(document.get("extension")):
        if str(extension.get("url")).startswith(META_URL.rpartition(":")[0]):
            if extension["url"] != META_URL:
                raise InputError("was written by a newer release of ClinSynth")
            try:
                return dict(loads(extension["valueString"]))
            except (ValueError, TypeError, KeyError, RecursionError):
                raise InputError("the metadata extension is damaged") from None
    encounter = dig(document, "context", "encounter", "reference") or dig(document, "context", "reference")
    meta = {
        "type": concept(document.get("type")),
        "category": concept(document.get("category")),
        "date": _string(document.get("date")),
        "status": _string(document.get("status")) if document.get("status") != "current" else None,
        "encounter": reference_id(encounter),
    }
    return {key: value for key, value in meta.items() if value}


def _string(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) else None
