"""Which of the compared corpora the figures speak for, and why not the others. The privacy officer decides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from apps.comparison.core.figures import clearly_differ, written
from apps.comparison.core.groups import GROUPS, QUICK_LEAKAGE
from apps.comparison.core.results import Estimate, Figure, Result

# The first of these figures that any contender has decides.
UTILITY = ("tstr", "mauve")
# Below this part of what real notes give, a corpus is not called useful.
_POOR = 0.5


class Standing(StrEnum):
    CLEAR = "clear"
    SEALED = "sealed"
    FLAGGED = "flagged"
    UNPROTECTED = "unprotected"
    RELEASE = "release"
    REAL = "real"
    STALE = "stale"
    UNMEASURED = "unmeasured"

    @property
    def caption(self) -> str:
        return _CAPTIONS[self]


_CAPTIONS = {
    Standing.CLEAR: "No sign of leakage",
    Standing.SEALED: "Sealed; no sign of leakage",
    Standing.FLAGGED: "Signs of leakage",
    Standing.UNPROTECTED: "No guarantee",
    Standing.RELEASE: "De-identified",
    Standing.REAL: "For reference",
    Standing.STALE: "Out of date",
    Standing.UNMEASURED: "Not measured",
}


@dataclass(frozen=True, slots=True)
class Contender:
    """`epsilon` is for each patient. `flags` are the titles of the flagged figures, but for those that are expected."""

    name: str
    results: Mapping[str, Result]
    epsilon: float | None = None
    flags: Sequence[str] = ()
    is_real: bool = False
    is_release: bool = False
    is_sealed: bool = False
    is_stale: bool = False
    is_readable: bool = True
    earlier_flags: Sequence[str] = ()

    def figure(self, name: str) -> Figure | None:
        found = (result.figure(name) for result in self.results.values())
        return next((figure for figure in found if figure and figure.value is not None), None)

    @property
    def whole_real_tstr(self) -> float | None:
        """What a classifier learns from real notes that are not cut to this corpus's lengths."""
        return figure.ceiling if (figure := self.figure("augmented")) else None

    @property
    def standing(self) -> Standing:
        """The gravest that applies. A flag stands even when it is out of date."""
        # Groups are stored one by one, and a corpus is not clear before the last has had its say.
        is_partly_checked = self.epsilon is not None and not self.results.keys() >= set(QUICK_LEAKAGE)
        applies = {
            Standing.FLAGGED: bool(self.flags),
            Standing.REAL: self.is_real,
            Standing.STALE: self.is_stale,
            Standing.UNMEASURED: self.figure("copied") is None or is_partly_checked,
            Standing.RELEASE: self.is_release,
            Standing.UNPROTECTED: self.epsilon is None,
            Standing.SEALED: self.is_sealed,
        }
        return next((standing for standing, does in applies.items() if does), Standing.CLEAR)


Measured = tuple[Contender, Figure]


@dataclass(frozen=True, slots=True)
class Choice:
    name: str | None
    headline: str
    reasons: tuple[str, ...]


def choose(contenders: Sequence[Contender]) -> Choice:
    """Among the private corpora with no flag, the one of smallest ε that is not clearly less useful than the best."""
    by_standing = {standing: [one for one in contenders if one.standing == standing] for standing in Standing}
    others = tuple(_others(by_standing))
    for standing in (Standing.CLEAR, Standing.SEALED):
        for name in UTILITY:
            if measured := [(one, figure) for one in by_standing[standing] if (figure := one.figure(name))]:
                chosen, headline, reasons = _among(measured, name)
                return Choice(chosen, headline, (*reasons, *others))
    if len(by_standing[Standing.UNMEASURED]) == len(contenders):
        return Choice(None, "There are no figures to choose by yet.", ())
    return Choice(None, "No corpus here has a privacy guarantee, current figures and no sign of leakage.", others)


def _among(measured: list[Measured], name: str) -> tuple[str | None, str, list[str]]:
    if not (useful := [pair for pair in measured if _is_useful(*pair)]):
        best, top = max(measured, key=_value)
        return None, f"No private corpus is half as useful as real notes. “{best.name}” comes nearest.", [top.sentence]
    (chosen, figure), (best, top) = _thriftiest(useful), max(useful, key=_value)
    reasons = [figure.sentence, *_doubts(chosen)]
    if name == "tstr" and chosen.whole_real_tstr:
        reasons[0] += f" Whole real notes give {written(chosen.whole_real_tstr, 'share')}."
    if chosen is not best:
        reasons.append(f"{_scores(best, top)}, and that lead may be chance.")
    if not chosen.is_readable:
        reasons.append("Its notes are lists of terms, which serve classifiers and not readers.")
        if readable := [pair for pair in useful if pair[0].is_readable]:
            reasons[-1] += f" For notes that can be read, {_scores(*_thriftiest(readable))}."
    elif (ac1 := chosen.figure("ac1")) and ac1.interval and ac1.interval[0] > 0.5:
        told = written(_estimate(ac1).value, "share")
        reasons.append(f"Its notes do not pass for real: a classifier tells {told} apart.")
    if name != "tstr":
        reasons.append("This goes by MAUVE alone, since no classifier was tested on a label.")
    if chosen.is_sealed:
        reasons.append("It is sealed, and can never leave. To share such notes, train with its settings and pay its ε.")
        return chosen.name, f"The settings of “{chosen.name}” give the most for their ε.", reasons
    return chosen.name, f"Of the private corpora, “{chosen.name}” gives the most for its ε.", reasons


def _doubts(contender: Contender) -> list[str]:
    """Why its lack of a flag says less than it seems to."""
    found = [
        f"It is not fully checked: “{GROUPS[group].title}” has no figure, since {reason}."
        for group in QUICK_LEAKAGE
        if (reason := contender.results[group].reason)
    ]
    if contender.earlier_flags:
        titles = "; ".join(contender.earlier_flags).lower()
        found.append(f"Before it was measured again, it was flagged for: {titles}. Find out why before you share it.")
    return found


def _thriftiest(measured: list[Measured]) -> Measured:
    top = _estimate(max(measured, key=_value)[1])
    near = [pair for pair in measured if not clearly_differ(_estimate(pair[1]), top)]
    return min(near, key=lambda pair: (pair[0].epsilon or 0, -_value(pair)))


def _is_useful(contender: Contender, figure: Figure) -> bool:
    """What a classifier would get by always guessing the commonest label is no use."""
    tables = contender.results["documents"].tables if figure.name == "tstr" else ()
    tested = [int(row[1] or 0) for table in tables if table.name == "by_label" for row in table.rows]
    guess = max(tested) / sum(tested) if tested else 0
    gain = _estimate(figure).value - guess
    # Not the figure's own ceiling, which notes of a few words would pull down with them.
    whole = contender.whole_real_tstr if figure.name == "tstr" else None
    # With no held-out notes MAUVE has no ceiling, and is held against its best.
    return gain > 0 and gain >= _POOR * ((whole or figure.ceiling or 1) - guess)


def _scores(contender: Contender, figure: Figure) -> str:
    return f"“{contender.name}” scores {written(_estimate(figure).value, figure.unit)} at ε = {contender.epsilon:g}"


def _value(pair: Measured) -> float:
    return _estimate(pair[1]).value


def _others(by_standing: Mapping[Standing, Sequence[Contender]]) -> list[str]:
    says = {
        Standing.FLAGGED: "Do not share before you have read the signs of leakage in {}.",
        Standing.RELEASE: "A release has no ε, and copies its source by design. Judge {} by what it leaks instead.",
        Standing.UNPROTECTED: "With no guarantee, guard {} like the original notes.",
        Standing.STALE: "Left out until measured again: {}.",
        Standing.UNMEASURED: "Left out, with figures on leakage missing: {}.",
    }
    names = {standing: [f"“{one.name}”" for one in by_standing[standing]] for standing in says}
    return [says[standing].format(", ".join(own)) for standing, own in names.items() if own]


def _estimate(figure: Figure) -> Estimate:
    assert figure.value is not None
    return Estimate(figure.value, figure.interval)
