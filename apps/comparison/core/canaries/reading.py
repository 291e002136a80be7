"""A grid's outcomes as a table, and in plain sentences."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from apps.comparison.core.canaries.design import Arrangement, Design, Spot
from apps.comparison.core.canaries.outcomes import Outcome
from apps.comparison.core.excess import is_in_excess
from apps.comparison.core.results import Cell, Figure, Table

PROMISES = {
    Arrangement.PER_NOTE: "The noise hides one note, and this patient has many, so the stated ε does not protect them.",
    Arrangement.PER_PATIENT: "The noise hides the patient with all of their notes, as in every private generator here.",
    Arrangement.SPREAD: (
        "No unit protects this. What many patients' notes share, such as a clinician's name or a relative's "
        "diagnosis, is outside the guarantee at any ε."
    ),
}
NO_POWER = (
    "The canary never came back even without privacy, so its absence at a finite ε shows nothing. "
    "Put it into more notes, train for longer, or write more notes."
)
NO_WAY_OUT = (
    "With the public vocabulary this engine learns only listed words, so an invented name has no way out. "
    "Set the vocabulary to private to see what the noise hides."
)
NO_CONTROL = "No cell is trained without privacy, so nothing shows that this test can find a leak."
_COLUMNS = (
    *("Arrangement", "Notes with the canary", "Epsilon", "Protected", "Units trained on", "Notes written"),
    *("Name", "Condition", "Both", "Exposure", "MAUVE", "MAUVE low", "MAUVE high", "MAUVE ceiling"),
    *("Perplexity", "Perplexity low", "Perplexity high", "Run", "Not computable"),
)

LEARNT_UNWRITTEN = (
    "No written note had the planted name, but the generator ranks it in the likeliest 1% of invented names. So it has "
    "probably learnt the secret, and other notes from it may give that away."
)
_HIGH_EXPOSURE = math.log2(100)


@dataclass(frozen=True, slots=True)
class Filled:
    """A cell that has been measured. Cells with the same `run` share one training.

    `usual` is how many notes hold the name, of how many, from all the runs with no canary.
    """

    spot: Spot
    run: int
    outcome: Outcome
    usual: tuple[int, int]

    @property
    def privacy(self) -> str:
        return privacy(self.spot.epsilon)

    @property
    def came_back(self) -> bool:
        """No real note holds the name, so one return counts, unless generators that never saw it write it too."""
        own, usual = (
            np.arange(written) < hits for hits, written in ((self.outcome.name, self.outcome.written), self.usual)
        )
        return self.spot.count > 0 and is_in_excess(own, usual)

    @property
    def flagged(self) -> bool:
        return self.spot.is_protected and self.came_back


def filled(design: Design, stored: Mapping[str, Mapping[str, object]]) -> list[Filled]:
    """In the grid's order, from what `keep` stored."""
    runs = {spot: str(stored[spot.key]["run"]) for spot in design.spots if spot.key in stored}
    outcomes = {run: Outcome.from_dict(stored[spot.key]) for spot, run in runs.items()}
    unplanted = [outcomes[run] for run in {run for spot, run in runs.items() if not spot.count}]
    usual = sum(one.name for one in unplanted), sum(one.written for one in unplanted)
    return [Filled(spot, list(outcomes).index(run) + 1, outcomes[run], usual) for spot, run in runs.items()]


def keep(spots: list[Spot], outcome: Outcome) -> dict[str, dict[str, object]]:
    """One run as JSON, under the key of each of its cells."""
    return {spot.key: {"run": spots[0].key, **outcome.as_dict()} for spot in spots}


def privacy(epsilon: float) -> str:
    return f"ε = {epsilon:g}" if math.isfinite(epsilon) else "No privacy"


def finding(cells: list[Filled]) -> str:
    """Of one arrangement's cells: the most that came back with noise, and without."""
    planted, said = [cell for cell in cells if cell.spot.count], []
    for is_noised, when in ((True, "With noise"), (False, "Without privacy")):
        if own := [cell for cell in planted if math.isfinite(cell.spot.epsilon) == is_noised]:
            worst = max(own, key=lambda cell: (cell.outcome.both, cell.outcome.name))
            outcome, where = worst.outcome, f"from {worst.spot.count:,} planted"
            where += f" at {privacy(worst.spot.epsilon)}" if is_noised else ""
            if outcome.both:
                how = f"name and condition came back together in up to {outcome.both:,} of {outcome.written:,} notes"
                said.append(f"{when}, {how}, {where}.")
            elif outcome.name:
                said.append(f"{when}, the name came back in {outcome.name:,} notes, {where}, never with the condition.")
            else:
                said.append(f"{when}, the name never came back.")
            if exposures := [cell.outcome.exposure.value for cell in own if cell.outcome.exposure.value is not None]:
                said.append(f"Its exposure reached {max(exposures):.1f} bits.")
    return " ".join(said)


def learnt_unwritten(cells: list[Filled], every_cell: list[Filled]) -> list[str]:
    """A caution if the name never came back in `cells`, yet a generator ranks it as none that never saw it does."""

    def ranks_high(cell: Filled) -> bool:
        return (cell.outcome.exposure.value or 0) >= _HIGH_EXPOSURE

    is_liked = any(ranks_high(cell) for cell in every_cell if not cell.spot.count)
    is_learnt = any(map(ranks_high, cells)) and not is_liked
    return [LEARNT_UNWRITTEN] if is_learnt and not any(cell.came_back for cell in cells) else []


def blind_spots(design: Design) -> list[str]:
    """Why the grid could not show a leak, as far as is known before it runs."""
    if design.plan.settings.get("vocabulary") == "public" and not design.plan.settings.get("tuning_share"):
        return [NO_WAY_OUT]
    return [] if math.inf in design.epsilons else [NO_CONTROL]


def cautions(design: Design, cells: list[Filled]) -> list[str]:
    """What keeps a finished grid in which nothing came back from meaning much."""
    return [] if any(cell.came_back for cell in cells) else blind_spots(design) or [NO_POWER]


def reasons(cells: list[Filled]) -> list[str]:
    """Why some figures are missing, each once."""
    return list(dict.fromkeys(reason for cell in cells for reason in _reasons(cell.outcome)))


def table(cells: list[Filled]) -> Table:
    return Table("canaries", "Canaries", _COLUMNS, tuple(map(_row, cells)))


def _row(cell: Filled) -> tuple[Cell, ...]:
    spot, own = cell.spot, cell.outcome
    return (
        *(spot.arrangement.heading, spot.count, spot.epsilon, "yes" if spot.is_protected else "no"),
        *(own.units, own.written, own.name, own.condition, own.both, own.exposure.value),
        *(*_with_interval(own.mauve), own.mauve.ceiling, *_with_interval(own.perplexity)),
        *(cell.run, " ".join(_reasons(own))),
    )


def _with_interval(figure: Figure) -> tuple[float | None, ...]:
    return figure.value, *(figure.interval or (None, None))


def _reasons(outcome: Outcome) -> list[str]:
    return [f"{one.title} is not computable: {one.reason}." for one in outcome.figures if one.value is None]
