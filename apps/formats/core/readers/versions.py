"""Which version of a note is the later, by a number or by a date."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from apps.base.core.errors import InputError

_NUMBER = re.compile(r"[vV]?(\d{1,15}(?:[.,]\d{1,9})?)")
_LOCAL_DATE = re.compile(
    r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})(?:,?\s+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([AP]M)?)?", re.IGNORECASE
)


@lru_cache(maxsize=4096)
def ranks(written: str) -> tuple[float | None, float | None]:
    """A version's rank if dates have their month first, and if they have their day first. `None` where it cannot be."""
    if not written:
        return -1, -1
    if number := _NUMBER.fullmatch(written):
        rank = float(number[1].replace(",", "."))
        return rank, rank
    if local := _LOCAL_DATE.fullmatch(written):
        first, second, year, hour, minute, seconds = (float(part or 0) for part in local.groups()[:6])
        if local[7]:
            hour = hour % 12 + 12 * (local[7].upper() == "PM")
        time = 3600 * hour + 60 * minute + seconds
        both = _moment(year, first, second, time), _moment(year, second, first, time)
        if both != (None, None):
            return both
    try:
        moment = datetime.fromisoformat(written)
        rank = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InputError("the version must be a number, or a date written as 2024-01-31") from None
    return rank, rank


def _moment(year: float, month: float, day: float, seconds: float) -> float | None:
    with suppress(ValueError):
        return datetime(int(year), int(month), int(day), tzinfo=UTC).timestamp() + seconds
    return None
