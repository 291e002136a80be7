"""What `ENGINES` asks of `neural-crf`."""

from apps.taggers.core.learning.recipe import Recipe

_RECIPE = Recipe("neural-crf", "apps.taggers.core.neural_crf.model")

learner, read = _RECIPE.learner, _RECIPE.read
