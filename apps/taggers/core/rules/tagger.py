"""The `rules` engine: patterns, lists and context, with no training."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from apps.base.core.documents import read_json
from apps.base.core.errors import InputError
from apps.base.core.progress import Progress
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import Scheme
from apps.taggers.core import wordlists
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.findings import Findings
from apps.taggers.core.labels import label_for
from apps.taggers.core.protocol import Checkpoint, Learner
from apps.taggers.core.rules.invisible import as_seen
from apps.taggers.core.rules.precedence import find_all
from apps.taggers.core.site_rules import SiteRules

_ADDITIONS = "additions.json"


class RuleTagger:
    engine = "rules"
    version = 1

    def __init__(
        self,
        language: str,
        scheme: Scheme,
        site: SiteRules | None = None,
        *,
        every_age: bool = False,
        bare_years: bool = False,
    ) -> None:
        self.site, self.every_age, self.bare_years = site or SiteRules(), every_age, bare_years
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
        find = partial(find_all, english=self.language == "en", every_age=self.every_age, bare_years=self.bare_years)
        spans = tuple(Span(start, end, self._labels[kind], score) for start, end, kind, score in as_seen(find, text))
        return self.site.apply(text, Findings(spans))

    def is_ordinary(self, word: str) -> bool:
        return wordlists.is_ordinary(word, self.language)

    def write(self, folder: Path) -> None:
        """The rules are part of ClinSynth, so only what was added to them is stored."""
        if self.site or self.every_age or self.bare_years:
            added = {"site": self.site.as_dict(), "every_age": self.every_age, "bare_years": self.bare_years}
            (folder / _ADDITIONS).write_text(json.dumps(added), encoding="utf-8")


def learner(language: str, scheme: Scheme, settings: Mapping[str, Any]) -> Learner:
    return partial(_as_it_is, RuleTagger(language, scheme, settings.get("site")))


def _as_it_is(
    tagger: RuleTagger, notes: Sequence[Note], progress: Progress, checkpoint: Checkpoint | None = None
) -> RuleTagger:
    return tagger


def read(folder: Path, *, version: int, language: str, scheme: Scheme) -> RuleTagger:
    if version != RuleTagger.version:
        raise InputError(f"was saved by a newer release of ClinSynth (rules {version}); upgrade", folder)
    if not (folder / _ADDITIONS).exists():
        return RuleTagger(language, scheme)
    added = read_json(folder / _ADDITIONS)
    site = SiteRules.from_dict(added["site"])
    return RuleTagger(language, scheme, site, every_age=added["every_age"], bare_years=added["bare_years"])
