"""The `rules` engine: patterns, lists and context, with no training."""

import re
from pathlib import Path

from apps.base.core.errors import InputError
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.taggers.core import wordlists
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.findings import Findings
from apps.taggers.core.labels import label_for
from apps.taggers.core.protocol import Learner

_PATTERN = re.compile(
    r"(?P<email>(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,200}\w)|(?P<date>\b\d{1,2}/\d{1,2}/\d{2,4}\b|\b\d{4}-\d\d-\d\d)"
    r"|(?P<phone>\d{3}-\d{3}-\d{4})|(?P<identifier>\d{6,})|\bDr\. (?P<clinician_name>[A-Z]\w+(?: [A-Z]\w+)?)"
    r"|(?:\bM(?:r|rs|s)\.|Patient:) +(?P<patient_name>[A-Z]\w+(?: [A-Z]\w+)?)"
)


class RuleTagger:
    engine = "rules"
    version = 1

    def __init__(self, language: str, scheme: Scheme) -> None:
        self.language, self.scheme = language, scheme
        self.curve: LeakCurve | None = None
        self.notices: tuple[str, ...] = ()
        if language != "en":
            self.notices = (
                f"The rule tagger has no rules for {LANGUAGES[language]}, and will miss most names and places. "
                "Train a tagger on annotated notes before you release any.",
            )

    def find(self, text: str) -> Findings:
        found = ((match, match.lastgroup or "") for match in _PATTERN.finditer(text))
        return Findings(
            tuple(Span(*match.span(kind), label_for(self.scheme, Kind(kind)), 0.9) for match, kind in found)
        )

    def is_ordinary(self, word: str) -> bool:
        return wordlists.is_ordinary(word, self.language)

    def write(self, folder: Path) -> None:
        """The rules are part of ClinSynth, so the manifest says all that there is to store."""


def learner(language: str, scheme: Scheme) -> Learner:
    return lambda notes, progress: RuleTagger(language, scheme)


def read(folder: Path, *, version: int, language: str, scheme: Scheme) -> RuleTagger:
    if version != RuleTagger.version:
        raise InputError(f"was saved by a newer release of ClinSynth (rules {version}); upgrade", folder)
    return RuleTagger(language, scheme)
