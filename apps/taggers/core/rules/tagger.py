"""The `rules` engine: patterns, lists and context, with no training."""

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
from apps.taggers.core.rules.precedence import find_all


class RuleTagger:
    engine = "rules"
    version = 1

    def __init__(self, language: str, scheme: Scheme) -> None:
        self.language, self.scheme = language, scheme
        self._labels = {kind: label_for(scheme, kind) for kind in Kind}
        self.curve: LeakCurve | None = None
        self.notices: tuple[str, ...] = ()
        if language != "en":
            self.notices = (
                f"The rule tagger has no rules for {LANGUAGES[language]}, and will miss most names and places. "
                "Train a tagger on annotated notes before you release any.",
            )

    def find(self, text: str) -> Findings:
        finds = find_all(text, english=self.language == "en")
        return Findings(tuple(Span(start, end, self._labels[kind], score) for start, end, kind, score in finds))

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
