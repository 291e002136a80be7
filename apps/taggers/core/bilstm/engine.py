"""What `ENGINES` asks of `bilstm`."""

from apps.taggers.core.learning.recipe import Recipe

_RECIPE = Recipe("bilstm", "apps.taggers.core.bilstm.model")

learner, read = _RECIPE.learner, _RECIPE.read
