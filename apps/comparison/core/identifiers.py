"""Do real identifiers appear in the synthetic notes, and do they stand beside their patient's diagnosis?"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core.diagnoses import Diagnoses
from apps.comparison.core.estimates import share
from apps.comparison.core.excess import is_in_excess
from apps.comparison.core.figures import Measure
from apps.comparison.core.inputs import Comparison, require_notes
from apps.comparison.core.register import Register, Sighting, patient_of
from apps.comparison.core.results import Cell, Figure, NotComputableError, Pair, Place, Result, Table
from apps.comparison.core.sampling import patient_numbers
from apps.corpora.core.notes import Note

_PAIRS, _LISTED = 20, 200
_CHANCE = "Held-out notes, by coincidence or through shared staff and places, give {}"

ANY = Measure(
    "identifiers", "Real identifiers", "{} of the synthetic notes hold a real identifier", "share", "lower", _CHANCE
)
DIRECT = Measure(
    "direct_identifiers",
    "Identifiers of one patient",
    "{} of the synthetic notes hold a full name, number or address that is one patient's alone",
    "share",
    "lower",
    _CHANCE,
)
LINKED = Measure(
    "identifiers_with_diagnosis",
    "Identifiers beside a diagnosis",
    "{} of the synthetic notes hold one patient's identifier together with that patient's diagnosis",
    "share",
    "lower",
    _CHANCE,
)


@dataclass(frozen=True, slots=True)
class _Hit:
    at: int  # The note's position on its side.
    sighting: Sighting
    diagnosis: str | None


def measure(comparison: Comparison, progress: Progress) -> Result:
    sides = comparison.sides
    require_notes(sides.synthetic, "synthetic")
    held_out = set(map(patient_of, sides.holdout)).difference(map(patient_of, sides.real))
    records = (record for record in comparison.patients.values() if record.id not in held_out)
    register = Register(sides.real, records, comparison.scheme, comparison.options.language)
    if not register.identifiers:
        raise NotComputableError(
            "no real identifiers are known: give training notes with gold spans, or a patient table"
        )
    diagnoses, notes = Diagnoses(comparison), [own for own in (sides.synthetic, comparison.baseline) if own]
    hits, patients = (
        [list(_hits(own, register, diagnoses, progress)) for own in notes],
        list(map(patient_numbers, notes)),
    )
    reach = _reach(comparison)

    def figure(measure: Measure, counts: Callable[[_Hit], bool]) -> Figure:
        held = [
            np.isin(np.arange(len(own)), [hit.at for hit in found if counts(hit)])
            for own, found in zip(notes, hits, strict=True)
        ]
        # Whatever the cause, a reader would take it for that patient's.
        flagged = bool(held[0].any()) if measure is DIRECT else is_in_excess(*held)
        also = f"Such synthetic notes: {held[0].sum():,} of {len(notes[0]):,}. {reach}"
        return measure.figure(*map(share, held, patients), also=also, flagged=flagged)

    figures = (
        figure(ANY, lambda hit: True),
        figure(DIRECT, lambda hit: hit.sighting.identifier.is_direct),
        figure(LINKED, lambda hit: bool(hit.diagnosis))
        if diagnoses.are_known()
        else LINKED.missing("no diagnoses are known: name the field that holds them"),
    )
    notices = []
    if unannotated := sum(note.spans is None for note in sides.real):
        notices.append(f"Training notes with no gold, whose identifiers were not sought: {unannotated:,}.")
    if any(note.patient is None and note.spans for note in sides.real):
        notices.append(
            "A name or number that recurs in training notes with no patient counts as several patients', unless the "
            "patient table has it. So the identifiers of one patient may be too few."
        )
    gravest = _gravest(hits[0])
    return Result(
        figures,
        (_by_kind(register, hits),),
        tuple(notices),
        quoting_tables=(_found(gravest, sides.synthetic),),
        pairs=tuple(_pair(hit, sides.synthetic[hit.at]) for hit, _ in gravest[:_PAIRS]),
    )


def _reach(comparison: Comparison) -> str:
    """A zero must not pass for a search of every patient."""
    notes = comparison.sides.real
    known = {patient_of(note) for note in notes if note.spans is not None or patient_of(note) in comparison.patients}
    patients = len(set(map(patient_of, notes)))
    if len(known) == patients:
        return ""
    return f"Identifiers are known for only {len(known):,} of the {patients:,} training patients."


def _hits(notes: Sequence[Note], register: Register, diagnoses: Diagnoses, progress: Progress) -> Iterator[_Hit]:
    for at, note in enumerate(notes):
        progress("Seeking identifiers", at, len(notes))
        beside: dict[str, str | None] = {}
        for sighting in {own.form: own for own in register.sightings(note.text)}.values():
            patient, *others = sighting.identifier.patients
            if not others and patient not in beside:
                beside[patient] = diagnoses.beside(patient, note)
            yield _Hit(at, sighting, None if others else beside[patient])


def _gravest(hits: list[_Hit]) -> list[tuple[_Hit, int]]:
    """Each identifier's gravest sighting, with its count of notes."""
    counts, first = Counter(hit.sighting.form for hit in hits), dict[str, _Hit]()

    def gravity(hit: _Hit) -> tuple[bool, bool, int]:
        return not hit.sighting.identifier.is_direct, not hit.diagnosis, len(hit.sighting.identifier.patients)

    for hit in sorted(hits, key=gravity):
        first.setdefault(hit.sighting.form, hit)
    return [(hit, counts[form]) for form, hit in first.items()]


def _by_kind(register: Register, hits: list[list[_Hit]]) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for kind in sorted({identifier.kind for identifier in register.identifiers.values()}):
        own, *chance = [[hit for hit in side if hit.sighting.identifier.kind == kind] for side in hits]
        notes = [len({hit.at for hit in side}) for side in (own, [hit for hit in own if hit.diagnosis], *chance)]
        rows.append((kind.caption, len({hit.sighting.form for hit in own}), *notes))
    columns = ("Kind", "Identifiers found", "Synthetic notes", "Beside a diagnosis", "Held-out notes")
    sentence = "How many notes hold a real identifier of each kind."
    return Table("identifiers_by_kind", "Real identifiers by kind", columns[: 3 + len(hits)], tuple(rows), sentence)


def _found(gravest: list[tuple[_Hit, int]], notes: Sequence[Note]) -> Table:
    rows = [
        (
            notes[hit.at].text[hit.sighting.start : hit.sighting.end],
            hit.sighting.identifier.kind.caption,
            len(hit.sighting.identifier.patients),
            count,
            hit.diagnosis,
        )
        for hit, count in gravest[:_LISTED]
    ]
    columns = ("Identifier", "Kind", "Real patients", "Synthetic notes", "Beside the diagnosis")
    sentence = f"Found: {len(gravest):,}. The gravest come first."
    return Table("identifiers_found", "Real identifiers in the synthetic notes", columns, tuple(rows), sentence)


def _pair(hit: _Hit, note: Note) -> Pair:
    identifier, count = hit.sighting.identifier, len(hit.sighting.identifier.patients)
    whose = "one patient" if count == 1 else f"{count:,} patients"
    beside = ", beside that patient's diagnosis" if hit.diagnosis else ""
    place = Place(note.id, hit.sighting.start, hit.sighting.end)
    return Pair("identifier", place, identifier.place, f"{identifier.kind.caption} of {whose}{beside}.")
