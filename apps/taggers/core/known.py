"""A patient's record numbers and date of birth, in the many ways that a note may write them."""

import re
from collections.abc import Iterator
from datetime import date

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.labels import label_for

_MONTHS = "jan|ene feb mar apr|abr may jun jul aug|ago sep|set oct nov dec|dic".split()  # noqa: SIM905
# Shorter numbers turn up by chance.
_SHORTEST_NUMBER = 4


def known_numbers(text: str, known: PatientRecord, scheme: Scheme) -> Iterator[Span]:
    # The table's own key is often the record number, unless it is as short as a row's number.
    numbers = [*known.record_numbers, *([known.id] if sum(map(str.isdigit, known.id)) >= 5 else [])]
    patterns = [(_record_number(number), Kind.IDENTIFIER) for number in numbers]
    # The pattern is slow to make, and every form of it has the year's last digits.
    if known.birth_date and f"{known.birth_date.year % 100:02}" in text:
        patterns.append((_birth_date(known.birth_date), Kind.DATE))
    for pattern, kind in patterns:
        for match in re.finditer(pattern, text, re.IGNORECASE) if pattern else ():
            yield Span(*match.span(), label_for(scheme, kind), 1.0)


def _record_number(number: str) -> str | None:
    """With any separators, and with or without its prefix or the leading zeros that spreadsheets drop."""
    characters = "".join(filter(str.isalnum, number))
    if len(characters) < _SHORTEST_NUMBER:
        return None
    forms = [characters]
    if digits := re.fullmatch(r"\D*0*(\d{5,})", characters):
        forms.append(digits[1])
    return rf"(?<!\d)0{{0,12}}(?:{'|'.join('[-./ ]?'.join(form) for form in forms)})(?!\d)"


def _birth_date(born: date) -> str:
    day, month = f"0?{born.day}(?:st|nd|rd|th)?", f"0?{born.month}"
    named, year = rf"(?:{_MONTHS[born.month - 1]})[a-z]{{0,7}}\.?", f"(?:{born.year}|'?{born.year % 100:02})"
    gap = r"(?:[-./,\s]{1,3}(?:of |del? )?)"
    forms = (
        f"{month}[-./ ]{day}[-./ ]{year}",
        f"{day}[-./ ]{month}[-./ ]{year}",
        f"{born.year}[-./]{month}[-./]{day}",
        f"{named}{gap}{day}{gap}{year}",
        f"{day}{gap}?{named}{gap}?{year}",
        f"{born.year}{born.month:02}{born.day:02}",
        f"{born.month:02}{born.day:02}{born.year}",
    )
    return rf"(?<!\d)(?:{'|'.join(forms)})(?!\d)"
