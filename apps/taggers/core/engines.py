"""The table of engines, and the two ways to get a tagger: train one, or take the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import cast

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.kinds import LANGUAGES
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import DEFAULT_SCHEME, Scheme
from apps.taggers.core.protocol import EngineModule, Tagger

__all__ = ["ENGINES", "Engine", "Tagger", "rule_tagger", "train"]


@dataclass(frozen=True, slots=True)
class Engine:
    title: str
    description: str
    trains: bool
    languages: tuple[str, ...]
    module_name: str

    @property
    def module(self) -> EngineModule:
        return cast(EngineModule, import_module(self.module_name))


ENGINES = {
    "rules": Engine(
        title="Rules",
        description="Patterns, lists of names and places, and their context. Works on English with no training.",
        trains=False,
        languages=("en",),
        module_name="apps.taggers.core.rules.tagger",
    ),
    "crf": Engine(
        title="CRF",
        description="A conditional random field that learns from your annotated notes, and can keep a leak budget.",
        trains=True,
        languages=tuple(LANGUAGES),
        module_name="apps.taggers.core.crf.tagger",
    ),
}


def train(
    notes: Sequence[Note],
    *,
    engine: str = "crf",
    language: str = "en",
    scheme: Scheme = DEFAULT_SCHEME,
    progress: Progress = unwatched,
    workers: int | None = None,
) -> Tagger:
    """Fit a tagger to the notes that are annotated, and measure its leak curve out of fold.

    The work runs in up to `workers` child processes (by default one for each core), which end when `progress` raises.
    """
    from apps.taggers.core.training import fit_and_measure, gold_notes, scheme_of

    if engine not in ENGINES:
        raise ClinSynthError(f"there is no engine named {engine}; use one of {', '.join(ENGINES)}")
    _check_language(language)
    if not ENGINES[engine].trains:
        return ENGINES[engine].module.learner(language, scheme)(notes, progress)
    gold = gold_notes(notes)
    progress("Loading word lists")
    return fit_and_measure(ENGINES[engine].module.learner(language, scheme_of(gold, scheme)), gold, progress, workers)


def rule_tagger(language: str = "en", scheme: Scheme = DEFAULT_SCHEME) -> Tagger:
    """The tagger that needs no training. Outside English it finds little, and says so in its `notices`."""
    return train((), engine="rules", language=language, scheme=scheme)


def _check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise ClinSynthError(f"the language {language} is not supported; use one of {', '.join(LANGUAGES)}")
