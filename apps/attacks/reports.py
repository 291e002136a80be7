"""The attacks' figures as text for a terminal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from apps.attacks.core.linkage.inference import Source
from apps.attacks.core.parrot.attack import ATTACKERS
from apps.attacks.verdicts import Figures, ranged
from apps.base.templatetags.figures import percent, ratio
from apps.corpora.core.kinds import Kind

_SCORES = ("Leaks exposed", "Surrogates accused", "Recall", "Precision", "Chance")


def parrot_report(figures: Figures) -> Iterator[str]:
    attackers, strongest = figures["attackers"], figures["strongest"]
    yield _table(["Attacker", *_SCORES], ([ATTACKERS[name][0], *_scores(own)] for name, own in attackers.items()))
    kinds = attackers[strongest]["by_kind"].items()
    yield _table(
        [f"{ATTACKERS[strongest][0]}, by kind", *_SCORES], ([Kind(k).caption, *_scores(own)] for k, own in kinds)
    )


def linkage_report(figures: Figures) -> Iterator[str]:
    attributes, linkage = figures["attributes"], figures["linkage"]
    rows = (
        [f"{one['name']}, from {Source(source).caption.lower()}", *_skill(own)]
        for one in attributes
        for source, own in one["by_source"].items()
    )
    yield _table(["Attribute", "AUC", "Accuracy", "Majority", "Uniform"], rows)
    by_size = [
        [f"{size['notes']:,}", *(ratio(one["by_size"][at]["auc"]["value"]) for one in attributes)]
        + ([ranged(linkage["by_size"][at]["chance"], 3)] if linkage else [])
        for at, size in enumerate(figures["sizes"])
    ]
    heads = ["Training notes", *(f"AUC {one['name']}" for one in attributes), *["Chance of naming"] * bool(linkage)]
    yield _table(heads, by_size)
    if linkage:
        growth = (
            [f"{one['people']:,}{' (projected)' * one['projected']}", percent(one["chance"], 4), percent(one["unique"])]
            for one in linkage["growth"]
        )
        yield _table(["Population", "Chance of naming", "Patients unique"], growth)
        yield "Chosen k: " + "; and ".join(combination(figures, one) for one in linkage["chosen"]) + "."
    if unique := figures["uniqueness"]:
        yield f"Unique on these attributes: {unique['unique']:,} of {unique['patients']:,} patients."


def combination(figures: Figures, ks: Sequence[int | None]) -> str:
    return ", ".join(f"{one['name']} {k or 'any'}" for one, k in zip(figures["attributes"], ks, strict=True))


def printable(text: str) -> str:
    """A note may hold escape codes, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def _scores(own: Figures) -> list[str]:
    counts = [f"{own['leaks_exposed']:,} of {own['leaks']:,}", f"{own['surrogates_accused']:,}"]
    return counts + [ranged(own[name]) for name in ("recall", "precision", "chance")]


def _skill(own: Figures) -> list[str]:
    auc = own["auc"]
    interval = f" ({ratio(auc['low'])} to {ratio(auc['high'])})" if auc["high"] else ""
    guesses = [percent(own[name]) for name in ("majority_accuracy", "uniform_accuracy")]
    return [ratio(auc["value"]) + interval, ranged(own["accuracy"]), *guesses]


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[printable(cell) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in lines)


def listed(shown: Mapping[str, Sequence[Mapping[str, Any]]]) -> Iterable[str]:
    for rows in filter(None, shown.values()):
        yield "\n".join(printable("  ".join(f"{key}={value}" for key, value in row.items())) for row in rows)
