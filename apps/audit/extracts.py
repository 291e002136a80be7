"""Part of the trail as a JSONL file that can be checked later, by whoever has the site's audit key.

The chain runs through every project, so each entry comes with the MAC before it. The last line seals all the others,
since in a filtered part a gap proves nothing.
"""

import hashlib
import hmac
import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from apps.audit.models import Entry
from apps.base.core.documents import open_text
from apps.base.core.errors import InputError
from apps.base.core.site_keys import site_key
from apps.base.models import in_batches

FORMAT, VERSION = "clinsynth-audit", 1

_FIELDS = ("version", "number", "action", "actor", "project", "target", "details", "mac")


def _seal() -> hmac.HMAC:
    return hmac.new(site_key(settings.HOME, "audit"), b"extract 1\n", hashlib.sha256)


def _records(entries: QuerySet[Entry]) -> Iterator[dict[str, Any]]:
    for batch in in_batches(entries):
        before = dict(Entry.objects.filter(number__in=[one.number - 1 for one in batch]).values_list("number", "mac"))
        for entry in batch:
            at = entry.at.astimezone(UTC).isoformat(timespec="microseconds")
            fields = {name: getattr(entry, name) for name in _FIELDS}
            yield {**fields, "at": at, "previous_mac": before.get(entry.number - 1, "")}


def write_extract(entries: QuerySet[Entry], path: Path, selection: Mapping[str, Any]) -> None:
    """`selection` says how the entries were chosen."""
    seal = _seal()
    with path.open("wb") as file:

        def put(record: Mapping[str, Any]) -> None:
            line = json.dumps(record, default=str).encode()
            seal.update(line + b"\n")
            file.write(line + b"\n")

        put({"format": FORMAT, "version": VERSION, "made_at": timezone.now().isoformat(), "selection": selection})
        for record in _records(entries):
            put(record)
        put({"seal": seal.hexdigest()})


def verify_extract(path: Path) -> int:
    """How many entries the file holds. Each must be as it was signed, and as the trail still has it."""
    seal, count, is_sealed = _seal(), 0, False
    with open_text(path) as file:
        # An editor or a mail program may have changed the encoding or the line ends, which changes no entry.
        lines = ((number, raw.removeprefix("\ufeff").strip()) for number, raw in enumerate(file, 1))
        for place, (number, line) in enumerate(filter(itemgetter(1), lines)):
            try:
                record = json.loads(line)
                if is_sealed:
                    raise InputError("was added after the seal", path, number)
                if not place:
                    _check_header(record, path)
                elif is_sealed := "seal" in record:
                    if record != {"seal": seal.hexdigest()}:
                        raise InputError("lines were added, removed or changed since it was exported", path)
                else:
                    _check_entry(record, path, number)
                    count += 1
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
                raise InputError("is not a line of an exported audit trail in JSONL", path, number) from error
            seal.update(f"{line}\n".encode())
    if not is_sealed:
        raise InputError("has no seal, so it was cut short", path)
    return count


def _check_header(record: Mapping[str, Any], path: Path) -> None:
    if record["format"] != FORMAT or type(record["version"]) is not int:
        raise ValueError
    if record["version"] != VERSION:
        raise InputError("was written by a later release", path)


def _check_entry(record: Mapping[str, Any], path: Path, line: int) -> None:
    entry = Entry(**{name: record[name] for name in _FIELDS}, at=datetime.fromisoformat(record["at"]))
    if entry.mac != entry.expected_mac(record["previous_mac"]):
        which = f"entry {entry.number}" if type(entry.number) is int else "the entry"
        raise InputError(f"{which} was altered, or comes from another site", path, line)
    if not Entry.objects.filter(number=entry.number, mac=entry.mac).exists():
        raise InputError(f"entry {entry.number} is genuine, but this site's trail no longer holds it", path, line)
