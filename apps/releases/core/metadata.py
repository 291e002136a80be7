"""What a release takes from a note's metadata: the patient's date shift, and the fields that may leave."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from apps.base.core.errors import InputError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord
from apps.surrogates.core.date_parsing import Found, read_dates
from apps.surrogates.core.date_words import vocabulary
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.spelling import spliced, tokens

SHIFT_FIELD = "shift_days"
LONGEST_SHIFT = 365_000

_AGE_FIELDS = frozenset({"age", "edad"})
_DATE_FIELDS = frozenset(
    {"dob", "dod", "dt", "dttm", "at", "year", "month", "born", "admitted", "discharged", "fecha", "ano"}
)
_DATE_WORD = re.compile(r"\w*(?:(?<!candi)(?<!vali)dates?|\Btime|timestamp)")
# Seconds or milliseconds since 1970, from 2001 to 2030. Any other such number is replaced by shape.
_EPOCH = re.compile(r"(1[0-8][0-9]{8})((?:[0-9]{3})?(?:\.[0-9]+)?)")
_EPOCH_DAY, _DAY_SECONDS = date(1970, 1, 1), 86_400
_ANY_YEAR = 2022
_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,9})(?:\.0*)?")


def given_shift(notes: Sequence[Note], known: PatientRecord | None) -> int | None:
    """The shift that the notes or the patient table set. A patient has only one, or intervals would break."""
    shift = known.shift_days if known else None
    for note in notes:
        value = note.meta.get(SHIFT_FIELD)
        written = "" if value is None else str(value).strip().replace("−", "-")
        if not written:
            continue
        number = _WHOLE_NUMBER.fullmatch(written)
        if not number or abs(int(number[1])) > LONGEST_SHIFT:
            raise InputError(f"note {note.id}: {SHIFT_FIELD} must be a whole number of days, at most {LONGEST_SHIFT:,}")
        if shift is not None and shift != int(number[1]):
            raise InputError(
                f"note {note.id}: {SHIFT_FIELD} differs from that of the patient's other notes or of the patient "
                "table, and a patient has one shift"
            )
        shift = int(number[1])
    return shift


def released_meta(note: Note, fields: Sequence[str], patient: Patient) -> dict[str, Any]:
    """The fields asked for, with their dates and ages treated as the text's are."""
    if not fields:
        return {}
    chosen = {field: note.meta[field] for field in fields if field in note.meta}
    released: dict[str, Any] = _released(chosen, None, Mention(Kind.DATE, "", note=note.id), patient)
    return released


def _in_field(place: Mention, field: str) -> Mention:
    """The name's last word follows the value as well, where it gives the unit of "age_days"."""
    return place._replace(before=_as_cue(field), after=" " + "".join(tokens(_as_cue(field))[-1:]))


def _as_cue(field: str) -> str:
    """A field's name as a note would write it before the value, so that "birthDate" is known for a birth date."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", field) + ": "


def _field_kind(field: str) -> Kind | None:
    named = set(tokens(_as_cue(field)))
    if named & _AGE_FIELDS:
        return Kind.AGE
    return Kind.DATE if named & _DATE_FIELDS or any(_DATE_WORD.fullmatch(word) for word in named) else None


def _released(value: Any, kind: Kind | None, place: Mention, patient: Patient) -> Any:
    if isinstance(value, Mapping):
        return {
            name: _released(inner, _field_kind(str(name)) or kind, _in_field(place, str(name)), patient)
            for name, inner in value.items()
            if name != SHIFT_FIELD
        }
    if isinstance(value, list | tuple):
        return [_released(inner, kind, place, patient) for inner in value]
    if isinstance(value, date):
        value, kind = value.isoformat(), Kind.DATE
    if (kind == Kind.DATE or place.after in (" ts", " epoch")) and (epoch := _EPOCH.fullmatch(str(value))):
        return _released_epoch(value, epoch, place, patient)
    if isinstance(value, int | float) and not isinstance(value, bool) and kind and math.isfinite(value):
        written = str(int(value) if kind == Kind.DATE or value == int(value) else value)
        new = _released_text(written, kind, place, patient)
        return value if new == written else int(new) if new.isdecimal() else new
    return _released_text(value, kind, place, patient) if isinstance(value, str) else value


def _released_epoch(value: Any, epoch: re.Match[str], place: Mention, patient: Patient) -> Any:
    """Moves by whole days. A policy that gives no day back gets what it gives instead."""
    days, seconds = divmod(int(epoch[1]), _DAY_SECONDS)
    new = patient.rewrite(place._replace(text=(_EPOCH_DAY + timedelta(days)).isoformat())).text
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", new):
        return new
    return type(value)(f"{(date.fromisoformat(new) - _EPOCH_DAY).days * _DAY_SECONDS + seconds}{epoch[2]}")


def _released_text(value: str, kind: Kind | None, place: Mention, patient: Patient) -> str:
    if kind == Kind.DATE and place.after == " month" and value.isdecimal() and len(value) <= 2:
        month = patient.rewrite(place._replace(text=f"{value}/{_ANY_YEAR}")).text
        return month.partition("/")[0] if "/" in month else "[DATE]"
    if kind and (kind == Kind.AGE or any(map(str.isdecimal, value)) or read_dates(value, patient.language).dates):
        return patient.rewrite(place._replace(kind=kind, text=value)).text
    # In other fields only what is surely a date is moved: "2019" may be a ward, and "3/4" a stage.
    edits = [
        (found.start, found.end, patient.rewrite(place._replace(text=value[found.start : found.end])).text)
        for found in read_dates(value, patient.language).dates
        if _is_surely_a_date(found, value, patient.language)
    ]
    return spliced(value, edits)


def _is_surely_a_date(found: Found, text: str, language: str) -> bool:
    if found.fields.keys() == {"month_name", "day_word"} and found.fields["month_name"][0] == found.start:
        # "May first" is a date, and the "may one" of "may one day" is not.
        return not vocabulary(language, "days")[read_dates(text, language).plain[slice(*found.fields["day_word"])]].form
    if "month_name" in found.fields:
        return len(found.fields) > 1
    is_whole = found.end - found.start == len(text) and bool(
        re.fullmatch(r"\d{4}-\d\d|\d\d?/\d{4}|(?:19|20)\d{6}", text)
    )
    return is_whole or (len(found.fields) == 3 and not text[found.start : found.end].isdecimal())
