"""The things that the trail can record. Each app declares its own, and a name is never reused."""

import re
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
        entry = Entry(
            action=self.name,
            actor=actor.pk if actor else None,
            project=project.pk if project else None,
            target=target.pk if isinstance(target, models.Model) else target,
            details={name: _opaque(name, value) for name, value in details.items()},
        )
        with transaction.atomic():
            if connection.vendor == "postgresql":  # SQLite's immediate transactions already take turns.
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_POSTGRES_LOCK])
            number, mac = Entry.objects.values_list("number", "mac").first() or (0, "")
            entry.number, entry.at = number + 1, timezone.now()
            entry.mac = entry.expected_mac(mac)
            entry.save(force_insert=True)
            transaction.on_commit(partial(head.advance, entry), robust=True)
        return entry


def _opaque(name: str, value: Any) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, list | tuple):
        return [_opaque(name, item) for item in value]
    if isinstance(value, UUID | str) and _OPAQUE.fullmatch(str(value)):
        return str(value)
    raise TypeError(f"the audit detail {name} must be a count, a flag, an id or a fixed code")
