"""The things that the trail can record. Each app declares its own, and a name is never reused."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db import connection, models, transaction
from django.utils import timezone

from apps.audit import head
from apps.audit.models import Entry

CAPTIONS: dict[str, str] = {}

_OPAQUE = re.compile(r"[a-z0-9_.:-]{0,64}")
_POSTGRES_LOCK = 0xC115A0D1


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    caption: str

    def __post_init__(self) -> None:
        if CAPTIONS.setdefault(self.name, self.caption) != self.caption:
            raise ValueError(f"the audit action {self.name} is declared twice")

    def record(
        self,
        *,
        actor: models.Model | None,
        project: models.Model | None = None,
        target: models.Model | UUID | None = None,
        **details: Any,
    ) -> Entry:
        """Append an entry, in the caller's transaction. `details` takes counts, flags, ids and fixed codes only."""
        return self.record_each([(target, details)], actor=actor, project=project)[0]

    def record_each(
        self,
        events: Iterable[tuple[models.Model | UUID | None, Mapping[str, Any]]],
        *,
        actor: models.Model | None,
        project: models.Model | None = None,
    ) -> list[Entry]:
        """An entry for each target and its details, in one write."""
        entries = [
            Entry(
                action=self.name,
                actor=actor.pk if actor else None,
                project=project.pk if project else None,
                target=target.pk if isinstance(target, models.Model) else target,
                details={name: _opaque(name, value) for name, value in details.items()},
            )
            for target, details in events
        ]
        if entries:
            _append(entries)
        return entries


@transaction.atomic
def _append(entries: list[Entry]) -> None:
    if connection.vendor == "postgresql":  # SQLite's immediate transactions already take turns.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_POSTGRES_LOCK])
    last, mac = Entry.objects.values_list("number", "mac").first() or (0, "")
    for number, entry in enumerate(entries, last + 1):
        entry.number, entry.at = number, timezone.now()
        entry.mac = mac = entry.expected_mac(mac)
    Entry.objects.bulk_create(entries)
    transaction.on_commit(partial(head.advance, entries[-1]), robust=True)


def _opaque(name: str, value: Any) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, list | tuple):
        return [_opaque(name, item) for item in value]
    if isinstance(value, UUID | str) and _OPAQUE.fullmatch(str(value)):
        return str(value)
    raise TypeError(f"the audit detail {name} must be a count, a flag, an id or a fixed code")
