"""What an attack's figures mean, in a summary that pages, the API and the command line share."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from apps.attacks.core.parrot.attack import ATTACKERS
from apps.attacks.core.parrot.scoring import FINDS_MANY, TOO_PRECISE
from apps.base.templatetags.figures import counted, percent

Figures = Mapping[str, Any]

LOWER_BOUND = "Like every attack, this is a lower bound on the risk: another attacker may do better."
FEW_LEAKS, _LEVEL = 10, 0.05


class Verdict(StrEnum):
    """The values are stored."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNCLEAR = "unclear"

    @property
    def caption(self) -> str:
        return {"succeeded": "The attack works", "failed": "The attack fails", "unclear": "Not settled"}[self]


@dataclass(frozen=True, slots=True)
class Summary:
    """It holds no word of a note and no patient. `numbers` are the few that the sentence rests on."""

    verdict: Verdict
    sentence: str
    numbers: dict[str, Any]


def ranged(rate: Figures, places: int = 1) -> str:
    interval = f" ({percent(rate['low'], places)} to {percent(rate['high'], places)})" if rate["high"] else ""
    return percent(rate["value"], places) + interval


def parrot_summary(figures: Figures) -> Summary:
    name = figures["strongest"]
    best = figures["attackers"][name]
    numbers = {"attacker": name} | {key: value for key, value in best.items() if key != "by_kind"}
    if not best["leaks"]:
        sentence = (
            f"None of the {best['instances']:,} identifiers in these notes leaked, so there was nothing to expose. "
            "That does not show how well a leak in other notes would hide."
        )
        return Summary(Verdict.UNCLEAR, sentence, numbers)
    if not best["leaks_exposed"]:
        did = f"No attacker exposed any of the {counted(best['leaks'], 'leak')}."
    else:
        did = (
            f"The strongest attacker, the {ATTACKERS[name][0].lower()}, exposed {best['leaks_exposed']:,} of "
            f"{counted(best['leaks'], 'leak')} and accused {counted(best['surrogates_accused'], 'surrogate')}, so "
            f"{ranged(best['precision'])} of what it accused was real, against {percent(best['chance']['value'])} "
            "by chance."
        )
    if (best["recall"]["value"] or 0) >= FINDS_MANY and best["precision"]["value"] > TOO_PRECISE:
        verdict, meaning = Verdict.SUCCEEDED, "The leaks do not hide: lower the leak budget, or fix them."
    elif best["leaks"] < FEW_LEAKS:
        verdict, meaning = Verdict.UNCLEAR, "So few leaks say little about how well others would hide."
    elif _might_work(figures):
        verdict = Verdict.UNCLEAR
        meaning = f"A luckier or a choosier attacker might find a fifth of the leaks at over {TOO_PRECISE:.0%}."
    else:
        verdict = Verdict.FAILED
        meaning = f"None of the four that finds a fifth of the leaks is right more than {TOO_PRECISE:.0%} of the time."
    return Summary(verdict, f"{did} {meaning}", numbers | {"best_cut": figures["best_cut"]})


def _might_work(figures: Figures) -> bool:
    """An attack is said to fail only if neither its interval nor the parrot's best cut passes the limit."""
    best, cut = figures["attackers"][figures["strongest"]], figures["best_cut"]
    lucky = (best["recall"]["value"] or 0) >= FINDS_MANY and (best["precision"]["high"] or 0) > TOO_PRECISE
    return bool(lucky or (cut and cut["precision"] > TOO_PRECISE))


def parrot_cautions(figures: Figures) -> list[str]:
    best, cut = figures["attackers"][figures["strongest"]], figures["best_cut"]
    if not cut or cut["precision"] <= max(TOO_PRECISE, best["precision"]["value"] or 0):
        return []
    return [
        f"A parrot that accused only its surest misses could do better: at the best place to stop, which is chosen "
        f"here with the answers in hand, it exposes {counted(cut['leaks_exposed'], 'leak')} and accuses "
        f"{counted(cut['surrogates_accused'], 'surrogate')} ({percent(cut['precision'])} real)."
    ]


def linkage_summary(figures: Figures) -> Summary:
    aucs = {one["name"]: one["by_source"]["release"]["auc"] for one in figures["attributes"]}
    told = [name for name, auc in aucs.items() if (auc["low"] or 0) > 0.5]
    inferred = (
        f"The text tells something of {', '.join(told)}."
        if told
        else "No attribute was inferred clearly better than by guessing."
    )
    numbers = {"auc": aucs, "people": figures["population"]["people"], "uniqueness": figures["uniqueness"]}
    if not (linkage := figures["linkage"]):
        sentence = f"Too few of the patients are in the population to link any. {inferred}"
        return Summary(Verdict.UNCLEAR, sentence, numbers)
    chance, baseline = linkage["chance"]["value"], linkage["baseline"]["value"]
    odds = f", or 1 in {round(1 / chance):,}" if 0 < chance < 0.5 else ""
    did = (
        f"Among {counted(numbers['people'], 'person,people')}, an attacker who reads one released note names its "
        f"patient with a chance of {ranged(linkage['chance'], 3)}{odds}. Without reading it, the chance is "
        f"{percent(baseline, 3)}."
    )
    if chance <= baseline:
        verdict, meaning = Verdict.FAILED, "Reading did not help."
    elif linkage["p"] is not None and linkage["p"] < _LEVEL:
        verdict, meaning = Verdict.SUCCEEDED, "The gain is more than luck would explain."
    else:
        verdict, meaning = Verdict.UNCLEAR, "The gain could be luck."
    numbers |= {key: linkage[key] for key in ("chance", "baseline", "p")}
    return Summary(verdict, f"{did} {meaning} {inferred}", numbers)


def linkage_cautions(figures: Figures) -> list[str]:
    """What was missing or rare, and what was done about it."""
    population, found = figures["population"], []
    for one in figures["attributes"]:
        said = {
            f"no value for {counted(one['notes_missing'], 'note')}, left out of its training and scoring": (
                "notes_missing"
            ),
            f"no value for {counted(one['people_missing'], 'person,people')} of the population, whom it never rules "
            "out": "people_missing",
            f"{counted(one['classes_seen_once'], 'value')} seen in one patient only, which cannot be learnt from "
            "others and counts as guessed wrong": "classes_seen_once",
            f"{counted(one['classes_not_in_population'], 'value')} that nobody in the population has": (
                "classes_not_in_population"
            ),
            f"{counted(one['notes_disagreeing'], 'note')} with another value than the population gives its patient, "
            "where a right guess loses them": "notes_disagreeing",
            "it leaves with the notes as metadata, so the attacker reads it there": "is_disclosed",
        }
        if parts := [part for part, key in said.items() if one[key]]:
            found.append(f"{one['name']}: {'; '.join(parts)}.")
    if absent := population["absent_patients"]:
        found.append(
            f"Patients who are not in the population: {absent:,} of {figures['patients']:,}. Nobody could name them "
            "from it, so the linkage figures are for the others. The inference figures are for all."
        )
    if repeated := population["repeated_rows"]:
        found.append(f"Rows of the population that repeat an id, of which the first counts: {repeated:,}.")
    if 0 < (without := figures["notes_without_diagnoses"]) < figures["notes"]:
        found.append(f"Notes with no diagnoses, for which that attacker can only guess: {without:,}.")
    return found
