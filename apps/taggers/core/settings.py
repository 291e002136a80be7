"""An engine's settings, described once for the command line, the forms and the API."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.base.core.errors import ClinSynthError

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class SettingError(ClinSynthError):
    """A setting that does not exist, or a value that it cannot take. `name` lets a form mark the field."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message, name)
        self.message, self.name = message, name

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, slots=True)
class Setting:
    """`type` is int, float, bool, str or list. A list holds strings, and is typed with commas between them.

    `choices` limits a string, or each item of a list. The bounds are inclusive; a list's apply to its length.
    `names_model` marks a value that is downloaded or opened as a folder, which a server must confine.
    """

    name: str
    title: str
    help: str
    type: type
    default: Any
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    names_model: bool = False

    def parse(self, given: Any) -> Any:
        """The value in this setting's type, from a typed value or from a string. It can be stored as JSON."""
        try:
            value = _READERS[self.type](given)
        except (KeyError, OverflowError, TypeError, ValueError):
            value = None
        if value is None or not self._allows(value):
            raise SettingError(f"the setting {self.name} takes {self.expected}, not {_quoted(given)}", self.name)
        return value

    def as_text(self, value: Any) -> str:
        """A value as a person would type it."""
        if self.type is list:
            return ",".join(value)
        return ("yes" if value else "no") if self.type is bool else str(value)

    @property
    def expected(self) -> str:
        """What the setting takes, in words."""
        among = ", ".join(self.choices)
        if self.type is list:
            fewest = f"{self.minimum:g} or more " if self.minimum else ""
            return f"{fewest}{f'of {among}' if among else 'items'}, each once, with commas between them"
        if self.type is str:
            return f"one of {among}" if among else "text"
        if self.type is bool:
            return "yes or no"
        number = "a whole number" if self.type is int else "a number"
        low, high = (None if bound is None else f"{bound:.12g}" for bound in (self.minimum, self.maximum))
        if low and high:
            return f"{number} from {low} to {high}"
        return f"{number} of at least {low}" if low else f"{number} of at most {high}" if high else number

    def _allows(self, value: Any) -> bool:
        if self.type in (str, bool):
            return not self.choices or value in self.choices
        if self.type is list:
            if len(set(value)) < len(value) or (self.choices and not set(value) <= set(self.choices)):
                return False
            value = len(value)
        return (self.minimum is None or value >= self.minimum) and (self.maximum is None or value <= self.maximum)


def resolve(settings: Sequence[Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting's value: the one given, or else its default. A hyphen in a name counts as an underscore."""
    known = {setting.name: setting for setting in settings}
    values = {setting.name: list(setting.default) if setting.type is list else setting.default for setting in settings}
    for typed, value in given.items():
        name = str(typed).strip().replace("-", "_")
        if name not in known:
            others = f"its settings are {', '.join(known)}" if known else "it has none"
            raise SettingError(f"this engine has no setting named {_quoted(typed)}; {others}", name)
        values[name] = known[name].parse(value)
    return values


def _quoted(given: Any) -> str:
    text = repr(given)
    return text if len(text) <= 60 else f"{text[:60]}…"


def _number(given: Any) -> float:
    if isinstance(given, bool) or not math.isfinite(number := float(given)):
        raise ValueError
    return number


def _whole_number(given: Any) -> int:
    if not (number := _number(given)).is_integer():
        raise ValueError
    return int(number)


def _truth(given: Any) -> bool:
    return _TRUTHS[str(given).strip().lower()]


def _text(given: Any) -> str:
    if not isinstance(given, str) or not given.isprintable():
        raise TypeError
    return given.strip()


def _names(given: Any) -> list[str]:
    if not isinstance(given, str | list | tuple):
        raise TypeError
    return [name for item in (given.split(",") if isinstance(given, str) else given) if (name := _text(item))]


_READERS: dict[type, Any] = {int: _whole_number, float: _number, bool: _truth, str: _text, list: _names}
