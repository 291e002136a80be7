"""The guidelines that ship with the product, and the notation of their examples: `Seen by Dr. [Lee].`"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from apps.corpora.core.kinds import Kind


@dataclass(frozen=True, slots=True)
class Advice:
    rule: str
    examples: list[str]


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def general_advice() -> str:
    return str(_shipped()["general"]).strip()


def advice_for(label: str, kind: Kind, language: str) -> Advice:
    """The label's own advice where its kind is too broad to explain it, and otherwise its kind's."""
    own = (entry for entry in _shipped()["labels"] if label.upper() in entry["names"].split())
    entry = next(own, _shipped()["kinds"][kind.value])
    return Advice(entry["rule"], list(entry.get(language, entry["en"])))


def pieces(example: str) -> list[tuple[str, bool]]:
    """The example's stretches, each with whether it is to be tagged."""
    return [(piece, bool(at % 2)) for at, piece in enumerate(re.split(r"\[([^][]+)\]", example)) if piece]
