"""Policies: what a release does with each kind of identifier."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from apps.base.core.errors import InputError
from apps.corpora.core.kinds import Kind

POLICY_VERSION = 1
DATE_ORDERS = ("auto", "day-first", "month-first")
GENERALISABLE = frozenset({Kind.DATE, Kind.AGE, Kind.POSTAL_CODE})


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
    instead of deriving them from the key.
    """

    name: str
    title: str
    description: str
    actions: Mapping[Kind, Action]
    fold_ages: bool = True
    random_ids: bool = False
    date_order: str = "auto"

    def __post_init__(self) -> None:
        if missing := [kind for kind in Kind if kind not in self.actions]:
            raise InputError(f"the policy has no action for {', '.join(missing)}")
        for kind, action in self.actions.items():
            if action == Action.GENERALISE and kind not in GENERALISABLE:
                raise InputError(f"{kind} cannot be generalised; only {', '.join(sorted(GENERALISABLE))} can")
        if self.date_order not in DATE_ORDERS:
            raise InputError(f'"date_order" must be one of {", ".join(DATE_ORDERS)}')

    def keeps(self, kind: Kind) -> bool:
        """Whether this kind is left in the text on purpose.

        An age over 89, or a name inside a relative's span, is replaced even so: to judge one span, as a count of
        leaks must, ask `rewriting.kept_on_purpose`.
        """
        return self.actions[kind] == Action.KEEP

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
                if not isinstance(fields[name], wanted):
                    raise InputError(f'"{name}" must be {"true or false" if wanted is bool else "text"}')
                settings[name] = fields[name]
        changes: dict[str, Any] = {**settings, "actions": {**base.actions, **_read_actions(fields.get("actions", {}))}}
        return replace(base, **changes)


_SETTINGS = {"name": str, "title": str, "description": str, "fold_ages": bool, "random_ids": bool, "date_order": str}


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
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from error
    except UnicodeDecodeError as error:
        raise InputError("not valid JSON: save it as UTF-8", path) from error
    if not isinstance(document, dict):
        raise InputError('a policy is a JSON object, such as {"base": "hips", "actions": {"date": "keep"}}', path)
    try:
        return Policy.from_dict(document)
    except InputError as error:
        raise InputError(error.cause, path) from error
