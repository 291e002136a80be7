"""The audit trail as people read it, with the names of accounts put back."""

from collections.abc import Iterable
from dataclasses import dataclass

from apps.accounts.models import User
from apps.audit.actions import CAPTIONS
from apps.audit.models import Entry


@dataclass(frozen=True, slots=True)
class Line:
    entry: Entry
    who: str
    what: str
    whom: str
    details: str


def _short(value: object) -> str:
    """An id or a hash is cut to its start. A fixed code stays whole."""
    return str(value)[:8] if len(str(value)) >= 32 else str(value)


def lines(entries: Iterable[Entry]) -> list[Line]:
    entries = list(entries)
    ids = {one for entry in entries for one in (entry.actor, entry.target) if one}
    names = {user.id: user.name for user in User.objects.filter(id__in=ids)}
    return [
        Line(
            entry,
            who=names.get(entry.actor, str(entry.actor)) if entry.actor else "",
            what=CAPTIONS.get(entry.action, entry.action),
            whom=names.get(entry.target, "") if entry.target and entry.target != entry.actor else "",
            details=", ".join(
                f"{name.replace('_', ' ')}: {len(value) if isinstance(value, list) else _short(value)}"
                for name, value in entry.details.items()
                if value not in (None, "", [])
            ),
        )
        for entry in entries
    ]
