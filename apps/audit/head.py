"""The newest entry's number and MAC, kept outside the database.

A chain that is cut short is still a valid chain. This file is how `verify` notices, so it moves forward only along the
chain that it already knows: entries written after a cut do not cover the cut up.
"""

import fcntl
import json
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from apps.audit.models import Entry
from apps.base.core.errors import InputError
from apps.base.core.shapes import require_shape

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Head:
    number: int
    mac: str


def path() -> Path:
    return Path(settings.HOME) / "keys" / "audit.head"


def read() -> Head | None:
    try:
        stored = json.loads(path().read_bytes())
        if stored["version"] != FORMAT_VERSION:
            raise InputError("was written by a later release", path())
        require_shape(head := Head(stored["number"], stored["mac"]))
        return head
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError("is damaged; restore it from a backup", path()) from error


def advance(entry: Entry) -> None:
    with path().with_name("audit.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        known = read()
        if known and not (
            known.number < entry.number and Entry.objects.filter(number=known.number, mac=known.mac).exists()
        ):
            return
        draft = path().with_name("audit.head.new")
        draft.write_text(json.dumps({"version": FORMAT_VERSION, "number": entry.number, "mac": entry.mac}))
        draft.replace(path())
