"""What `ENGINES` asks of `semi-crf`."""

from apps.taggers.core.learning.recipe import Recipe

_RECIPE = Recipe("semi-crf", "apps.taggers.core.semi_crf.model")

learner, read = _RECIPE.learner, _RECIPE.read
