"""Birth dates as tables have them. One that can be read in two ways is refused, never guessed."""

import re
from datetime import date

from apps.base.core.errors import InputError
from apps.formats.core.columns import plain

DATE_ORDERS = ("dmy", "mdy")

_TIME = re.compile(r"(?:T|,?\s+)\d{1,2}:\d\d.*")
_MONTH_NAMES = "jan|ene feb mar apr|abr may jun jul aug|ago sep|set oct nov dec|dic"
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(), 1) for name in names.split("|")}
_UNREADABLE = "a birth date cannot be read; write it as 1950-01-31"


def _parts(cell: str) -> list[str]:
    cell = _TIME.sub("", cell.strip())
    if compact := re.fullmatch(r"((?:18|19|20)\d\d)(\d\d)(\d\d)", cell):
        return list(compact.groups())
    return [
        part
        for part in re.findall(r"\d{1,9}|[^\W\d_]+", cell)
        if part.lower() not in ("de", "del", "of", "st", "nd", "rd", "th")
    ]


def order_shown(cell: str) -> str | None:
    """The order of day and month, if this date can have only one."""
    parts = _parts(cell)
    if len(parts) != 3 or not all(part.isdecimal() for part in parts) or len(parts[0]) > 2:
        return None
    first, second = int(parts[0]), int(parts[1])
    return "dmy" if second <= 12 < first else "mdy" if first <= 12 < second else None


def parse_date(cell: str, order: str | None) -> date:
    parts = _parts(cell)
    numbers = [part for part in parts if part.isdecimal()]
    if len(parts) != 3 or len(numbers) < 2:
        raise InputError(_UNREADABLE)
    if len(numbers[0]) != 4 and len(numbers[-1]) != 4:
        raise InputError("a birth date has a year of two digits, which could be in either century; write all four")
    if len(numbers) == 2:
        day, year = map(int, sorted(numbers, key=len))
        month = _MONTHS.get(plain(next(part for part in parts if not part.isdecimal()))[:3], 0)
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        day, month, year = map(int, numbers)
        if order is None and day != month and max(day, month) <= 12:
            raise InputError(
                "a birth date could have its day or its month first; give the date order, or write it as 1950-01-31"
            )
        if order == "mdy":
            day, month = month, day
    try:
        return date(year, month, day)
    except ValueError:
        raise InputError(
            "a birth date is no day of the calendar, or has its day and month in the other order"
        ) from None
