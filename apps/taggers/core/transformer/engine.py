"""What `ENGINES` asks of `transformer`. torch is imported only once a model is built."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.ml.memory import memory_explained
from apps.ml.pretrained import locate
from apps.taggers.core.crf.lexicon import Lexicon, build_lexicon
from apps.taggers.core.learning.recipe import Recipe
from apps.taggers.core.learning.tagger import LearntTagger
from apps.taggers.core.protocol import Checkpoint, Learner

_RECIPE = Recipe("transformer", "apps.taggers.core.transformer.model")

read = _RECIPE.read


def learner(language: str, scheme: Scheme, settings: Mapping[str, Any]) -> Learner:
    locate(settings["base_model"])
    if not settings["epochs"]:
        return partial(_adopt, build_lexicon(language), language, scheme, dict(settings))
    return _RECIPE.learner(language, scheme, settings)


def _adopt(
    lexicon: Lexicon,
    language: str,
    scheme: Scheme,
    settings: Mapping[str, Any],
    notes: Sequence[Note],
    progress: Progress,
    checkpoint: Checkpoint | None = None,
) -> LearntTagger:
    from apps.taggers.core.transformer.ready import adopt

    progress("Loading the model")
    with memory_explained("loading the model", "choose a smaller one"):
        learnt = adopt(scheme, settings)
    own = {label: scheme.kind_of(label) for label in learnt.labels}
    whole = Scheme(scheme.name, {**scheme.kinds, **own})
    return LearntTagger(_RECIPE.engine, _RECIPE.module, learnt, lexicon, language, whole)
