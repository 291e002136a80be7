"""The audit trail as a file. It lives here because the trail's own app lies below the one way out."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.utils import timezone

from apps.audit.extracts import write_extract
from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.exports.services import Content, Export, send
from apps.formats.core.tables.writing import write_csv
from apps.projects import trail
from apps.projects.access import Access
from apps.projects.trail_filter import TrailFilter

FORMATS = ("csv", "jsonl")

_COLUMNS = ("number", "at", "who", "what", "whom", "action", "actor", "target", "details", "mac")


def send_trail(access: Access, query: Mapping[str, Any]) -> FileResponse:
    if (to := query.get("to", "jsonl")) not in FORMATS:
        raise ClinSynthError("The trail exports as csv or jsonl.")
    chosen = TrailFilter(access.project.id, query)
    entries = chosen.entries()

    def write(path: Path) -> None:
        if to == "csv":
            write_csv(path, _COLUMNS, _rows(entries))
        else:
            write_extract(entries, path, {"project": access.project.id, **chosen.selection()})

    export = Export(access, Content.RECORDS, access.project)
    return send(export, name=f"audit trail {access.project.name}", suffix=f".{to}", write=write)


def _rows(entries: QuerySet[Entry]) -> Iterator[list[object]]:
    for batch in in_batches(entries):
        for line in trail.lines(batch):
            entry = line.entry
            said = [timezone.localtime(entry.at).isoformat(timespec="seconds"), line.who, line.what, line.whom]
            yield [entry.number, *said, entry.action, entry.actor, entry.target, json.dumps(entry.details), entry.mac]
