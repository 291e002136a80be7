"""Marks one patient's released notes for one recipient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apps.corpora.core.people import PatientRecord
from apps.disclosures.core.fingerprints import FINGERPRINT_SCHEME
from apps.disclosures.core.fingerprints.reading import Pair, Reading
from apps.disclosures.core.fingerprints.sites import Piece
from apps.disclosures.core.fingerprints.tenth import Tenth
from apps.disclosures.core.fingerprints.variants import Variant, Variants
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.spelling import spliced


class Mark(NamedTuple):
    """What a copy has in the place of a stretch of the released note.

    `code` is shared by the marks that show one variant of one piece. A mark whose `chance` is 1 proves nothing.
    """

    start: int
    end: int
    text: str
    code: str
    chance: float


@dataclass(frozen=True, slots=True)
class Marked:
    """The marks of each note, and what must be remembered for later deliveries."""

    marks: list[list[Mark]]
    tenth: Tenth
    variants: Mapping[Piece, Variant]


def mark_patient(
    notes: Sequence[Pair],
    *,
    key: Key,
    patient: str,
    recipient: str,
    language: str,
    policy: Policy,
    known: PatientRecord | None = None,
    tenth: Tenth | None = None,
    variants: Mapping[Piece, Variant] | None = None,
) -> Marked:
    """`tenth` is what any earlier copy decided for this patient, and `variants` what this recipient already has."""
    tenth = tenth or Tenth()
    reading = Reading(notes, language=language, policy=policy, known=known, earlier=tenth.seen, marked=tenth.marked)
    tenth = tenth.extended(reading, key, patient)
    secret = key.derive("fingerprint variants", str(FINGERPRINT_SCHEME), patient, recipient)
    drawn = Variants(reading, tenth, variants or {}, secret).drawn
    codes = {piece: key.derive("mark", patient, str(piece), one.text)[:8].hex() for piece, one in drawn.items()}
    marks: list[list[Mark]] = [[] for _ in notes]
    for surrogate in reading.surrogates:
        for site in sorted((site for site in surrogate.sites if site.piece in drawn), key=lambda site: site.start):
            variant, start = drawn[site.piece], surrogate.start
            if (text := site.write(variant.text)) != surrogate.text[site.start : site.end]:
                chance = variant.chance if site.whole else 1.0
                marks[surrogate.note].append(
                    Mark(start + site.start, start + site.end, text, codes[site.piece], chance)
                )
    reading.patient.close()
    return Marked(marks, tenth, drawn)


def with_marks(text: str, marks: Sequence[Mark]) -> str:
    return spliced(text, [(mark.start, mark.end, mark.text) for mark in marks])
