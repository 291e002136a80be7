"""The attacks' figures as CSV."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from django.http import FileResponse, Http404

from apps.attacks.access import accusations_for, at_risk_in, record_accusations
from apps.attacks.models import Attack
from apps.base.models import in_batches
from apps.exports.services import Content, Export, send
from apps.formats.core.tables.writing import write_csv
from apps.projects.access import Access

Rows = Iterable[Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Table:
    """A row's keys are the columns. A rate takes three: NAME, NAME_low and NAME_high."""

    title: str
    rows: Callable[[Access, Attack], Rows]
    content: Content = Content.FIGURES


def _scores(access: Access, attack: Attack) -> Rows:
    for name, own in attack.figures["attackers"].items():
        overall = {key: value for key, value in own.items() if key != "by_kind"}
        for kind, score in {"all": overall, **own["by_kind"]}.items():
            yield {"attacker": name, "kind": kind, **_ordered(score, "instances leaks leaks_exposed")}


def _accused(access: Access, attack: Attack) -> Rows:
    for batch in in_batches(accusations_for(access, attack)):
        record_accusations(access, attack, batch)
        for one in batch:
            own = {name: getattr(one, name) for name in ("start", "end", "kind", "is_leak", "before", "text", "after")}
            yield {"attacker": one.attacker, "released_note": one.note.external_id, **own}


def _inference(access: Access, attack: Attack) -> Rows:
    for one in attack.figures["attributes"]:
        others = [{"share": 1.0, "source": name, **own} for name, own in one["by_source"].items() if name != "release"]
        for row in [{"source": "release", **own} for own in one["by_size"]] + others:
            yield {"attribute": one["name"], **_ordered(row, "source share notes")}


def _combinations(access: Access, attack: Attack) -> Rows:
    names = [f"k_{one['name']}" for one in attack.figures["attributes"]]
    for row in attack.figures["linkage"]["combinations"]:
        ks = {name: k or "any" for name, k in zip(names, row["k"], strict=True)}
        yield ks | {name: value for name, value in _ordered(row, "hit_rate group_size chance").items() if name != "k"}


def _words(access: Access, attack: Attack) -> Rows:
    for one in attack.figures["attributes"]:
        for own in one["words"]:
            yield from ({"attribute": one["name"], "value": own["value"], **_ordered(w, "word")} for w in own["words"])


def _at_risk(access: Access, attack: Attack) -> Rows:
    for one in at_risk_in(attack):
        own = {name: getattr(one, name) for name in ("group_size", "chance", "alike")}
        yield {"patient": one.patient, "released_note": one.note.external_id, **own}


def _ordered(row: Mapping[str, Any], first: str) -> dict[str, Any]:
    """A database need not keep the order of a JSON object's keys."""
    return {name: row[name] for name in (*first.split(), *sorted(row))}


def _linkage(part: str, first: str) -> Callable[[Access, Attack], Rows]:
    return lambda access, attack: (_ordered(row, first) for row in attack.figures["linkage"][part])


_OF_PARROT = {
    "scores": Table("Scores", _scores),
    "curve": Table("The parrot's curve", lambda _, one: (_ordered(cut, "") for cut in one.figures["curve"])),
    "accused": Table("Accused spans", _accused, Content.ANSWER_KEY),
}
_OF_INFERENCE = {
    "inference": Table("Accuracy and AUC", _inference),
    "words": Table("Telling words", _words, Content.ORIGINALS),
}
_OF_LINKAGE = {
    "combinations": Table("Every combination of k", _combinations),
    "by-size": Table("Chance by training size", _linkage("by_size", "share notes")),
    "growth": Table("Chance by population", _linkage("growth", "people projected")),
    "at-risk": Table("Patients most at risk", _at_risk, Content.CROSSWALK),
}
TABLES = _OF_PARROT | _OF_INFERENCE | _OF_LINKAGE


def tables_of(attack: Attack) -> list[dict[str, Any]]:
    """What there is to download."""
    if attack.method == Attack.Method.PARROT:
        own = _OF_PARROT
    else:
        own = _OF_INFERENCE | (_OF_LINKAGE if attack.figures["linkage"] else {})
    return [
        {"name": name, "title": one.title, "content": one.content, "confidential": one.content != Content.FIGURES}
        for name, one in own.items()
    ]


def send_table(access: Access, attack: Attack, name: str) -> FileResponse:
    if name not in [table["name"] for table in tables_of(attack)]:
        raise Http404
    table = TABLES[name]
    mark = "" if table.content == Content.FIGURES else "confidential "
    title = f"{mark}{attack.release.name[:40]} {attack.method} {name}"
    rows = (dict(_cells(row)) for row in table.rows(access, attack))
    return send(Export(access, table.content, attack), name=title, suffix=".csv", write=lambda path: _write(path, rows))


def _cells(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from ((name, value["value"]), (f"{name}_low", value["low"]), (f"{name}_high", value["high"]))
        else:
            yield name, value


def _write(path: Path, rows: Iterator[Mapping[str, Any]]) -> None:
    first = list(islice(rows, 1))
    write_csv(path, first[0] if first else (), (row.values() for row in chain(first, rows)))
