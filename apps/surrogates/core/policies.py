"""Policies: what a release does with each kind of identifier."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from apps.base.core.documents import read_json
from apps.base.core.errors import InputError
from apps.corpora.core.kinds import Kind

POLICY_VERSION = 1
DATE_ORDERS = ("auto", "day-first", "month-first")
GENERALISABLE = frozenset({Kind.DATE, Kind.AGE, Kind.POSTAL_CODE})
MOST_AGE_JITTER = 5
_USUAL_AGE_JITTER = 2


class Repeats(NamedTuple):
    """A way to replace a name or number that a patient's notes give more than once."""

    title: str
    description: str
    cost: str


REPEATS = {
    "consistent": Repeats(
        "Consistent",
        "A person or number has one surrogate in all of a patient's notes.",
        "The notes read right, but a missed mention is the one name that differs from the rest, and stands out.",
    ),
    "random": Repeats(
        "Random",
        "Every mention of a person or number gets a new surrogate.",
        "Nobody can be followed through the notes, and a name that is missed twice is the only one that recurs.",
    ),
    "markov": Repeats(
        "Markov",
        "At each mention, the toss of a coin keeps the last surrogate or draws a new one.",
        "A missed name hides among others that come once or a few times, but one person reads as several.",
    ),
}


class Action(StrEnum):
    SURROGATE = "surrogate"
    PLACEHOLDER = "placeholder"
    MASK = "mask"
    GENERALISE = "generalise"
    KEEP = "keep"


@dataclass(frozen=True, slots=True)
class Policy:
    """An action for every kind.

    `fold_ages` turns ages over 89 into "90+" even where ages are kept. `random_ids` draws released ids at random
    instead of deriving them from the key. `repeats` is one of `REPEATS`. `age_jitter` is the most years by which an
    adult's age and birth date move together.
    """

    name: str
    title: str
    description: str
    actions: Mapping[Kind, Action]
    fold_ages: bool = True
    random_ids: bool = False
    date_order: str = "auto"
    repeats: str = "consistent"
    age_jitter: int = 0

    def __post_init__(self) -> None:
        if missing := [kind for kind in Kind if kind not in self.actions]:
            raise InputError(f"the policy has no action for {', '.join(missing)}")
        for kind, action in self.actions.items():
            if action == Action.GENERALISE and kind not in GENERALISABLE:
                raise InputError(f"{kind} cannot be generalised; only {', '.join(sorted(GENERALISABLE))} can")
        if self.date_order not in DATE_ORDERS:
            raise InputError(f'"date_order" must be one of {", ".join(DATE_ORDERS)}')
        if self.repeats not in REPEATS:
            raise InputError(f'"repeats" must be one of {", ".join(REPEATS)}')
        if not 0 <= self.age_jitter <= MOST_AGE_JITTER:
            raise InputError(f'"age_jitter" must be from 0 to {MOST_AGE_JITTER} years')
        if self.age_jitter and self.actions[Kind.AGE] in (Action.PLACEHOLDER, Action.MASK):
            raise InputError("ages that are hidden cannot be jittered; keep them, or set the jitter to 0")
        if self.jitter_years and self.actions[Kind.DATE] in (Action.KEEP, Action.GENERALISE):
            raise InputError(
                "a real year of birth would undo the jitter of ages; replace dates, or keep ages as they are"
            )

    @property
    def jitter_years(self) -> int:
        """`age_jitter`, or a usual one where the policy asks for surrogate ages and names none."""
        return self.age_jitter or (_USUAL_AGE_JITTER if self.actions[Kind.AGE] == Action.SURROGATE else 0)

    @property
    def replaced_kinds(self) -> list[Kind]:
        """The kinds that a leak budget must cover."""
        return [kind for kind in Kind if not self.keeps(kind)]

    @property
    def changes_every_age(self) -> bool:
        """Whether ages under 90 need tagging."""
        return self.actions[Kind.AGE] not in (Action.KEEP, Action.GENERALISE) or bool(self.age_jitter)

    @property
    def changes_bare_years(self) -> bool:
        """Whether a year that stands alone needs tagging."""
        return self.actions[Kind.DATE] not in (Action.KEEP, Action.GENERALISE)

    def keeps(self, kind: Kind) -> bool:
        """Whether this kind is left in the text on purpose.

        An age over 89, or a name inside a relative's span, is replaced even so: to judge one span, as a count of
        leaks must, ask `rewriting.kept_on_purpose`.
        """
        return self.actions[kind] == Action.KEEP and not (self.age_jitter and kind == Kind.AGE)

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": POLICY_VERSION,
            **{name: getattr(self, name) for name in _SETTINGS},
            "actions": {kind.value: self.actions[kind].value for kind in Kind},
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Policy":
        """The inverse of `as_dict`. What is left out comes from the preset that "base" names, or else from HIPS."""
        if fields.get("version", POLICY_VERSION) != POLICY_VERSION:
            raise InputError(
                f"this release reads policies of version {POLICY_VERSION} only; upgrade to use a newer one"
            )
        if unknown := sorted(fields.keys() - {"version", "base", "actions", *_SETTINGS}):
            raise InputError(f"a policy has no field {unknown[0]}; use base, actions, {', '.join(_SETTINGS)}")
        base = _preset(str(fields.get("base", DEFAULT_POLICY.name)))
        if base is None:
            raise InputError(f'"base" must be one of {", ".join(PRESETS)}')
        settings = {"name": "custom", "title": "Custom", "description": f"A custom policy based on {base.title}."}
        for name, wanted in _SETTINGS.items():
            if name in fields:
                if type(fields[name]) is not wanted:
                    raise InputError(f'"{name}" must be {_EXPECTED[wanted]}')
                settings[name] = fields[name]
        changes: dict[str, Any] = {**settings, "actions": {**base.actions, **_read_actions(fields.get("actions", {}))}}
        return replace(base, **changes)


_SETTINGS: dict[str, type] = {
    **dict.fromkeys(("name", "title", "description"), str),
    **dict.fromkeys(("fold_ages", "random_ids"), bool),
    **dict.fromkeys(("date_order", "repeats"), str),
    "age_jitter": int,
}
_EXPECTED: dict[type, str] = {str: "text", bool: "true or false", int: "a whole number"}


def _read_actions(given: object) -> dict[Kind, Action]:
    if not isinstance(given, Mapping):
        raise InputError('"actions" must map kinds to actions, such as {"date": "keep"}')
    actions = {}
    for written_kind, written_action in given.items():
        kind = str(written_kind).lower().replace("organization", "organisation")
        action = str(written_action).lower().replace("generalize", "generalise")
        if kind not in list(Kind):
            raise InputError(f"{written_kind} is no kind of identifier; use one of {', '.join(Kind)}")
        if action not in list(Action):
            raise InputError(f"the action for {kind} must be one of {', '.join(Action)}")
        actions[Kind(kind)] = Action(action)
    return actions


def _actions(usual: Action, keep: tuple[Kind, ...] = (), generalise: tuple[Kind, ...] = ()) -> dict[Kind, Action]:
    return dict.fromkeys(Kind, usual) | dict.fromkeys(keep, Action.KEEP) | dict.fromkeys(generalise, Action.GENERALISE)


_CLINICAL = (Kind.AGE, Kind.SEX, Kind.RELATIVE)
_WIDE_PLACES = (Kind.STATE, Kind.COUNTRY)

PRESETS = {
    policy.name: policy
    for policy in (
        Policy(
            "hips",
            "Hiding in plain sight (HIPS)",
            "Identifiers become realistic surrogates and dates are shifted, so that a missed one does not stand out.",
            _actions(Action.SURROGATE, keep=_CLINICAL),
        ),
        Policy(
            "redaction",
            "Redaction",
            "Every tagged span becomes a placeholder such as [DATE], so that any missed identifier shows as real.",
            _actions(Action.PLACEHOLDER),
        ),
        Policy(
            "safe-harbor",
            "Safe Harbor",
            "Identifiers become placeholders, dates keep their year and ZIP codes three digits, and ids are random.",
            _actions(Action.PLACEHOLDER, keep=(*_CLINICAL, *_WIDE_PLACES), generalise=(Kind.DATE, Kind.POSTAL_CODE)),
            random_ids=True,
        ),
        Policy(
            "limited-data-set",
            "Limited data set",
            "Dates, ages, towns and ZIP codes stay real, for use under a data use agreement; the rest are surrogates.",
            _actions(Action.SURROGATE, keep=(*_CLINICAL, *_WIDE_PLACES, Kind.DATE, Kind.CITY, Kind.POSTAL_CODE)),
            fold_ages=False,
        ),
    )
}
DEFAULT_POLICY = PRESETS["hips"]


def _preset(name: str) -> Policy | None:
    return PRESETS.get(name.lower().replace("_", "-").replace(" ", "-"))


def load_policy(name_or_path: str | Path) -> Policy:
    """A preset by name, or a JSON file: `{"version": 1, "base": "hips", "actions": {"date": "generalise"}}`."""
    if preset := _preset(str(name_or_path)):
        return preset
    path = Path(name_or_path)
    if not path.is_file():
        raise InputError(f"is neither a file nor a preset policy ({', '.join(PRESETS)})", path)
    document = read_json(path)
    if not isinstance(document, dict):
        raise InputError('a policy is a JSON object, such as {"base": "hips", "actions": {"date": "keep"}}', path)
    try:
        return Policy.from_dict(document)
    except InputError as error:
        raise InputError(error.cause, path) from error
