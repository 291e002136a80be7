"""All that is known of one release or synthetic corpus, measure by measure, and how far each can be trusted."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from apps.base.core.errors import ClinSynthError

VERSION = 1

RELEASED, SYNTHETIC = "released", "synthetic"


class State(StrEnum):
    """Only `MEASURED` evidence can meet a threshold. The values are stored."""

    MEASURED = "measured"
    MISSING = "missing"
    RUNNING = "running"
    STALE = "stale"
    BIASED = "biased"
    OTHER_DATA = "other-data"
    NOT_APPLICABLE = "not-applicable"

    @property
    def caption(self) -> str:
        return {"other-data": "From other data", "running": "Under way"}.get(self, self.replace("-", " ").capitalize())


class Unit(StrEnum):
    SHARE = "share"
    EPSILON = "epsilon"
    SCORE = "score"


@dataclass(frozen=True, slots=True)
class Measure:
    """`figure` names the number that a threshold is held against, and `question` is what it answers."""

    key: str
    title: str
    origin: str
    question: str
    figure: str
    unit: Unit = Unit.SHARE
    higher_is_better: bool = False


MEASURES = {
    one.key: one
    for one in (
        Measure(
            "patients_with_leak",
            "Patients with a leak",
            RELEASED,
            "How many patients still have a real identifier in their notes?",
            "share of patients with a leak",
        ),
        Measure("leak_rate", "Leak rate", RELEASED, "How many identifiers were missed?", "share of identifiers leaked"),
        Measure(
            "readers",
            "What readers found",
            RELEASED,
            "Can people tell the leaks from the surrogates?",
            "share of one kind's leaks found by a reader who was right at least half of the time",
        ),
        Measure(
            "parrot",
            "What a machine found",
            RELEASED,
            "Can a program tell the leaks from the surrogates?",
            "share of the strongest attacker's accusations that were real",
        ),
        Measure(
            "linkage",
            "Chance of linkage",
            RELEASED,
            "Can a patient be named from what a note says about them?",
            "chance of naming a note's patient",
        ),
        Measure(
            "epsilon",
            "Privacy guarantee (ε)",
            SYNTHETIC,
            "How much can any one patient have shaped these notes?",
            "ε for one patient",
            Unit.EPSILON,
        ),
        Measure(
            "budget",
            "Budget left",
            SYNTHETIC,
            "How much of the privacy budget do these patients have left?",
            "ε left for the patient who has spent most",
            Unit.EPSILON,
            higher_is_better=True,
        ),
        Measure(
            "canaries",
            "Canaries",
            SYNTHETIC,
            "Do secrets planted in the training notes come back out?",
            "share of planted secrets that came back",
        ),
        Measure(
            "audit",
            "Audit of ε",
            SYNTHETIC,
            "Does the generator keep the guarantee that it states?",
            "ε that the audit proved to be spent",
            Unit.EPSILON,
        ),
        Measure(
            "copying",
            "Copying",
            SYNTHETIC,
            "Do the synthetic notes repeat passages of real ones?",
            "share of synthetic notes that copy a passage",
        ),
        Measure(
            "membership",
            "Membership inference",
            SYNTHETIC,
            "Can one tell whose notes the generator learnt from?",
            "attacker's AUC, where 0.5 is guessing",
            Unit.SCORE,
        ),
        Measure(
            "utility",
            "Utility",
            SYNTHETIC,
            "Are the synthetic notes good for anything?",
            "accuracy on real notes of a classifier trained on these",
            higher_is_better=True,
        ),
    )
}


def measures_for(origin: str) -> list[Measure]:
    return [one for one in MEASURES.values() if one.origin == origin]


@dataclass(frozen=True, slots=True)
class Link:
    """An action that `posts` starts at once. Only someone in its `role` can take it."""

    label: str
    url: str
    posts: bool = False
    role: str = "manager"


@dataclass(frozen=True, slots=True)
class Part:
    """One row of an item's breakdown, such as one kind of identifier: `events` of `trials`."""

    title: str
    value: float | None
    upper: float | None = None
    events: int | None = None
    trials: int | None = None


@dataclass(frozen=True, slots=True)
class Item:
    """One measure's evidence. It holds no word of a note and no patient.

    `lower` and `upper` are 95% bounds. A figure may be present in any state, and is trusted only in `MEASURED`.
    `adverse` says that the evidence itself found harm, whatever the threshold: an attack worked, or there is no
    guarantee. `unsettled` says that it could not rule such harm out. `link` opens the evidence, `action` gets better
    evidence, and `others` are results that were weighed too.
    """

    key: str
    title: str
    state: State
    value: float | None = None
    upper: float | None = None
    sentence: str = ""
    cautions: tuple[str, ...] = ()
    link: str = ""
    lower: float | None = None
    adverse: bool = False
    action: Link | None = None
    basis: str = ""
    parts: tuple[Part, ...] = ()
    others: tuple[Link, ...] = ()
    unsettled: bool = False

    @classmethod
    def of(cls, key: str, state: State, **fields: Any) -> "Item":
        return cls(key, MEASURES[key].title, state, **fields)

    @property
    def measure(self) -> Measure:
        return MEASURES[self.key]

    @property
    def figure(self) -> float | None:
        """What a threshold is held against: the bound on the worse side, where there is one."""
        bound = self.lower if self.measure.higher_is_better else self.upper
        return self.value if bound is None else bound

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Item":
        nested = {
            "state": State(data["state"]),
            "cautions": tuple(data["cautions"]),
            "action": Link(**data["action"]) if data["action"] else None,
            "parts": tuple(Part(**one) for one in data["parts"]),
            "others": tuple(Link(**one) for one in data["others"]),
        }
        return cls(**{**data, **nested})


@dataclass(frozen=True, slots=True)
class Dossier:
    """An item for each measure that applies to a corpus of this `origin`. `warnings` are about the whole of it."""

    origin: str
    items: tuple[Item, ...]
    warnings: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __getitem__(self, key: str) -> Item:
        """A measure for the other kind of corpus is not applicable. One that should be here and is not is missing."""
        absent = State.MISSING if MEASURES[key].origin == self.origin else State.NOT_APPLICABLE
        return next((one for one in self.items if one.key == key), None) or Item.of(key, absent)

    def with_item(self, item: Item) -> "Dossier":
        return replace(self, items=tuple(item if one.key == item.key else one for one in self.items))

    def with_warning(self, warning: str) -> "Dossier":
        return replace(self, warnings=(*self.warnings, warning))

    def exposed(self, why: str, link: str = "") -> "Dossier":
        """Count every leak as found, whatever readers and machines did: someone can see which words are real."""
        sentence = f"{why} So every leak counts as exposed, however well it hid from an attack."
        dossier = self.with_warning(sentence)
        for item in (self["readers"], self["parrot"]):
            earlier = (Link(item.sentence, item.link),) if item.link else ()
            found = Item.of(item.key, State.MEASURED, value=1.0, upper=1.0, sentence=sentence, link=link, adverse=True)
            dossier = dossier.with_item(replace(found, others=earlier + item.others))
        return dossier

    def as_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = json.loads(json.dumps({"version": VERSION, **asdict(self)}, allow_nan=False))
        return plain

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Dossier":
        if data.get("version") != VERSION:
            raise ClinSynthError("This evidence was stored by a newer ClinSynth. Upgrade to read it.")
        return cls(data["origin"], tuple(map(Item.from_dict, data["items"])), tuple(data["warnings"]))

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.as_dict(), sort_keys=True).encode()).hexdigest()
