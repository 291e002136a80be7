"""Releases MEDDOCAN from its gold spans, and measures what survives, how many dates are read, and the speed.

The peer is Faker, called for each span as most de-identification scripts call it.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from faker import Faker

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.core.schemes import BUILTIN, Scheme
from apps.demo.core.corpus import demo_notes
from apps.formats.core.reading import read_notes
from apps.releases.core.release import Released, release_patient
from apps.releases.core.scan import Scan, Sought, sought_staff
from apps.surrogates.core.keys import Key
from apps.surrogates.core.patient import Doubt
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.surrogates.core.spelling import fold

MEDDOCAN = BUILTIN["meddocan"]
GROUPS = {
    **dict.fromkeys(NAME_KINDS, "names"),
    Kind.STREET: "streets",
    Kind.IDENTIFIER: "numbers",
    Kind.PHONE: "numbers",
}
# Written apart from the product's own lists, so that a word wrongly taken for a common one there is counted here.
_COMMON = """
del las los dos van von der doctor dra calle avenida avda paseo plaza pza carretera ctra crta camino
ronda via carrer avinguda passeig placa rua rambla carrera cra piso planta puerta
portal bloque esc escalera bajo atico izq izda izquierda dcha derecha centro apartado correos edificio num numero ext
"""
COMMON_WORDS = frozenset(_COMMON.split())

# A span's kind, its text and what took its place.
Pair = tuple[Kind, str, str]


def release(notes: Iterable[Note], key: Key, scheme: Scheme, language: str) -> list[Released]:
    patients = defaultdict(list)
    for note in notes:
        patients[note.patient_key].append(note)
    settings = {"key": key, "scheme": scheme, "language": language, "policy": DEFAULT_POLICY}
    return [released for own in patients.values() for released in release_patient(own, **settings)]


def pairs(notes: Iterable[Note], results: Iterable[Released]) -> Iterator[Pair]:
    texts = {note.id: note.text for note in notes}
    for result in results:
        for each in result.replacements:
            original = texts[result.source_id][each.start : each.end]
            yield each.kind, original, result.note.text[each.released_start : each.released_end]


def faker_pairs(notes: Iterable[Note], faker: Faker) -> list[Pair]:
    makers: dict[Kind, Callable[[], str]] = {
        **dict.fromkeys(NAME_KINDS, faker.name),
        Kind.STREET: faker.street_address,
        Kind.PHONE: faker.phone_number,
        Kind.DATE: faker.date,
        Kind.LOCATION: faker.city,
        Kind.COUNTRY: faker.country,
        Kind.EMAIL: faker.email,
        Kind.ORGANISATION: faker.company,
        Kind.PROFESSION: faker.job,
    }
    kinds = dict(MEDDOCAN.kinds)
    spans = [(kinds[span.label], note.text[span.start : span.end]) for note in notes for span in note.spans or ()]
    return [
        (kind, text, makers[kind]() if kind in makers else faker.bothify(re.sub(r"\w", _faker_mark, text)))
        for kind, text in spans
        if not DEFAULT_POLICY.keeps(kind)
    ]


def _faker_mark(found: re.Match[str]) -> str:
    return "#" if found[0].isdecimal() else "?"


def survives(original: str, surrogate: str) -> bool:
    """Whether the surrogate holds the whole span, a word of three letters, or a group of three digits of it.

    A word of five letters or a group of four digits counts even inside a longer one.
    """

    def marks(text: str) -> set[str]:
        return set(re.findall(r"[^\W\d_ºª]{3,}|\d{3,}", fold(re.sub("[ºª]", " ", text)))) - COMMON_WORDS

    own, new = marks(original), marks(surrogate)
    inside = any(mark in other for mark in own for other in new if len(mark) >= (4 if mark.isdecimal() else 5))
    return fold(original) == fold(surrogate) or bool(own & new) or inside


def survivors(found: Iterable[Pair]) -> dict[str, str]:
    total, survived = Counter[str](), Counter[str]()
    for kind, original, surrogate in found:
        if kind in GROUPS:
            total[GROUPS[kind]] += 1
            survived[GROUPS[kind]] += survives(original, surrogate)
    return {group: f"{survived[group]} of {count}" for group, count in sorted(total.items())}


def stability(keys: Sequence[Key]) -> float:
    """The share of replacements in each demo patient's first note that stay the same when the others are added."""
    notes = demo_notes()
    first = list({note.patient: note for note in reversed(notes)}.values())
    same = total = 0
    for key in keys:
        later = {result.source_id: result for result in release(notes, key, BUILTIN["hipaa"], "en")}
        alone = pairs(first, release(first, key, BUILTIN["hipaa"], "en"))
        for one, other in zip(alone, pairs(first, [later[note.id] for note in first]), strict=True):
            same, total = same + (one == other), total + 1
    return same / total


def scan_seconds(notes: Sequence[Note], results: Sequence[Released], staff: Sought) -> float:
    """Each of MEDDOCAN's notes is its own patient."""
    started = time.process_time()
    for note, result in zip(notes, results, strict=True):
        replaced = [(note.text[each.start : each.end], each) for each in result.replacements]
        Scan(replaced, PatientRecord(""), staff, "es").hits(result, note.meta)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds meddocan/")
    parser.add_argument("--split", default="dev", choices=["train", "dev"])
    parser.add_argument("--keys", type=int, default=10, help="how many releases to make, each under another key")
    options = parser.parse_args()
    notes = list(read_notes(options.data / "meddocan" / options.split))
    keys = [Key(f"benchmark {number}".encode()) for number in range(options.keys)]

    # Only the first pass over the notes is timed, after one over other notes, so that no cache has seen them.
    others = list(read_notes(options.data / "meddocan" / ("train" if options.split == "dev" else "dev")))
    started = time.process_time()
    loading = release(others, Key(b"loading"), MEDDOCAN, "es")
    first_seconds = time.process_time() - started
    started = time.process_time()
    results = release(notes, keys[0], MEDDOCAN, "es")
    seconds = time.process_time() - started
    clinicians = {text for kind, text, _ in pairs(others, loading) if kind == Kind.CLINICIAN_NAME}
    nobody, roster = (sought_staff(map(StaffRecord, names), MEDDOCAN, DEFAULT_POLICY) for names in ((), clinicians))
    scan_seconds(others, loading, roster)
    scans = [scan_seconds(notes, results, staff) for staff in (nobody, roster)]
    results += [result for key in keys[1:] for result in release(notes, key, MEDDOCAN, "es")]

    faker = Faker("es_ES")
    faker.seed_instance(0)
    started = time.process_time()
    peer = [pair for _ in keys for pair in faker_pairs(notes, faker)]
    peer_seconds = time.process_time() - started

    dates = [each for result in results[: len(notes)] for each in result.replacements if each.kind == Kind.DATE]
    parsed = sum(each.doubt != Doubt.UNPARSED for each in dates)
    report = {
        "notes": len(notes),
        "spans": sum(len(note.spans or ()) for note in notes),
        "keys": len(keys),
        "clinsynth": {
            "survivors": survivors(pairs(notes, results)),
            "dates_parsed": f"{parsed} of {len(dates)} ({parsed / len(dates):.2%})",
            "notes_per_cpu_second": round(len(notes) / seconds),
            "notes_per_cpu_second_with_loading": round(len(others) / first_seconds),
            "notes_scanned_per_cpu_second": round(len(notes) / scans[0]),
            f"the_same_with_{len(clinicians)}_staff": round(len(notes) / scans[1]),
            "demo_replacements_unchanged_by_later_notes": round(stability(keys[:3]), 4),
        },
        "faker": {"survivors": survivors(peer), "notes_per_cpu_second": round(len(results) / peer_seconds)},
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
