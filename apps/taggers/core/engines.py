"""The table of engines, and the ways to get a tagger: train one, take the rules, or join several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, cast

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.kinds import LANGUAGES
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import DEFAULT_SCHEME, Scheme
from apps.taggers.core import engine_settings
from apps.taggers.core.ensemble.members import member_settings
from apps.taggers.core.protocol import Checkpoint, EngineModule, Tagger
from apps.taggers.core.settings import Setting, SettingError, resolve
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.core.transformer.label_maps import parse_label_map

__all__ = ["ENGINES", "Engine", "Tagger", "check_settings", "ensemble_of", "learns", "rule_tagger", "train"]


@dataclass(frozen=True, slots=True)
class Engine:
    title: str
    description: str
    module_name: str
    settings: tuple[Setting, ...] = ()
    trains: bool = True
    uses_torch: bool = False
    languages: tuple[str, ...] = tuple(LANGUAGES)

    @property
    def module(self) -> EngineModule:
        return cast(EngineModule, import_module(self.module_name))


ENGINES = {
    "rules": Engine(
        "Rules",
        "Patterns, lists of names and places, and their context. Works on English with no training.",
        "apps.taggers.core.rules.tagger",
        trains=False,
        languages=("en",),
    ),
    "crf": Engine(
        "CRF",
        "A conditional random field that learns from your annotated notes, and can keep a leak budget.",
        "apps.taggers.core.crf.tagger",
        engine_settings.CRF,
    ),
    "semi-crf": Engine(
        "Semi-Markov CRF",
        "A CRF that scores whole identifiers at once, by their length, shape and text as well as by their words.",
        "apps.taggers.core.semi_crf.engine",
        engine_settings.SEMI_CRF,
    ),
    "neural-crf": Engine(
        "Neural CRF",
        "A CRF whose scores come from a hidden layer over the same features. The quickest to train.",
        "apps.taggers.core.neural_crf.engine",
        engine_settings.NEURAL_CRF,
    ),
    "bilstm": Engine(
        "BiLSTM",
        "Reads each word's characters and each line's words in both directions, with a CRF on top.",
        "apps.taggers.core.bilstm.engine",
        engine_settings.BILSTM,
        uses_torch=True,
    ),
    "transformer": Engine(
        "Transformer",
        "Fine-tunes a pretrained encoder, or runs a ready token classifier. Slow without a GPU.",
        "apps.taggers.core.transformer.engine",
        engine_settings.TRANSFORMER,
        uses_torch=True,
    ),
    "ensemble": Engine(
        "Ensemble",
        "Several engines together: by vote for the fewest mistakes, or by union for the fewest leaks.",
        "apps.taggers.core.ensemble.engine",
        engine_settings.ENSEMBLE,
    ),
}


def check_settings(engine: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting's value. What can be refused without loading a model is refused here."""
    if engine not in ENGINES:
        raise ClinSynthError(f"there is no engine named {engine}; use one of {', '.join(ENGINES)}")
    settings = resolve(ENGINES[engine].settings, given)
    if (own := _parts(engine, settings).get("transformer")) and parse_label_map(own["label_map"]) and own["epochs"]:
        name = "label_map" if engine == "transformer" else "member_settings"
        raise SettingError("the setting label_map is for a ready classifier, which takes epochs=0", name)
    return settings


def learns(engine: str, given: Mapping[str, Any]) -> bool:
    """Whether annotated notes are needed. The rules need none, and nor does a ready classifier."""
    parts = _parts(engine, check_settings(engine, given))
    return any(ENGINES[name].trains and own.get("epochs") != 0 for name, own in parts.items())


def train(
    notes: Sequence[Note],
    *,
    engine: str = "crf",
    language: str = "en",
    scheme: Scheme = DEFAULT_SCHEME,
    progress: Progress = unwatched,
    workers: int | None = None,
    settings: Mapping[str, Any] | None = None,
    site: SiteRules | None = None,
    measure: bool = True,
    checkpoint: Checkpoint | None = None,
) -> Tagger:
    """Fit a tagger to the notes that are annotated, and learn its defence and its leak curve out of fold.

    The work runs in child processes on up to `workers` cores (by default all), which end when `progress` raises. With
    `measure` false there is no curve, and the work runs in this process; `checkpoint` is then given the tagger as it
    stands after some iterations or epochs, the last included. An ensemble has none. `site` is for the rules.
    """
    from apps.taggers.core import training
    from apps.taggers.core.defence.training import Defending

    values = check_settings(engine, settings or {})
    _check_language(language)
    if checkpoint and measure:
        raise ValueError("a checkpoint cannot reach the caller from the processes that measure leaks")
    if not ENGINES[engine].trains:
        return rule_tagger(language, scheme, site=site)
    learning = learns(engine, values)
    # What learns nothing needs no notes, but its leaks are measured on any that it is given.
    gold = training.gold_notes(notes) if learning or any(note.spans for note in notes) else []
    progress("Loading word lists")
    own = values | {"site": site} if engine == "ensemble" else values
    scheme = training.scheme_of(gold, scheme) if gold else scheme
    learn = ENGINES[engine].module.learner(language, scheme, own)
    if not measure:
        return training.fit_here(learn, gold, progress, workers, checkpoint)
    if not learning:
        return training.adopt_and_measure(learn, gold, progress, workers, measure=values["folds"] > 0)
    uses_torch = any(ENGINES[name].uses_torch for name in _parts(engine, values))
    defending = Defending.chosen(values["defence"], gold, language, scheme)
    return training.fit_and_measure(
        learn, gold, progress, workers, folds=values["folds"], in_turn=uses_torch, defending=defending
    )


def rule_tagger(
    language: str = "en",
    scheme: Scheme = DEFAULT_SCHEME,
    *,
    site: SiteRules | None = None,
    every_age: bool = False,
    bare_years: bool = False,
) -> Tagger:
    """The tagger that needs no training. Outside English it finds little, and says so in its `notices`.

    Ages under 90 and bare years are no identifiers under Safe Harbor. Ask for them where a policy changes them.
    """
    from apps.taggers.core.rules.tagger import RuleTagger

    _check_language(language)
    return RuleTagger(language, scheme, site, every_age=every_age, bare_years=bare_years)


def adjust_rules(
    tagger: Tagger, *, site: SiteRules | None = None, every_age: bool = False, bare_years: bool = False
) -> bool:
    """Set the rules within a stored tagger, as `rule_tagger` would. Returns whether it is, or holds, any rules."""
    if tagger.engine not in ("rules", "ensemble"):
        return False
    from apps.taggers.core.ensemble.engine import Ensemble
    from apps.taggers.core.rules.tagger import RuleTagger

    tagger = undefended(tagger)
    if isinstance(tagger, Ensemble):
        found = [adjust_rules(own, site=site, every_age=every_age, bare_years=bare_years) for own in tagger.members]
        return any(found)
    assert isinstance(tagger, RuleTagger)
    tagger.site, tagger.every_age, tagger.bare_years = tagger.site if site is None else site, every_age, bare_years
    return True


def ensemble_of(taggers: Sequence[Tagger], combine: str = "vote") -> Tagger:
    """Join taggers that are already trained. Their leaks together were never measured, so it keeps no budget."""
    from apps.taggers.core.ensemble.engine import Ensemble

    return Ensemble([undefended(tagger) for tagger in taggers], combine)


def undefended(tagger: Tagger) -> Tagger:
    """The engine's own tagger, within any defence."""
    from apps.taggers.core.defence.tagger import Defended

    return tagger.plain if isinstance(tagger, Defended) else tagger


def _parts(engine: str, settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return member_settings(settings) if engine == "ensemble" else {engine: settings}


def _check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise ClinSynthError(f"the language {language} is not supported; use one of {', '.join(LANGUAGES)}")
