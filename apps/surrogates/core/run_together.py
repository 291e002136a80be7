"""Places and organisations typed without their spaces, whose surrogates must lack them too."""

import re
from functools import cache

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.language import any_of, words
from apps.surrogates.core.name_parsing import PREFIXES
from apps.surrogates.core.patient import Patient
from apps.surrogates.core.place_parsing import PLACE_KINDS
from apps.surrogates.core.spelling import fold

SPACED_KINDS = PLACE_KINDS - {Kind.POSTAL_CODE} | {Kind.ORGANISATION}

_HUMP = re.compile(r"(?<=[a-záéíóúñ\d])(?=[A-ZÁÉÍÓÚ][a-záéíóúñ])|(?<=[a-z]{3})(?=\d)|(?<=\d)(?=[a-z]{3})")


def spaced(text: str, patient: Patient) -> str | None:
    """ "San Diego" for "SanDiego", or for "sandiego" if the patient's notes have it with its space."""
    if len(text) < 6 or not text.isalnum() or text.isdecimal() or (text.istitle() and text.isalpha() and len(text) < 8):
        return None
    pieces = _HUMP.split(text)
    if len(pieces) > 1:
        return None if len(pieces) == 2 and pieces[0].lower() in PREFIXES else " ".join(pieces)
    key = fold(text)
    for other in patient.mentions:
        if " " in other.text and other.kind in SPACED_KINDS and fold(other.text).replace(" ", "") == key:
            return other.text.lower() if text.islower() else other.text.upper() if text.isupper() else other.text
    ending = _type_at_end(patient.language).search(text, 3)
    return f"{text[: ending.start()]} {ending[0]}" if ending else None


@cache
def _type_at_end(language: str) -> re.Pattern[str]:
    types = [word for word in words(language, "organisations.types", "streets.types") if len(word) > 5]
    return re.compile(f"(?:{any_of(types)})$", re.IGNORECASE)
