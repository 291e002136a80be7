"""A tagger with its defence. Without a leak budget it tags exactly as the plain one does."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apps.base.core.errors import InputError
from apps.base.core.shapes import require_shape
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.defence.weighing import Rate, Weighing, with_second_opinion
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.findings import Findings
from apps.taggers.core.protocol import Tagger

VERSION = 1
_FOLDER, _DESCRIPTION = "defence", "defence.json"


@dataclass(frozen=True, slots=True)
class Defence:
    """`second` is a tagger of another kind, which is asked only for its doubts."""

    weighing: Weighing
    second: Tagger | None = None


class Defended:
    def __init__(self, plain: Tagger, defence: Defence) -> None:
        self.plain, self.defence = plain, defence
        self.engine, self.version, self.language = plain.engine, plain.version, plain.language
        self.scheme, self.notices = plain.scheme, plain.notices
        self.curve: LeakCurve | None = None

    def __getattr__(self, name: str) -> Any:
        """What is the engine's own, such as an ensemble's members."""
        if name.startswith("_") or name == "plain":  # Unpickling asks before there is a tagger to ask.
            raise AttributeError(name)
        return getattr(self.plain, name)

    def find(self, text: str) -> Findings:
        return self.plain.find(text)

    def defend(self, text: str, findings: Findings) -> Findings:
        """The same spans, with the doubts that the curve was measured on."""
        if second := self.defence.second:
            findings = with_second_opinion(text, findings, second.find(text))
        return self.defence.weighing.apply(text, findings, self.scheme)

    def is_ordinary(self, word: str) -> bool:
        return self.plain.is_ordinary(word)

    def write(self, folder: Path) -> None:
        self.plain.write(folder)
        (folder / _FOLDER).mkdir(mode=0o700)
        if second := self.defence.second:
            second.write(folder / _FOLDER)
        description = {
            "version": VERSION,
            "second": {"engine": second.engine, "version": second.version} if second else None,
            "weighing": self.defence.weighing.as_dict(),
        }
        (folder / _FOLDER / _DESCRIPTION).write_text(json.dumps(description), encoding="utf-8")


def read_defence(folder: Path, language: str, scheme: Scheme) -> Defence:
    if not (folder / _FOLDER / _DESCRIPTION).is_file():
        raise InputError("is missing from the model; copy the whole folder again", folder / _FOLDER / _DESCRIPTION)
    description = json.loads((folder / _FOLDER / _DESCRIPTION).read_bytes())
    if description["version"] != VERSION:
        raise InputError(
            f"was saved by a newer release of ClinSynth (defence {description['version']}); upgrade", folder
        )
    weighing = Weighing.from_dict(description["weighing"])
    require_shape([*weighing.rates.values()], list[Rate])
    if not (second := description["second"]):
        return Defence(weighing)
    read = ENGINES[second["engine"]].module.read
    return Defence(weighing, read(folder / _FOLDER, version=second["version"], language=language, scheme=scheme))
