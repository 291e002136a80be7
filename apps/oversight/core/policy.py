"""What each tier of recipient may get, and whether the evidence meets that."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.oversight.core.dossier import MEASURES, Dossier, Item, Measure, State, Unit

VERSION = 1
LONGEST_TERM = 3650

INTERNAL, PARTNER, PUBLIC = "internal", "partner", "public"
TIERS = {INTERNAL: "Internal", PARTNER: "Partner under agreement", PUBLIC: "Public"}

# What can be asked for, by the values of `exports.Content`.
CONTENTS = {
    "release": "Releases",
    "synthetic": "Private synthetic notes",
    "study": "Studies shown to external readers",
    "model": "Models and site rules",
    "originals": "Originals, gold, and synthetic notes with no guarantee",
    "answer-key": "Answer keys",
    "crosswalk": "Crosswalks",
    "key": "The project's key",
}
FIT_FOR_THE_PUBLIC = frozenset({"release", "synthetic", "model"})


def written(measure: Measure, number: float) -> str:
    if measure.unit == Unit.SHARE:
        return f"{number * 100:.3g}%"
    return f"ε = {number:.3g}" if measure.unit == Unit.EPSILON else f"{number:.3g}"


@dataclass(frozen=True, slots=True)
class Rule:
    """Evidence that is not `required` is held to its limit when there is some. With no limit, it must find no harm."""

    required: bool
    limit: float | None = None

    def in_words(self, measure: Measure) -> str:
        need = "required" if self.required else "weighed if known"
        if self.limit is None:
            return need
        return f"{need}, {'at least' if measure.higher_is_better else 'at most'} {written(measure, self.limit)}"


@dataclass(frozen=True, slots=True)
class Tier:
    key: str
    term_days: int
    contents: frozenset[str]
    rules: Mapping[str, Rule]

    def __post_init__(self) -> None:
        if not 1 <= self.term_days <= LONGEST_TERM:
            raise ClinSynthError(f"A term of access lasts from 1 to {LONGEST_TERM:,} days.")
        if unknown := sorted({*(self.contents - CONTENTS.keys()), *(self.rules.keys() - MEASURES.keys())}):
            raise ClinSynthError(f"A policy knows nothing called {unknown[0]}.")
        if self.key == PUBLIC and (unfit := sorted(self.contents - FIT_FOR_THE_PUBLIC)):
            raise ClinSynthError(f"{CONTENTS[unfit[0]]} can identify patients, and can never be made public.")
        for key, rule in self.rules.items():
            measure = MEASURES[key]
            most = math.inf if measure.unit == Unit.EPSILON else 1
            if rule.limit is not None and not (math.isfinite(rule.limit) and 0 <= rule.limit <= most):
                span = "0 or more" if most > 1 else f"from 0 to {written(measure, 1)}"
                raise ClinSynthError(f"The limit for “{measure.title}” must be {span}.")

    @property
    def title(self) -> str:
        return TIERS[self.key]

    def as_dict(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "term_days": self.term_days,
            "contents": [one for one in CONTENTS if one in self.contents],
            "rules": {key: asdict(self.rules[key]) for key in MEASURES if key in self.rules},
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Tier":
        rules = {key: Rule(**rule) for key, rule in data["rules"].items()}
        return cls(data["key"], data["term_days"], frozenset(data["contents"]), rules)


STARTING_POINTS = (
    "These are ClinSynth's defaults. They are starting points, not law: HIPAA sets no number, and the limits are for "
    "your institution to choose."
)
DEFAULT_TIERS = {
    INTERNAL: Tier(
        INTERNAL,
        365,
        frozenset(CONTENTS),
        {
            "patients_with_leak": Rule(False, 0.5),
            "leak_rate": Rule(True, 0.05),
            "epsilon": Rule(False, 16),
            "copying": Rule(False, 0.05),
        },
    ),
    PARTNER: Tier(
        PARTNER,
        180,
        frozenset({"release", "synthetic", "study"}),
        {
            "patients_with_leak": Rule(True, 0.2),
            "leak_rate": Rule(True, 0.02),
            "readers": Rule(False),
            "parrot": Rule(True),
            "linkage": Rule(False, 0.05),
            "epsilon": Rule(True, 8),
            "canaries": Rule(False),
            "audit": Rule(False),
            "copying": Rule(True, 0.02),
            "membership": Rule(False),
        },
    ),
    PUBLIC: Tier(
        PUBLIC,
        30,
        frozenset({"release", "synthetic"}),
        {
            "patients_with_leak": Rule(True, 0.01),
            "leak_rate": Rule(True, 0.005),
            "readers": Rule(True),
            "parrot": Rule(True),
            "linkage": Rule(True, 0.01),
            "epsilon": Rule(True, 4),
            "canaries": Rule(True),
            "audit": Rule(False),
            "copying": Rule(True, 0.005),
            "membership": Rule(True, 0.6),
        },
    ),
}


def changes(old: Tier, new: Tier) -> list[str]:
    """What an edit did, in words."""
    found = []
    if old.term_days != new.term_days:
        found.append(f"Term of access: from {old.term_days:,} to {new.term_days:,} days.")
    for key, title in CONTENTS.items():
        if (key in old.contents) != (key in new.contents):
            found.append(f"{title}: {'now allowed' if key in new.contents else 'no longer allowed'}.")
    for key, measure in MEASURES.items():
        if (before := old.rules.get(key)) != (after := new.rules.get(key)):
            was, now = (rule.in_words(measure) if rule else "not weighed" for rule in (before, after))
            found.append(f"{measure.title}: was {was}; is now {now}.")
    return found


class Outcome(StrEnum):
    MET = "met"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Finding:
    """One point of the policy. One that `blocks` can be overridden only by a written exception."""

    key: str
    title: str
    outcome: Outcome
    blocks: bool
    sentence: str
    link: str = ""

    @property
    def question(self) -> str:
        return MEASURES[self.key].question if self.key in MEASURES else ""


@dataclass(frozen=True, slots=True)
class Verdict:
    """`cautions` are what no rule weighs, and an officer should know all the same."""

    tier: Tier
    findings: tuple[Finding, ...]
    cautions: tuple[str, ...] = ()

    @property
    def passes(self) -> bool:
        return not self.blocking

    @property
    def blocking(self) -> list[Finding]:
        return [one for one in self.findings if one.blocks]

    @property
    def met(self) -> list[Finding]:
        return [one for one in self.findings if one.outcome == Outcome.MET]

    @property
    def unknown(self) -> list[Finding]:
        """What is not known, and not required."""
        return [one for one in self.findings if one.outcome == Outcome.UNKNOWN and not one.blocks]

    def as_dict(self) -> dict[str, Any]:
        findings = [{**asdict(one), "outcome": one.outcome.value} for one in self.findings]
        return {"version": VERSION, "tier": self.tier.as_dict(), "findings": findings, "cautions": list(self.cautions)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Verdict":
        if data.get("version") != VERSION:
            raise ClinSynthError("This decision was stored by a newer ClinSynth. Upgrade to read it.")
        findings = tuple(Finding(**{**one, "outcome": Outcome(one["outcome"])}) for one in data["findings"])
        return cls(Tier.from_dict(data["tier"]), findings, tuple(data["cautions"]))


_NOT_KNOWN = {
    State.MISSING: "It has not been measured.",
    State.RUNNING: "It is still being measured.",
    State.STALE: "Its measurement is out of date, so it does not count.",
    State.BIASED: "Its measurement is biased, so it does not count.",
    State.OTHER_DATA: "It was measured on other data, so it does not count.",
    State.MEASURED: "Its measurement gave no figure.",
}


def judge(tier: Tier, dossier: Dossier) -> Verdict:
    items = [dossier[key] for key in MEASURES if dossier[key].state != State.NOT_APPLICABLE]
    findings = tuple(_finding(item, tier.rules[item.key]) for item in items if item.key in tier.rules)
    unweighed = (
        f"This tier does not weigh “{item.title}”, but the evidence found harm. {item.sentence}".strip()
        for item in items
        if item.adverse and item.key not in tier.rules
    )
    doubts = (caution for item in items if item.key in tier.rules for caution in item.cautions)
    return Verdict(tier, findings, tuple(dict.fromkeys([*dossier.warnings, *unweighed, *doubts])))


def _finding(item: Item, rule: Rule) -> Finding:
    """Doubtful evidence can fail a rule, but never meet one."""
    measure, figure, limit = item.measure, item.figure, rule.limit

    def found(outcome: Outcome, sentence: str) -> Finding:
        blocks = outcome == Outcome.FAILED or (outcome == Outcome.UNKNOWN and rule.required)
        return Finding(item.key, item.title, outcome, blocks, sentence, item.link)

    doubt = "" if item.state == State.MEASURED else f" The evidence is {item.state.caption.lower()}."
    if item.adverse:
        return found(Outcome.FAILED, (item.sentence or "The evidence found harm.") + doubt)
    # Written so that a figure that is not a number is never within a limit.
    within = figure is None or limit is None or (figure >= limit if measure.higher_is_better else figure <= limit)
    if figure is not None and not within:
        return found(Outcome.FAILED, _against(item, figure, limit) + doubt)
    if figure is None or item.state != State.MEASURED:
        why = (item.sentence if item.state == State.MISSING else "") or _NOT_KNOWN[item.state]
        return found(Outcome.UNKNOWN, why + " The policy requires it." * rule.required)
    if item.unsettled and limit is None:
        return found(Outcome.UNKNOWN, "It is not settled: a luckier or a choosier attacker might succeed.")
    return found(Outcome.MET, _against(item, figure, limit))


def _against(item: Item, figure: float, limit: float | None) -> str:
    measure, better = item.measure, item.measure.higher_is_better
    is_bound = (item.lower if better else item.upper) is not None
    verb = f"could be as {'low' if better else 'high'} as" if is_bound else "is"
    if is_bound and item.value is not None:
        verb = f"was measured at {written(measure, item.value).removeprefix('ε = ')}, and {verb}"
    said = f"The {measure.figure} {verb} {written(measure, figure).removeprefix('ε = ')}"
    if limit is None:
        return f"{said}. The policy sets no limit on it."
    return f"{said}; the policy {'asks for at least' if better else 'allows at most'} {written(measure, limit)}."
