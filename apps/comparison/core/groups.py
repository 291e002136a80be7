"""The table of measure groups. A new one is a function from a `Comparison` to a `Result`, and a line here."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, cast

from apps.base.core.progress import Progress, unwatched
from apps.comparison.core.results import NotComputableError, Result
from apps.ml.memory import memory_explained

if TYPE_CHECKING:
    from apps.comparison.core.inputs import Comparison

# Of the methods. Raise it when the same notes would give other figures, so that stored ones count as stale.
METHOD_VERSION = 2


@dataclass(frozen=True, slots=True)
class Group:
    """A quick group takes seconds and downloads nothing. `model_option` names its model's field in `Options`."""

    name: str
    title: str
    topic: Literal["utility", "leakage"]
    function: str
    is_quick: bool = True
    model_option: str = ""


GROUPS = {
    group.name: group
    for group in (
        Group("copying", "Copying", "leakage", "copying:measure"),
        Group("identifiers", "Real identifiers", "leakage", "identifiers:measure"),
        Group("membership", "Membership inference", "leakage", "membership:from_text"),
        Group("mauve", "MAUVE", "utility", "mauve:with_quick"),
        Group("adversary", "Real or synthetic", "utility", "adversary:measure"),
        Group("words", "Words", "utility", "words:measure"),
        Group("documents", "Labels, by the quick classifier", "utility", "documents:with_quick"),
        Group("entities", "Entities", "utility", "entities:measure"),
        Group("neural", "Labels, by a neural classifier", "utility", "documents:with_neural", False),
        Group("tagger", "A tagger trained on synthetic notes", "utility", "tagger_transfer:measure", False),
        Group("embedding", "MAUVE, by a pretrained model", "utility", "mauve:with_pretrained", False, "embedder"),
        Group("perplexity", "Perplexity", "utility", "perplexity:measure", False, "reference_model"),
        Group("likelihood", "Membership inference, by likelihood", "leakage", "membership:by_likelihood", False),
        Group("encoder", "Labels, by a pretrained encoder", "utility", "documents:with_encoder", False, "encoder"),
    )
}
QUICK = tuple(name for name, group in GROUPS.items() if group.is_quick)
QUICK_LEAKAGE = tuple(name for name in QUICK if GROUPS[name].topic == "leakage")

# The figures that sum up a comparison, each with its group.
HEADLINES = {"tstr": "documents", "mauve": "mauve", "ac1": "adversary"}


def measure(name: str, comparison: "Comparison", progress: Progress = unwatched) -> Result:
    """Notes that allow no figure give a result with a `reason`. A missing model or too little memory raises."""
    group = GROUPS[name]
    progress(group.title)
    try:
        with (
            memory_explained("measuring", "compare fewer notes"),
            on_one_thread() if group.is_quick else nullcontext(),
        ):
            result: Result = resolve_name(f"apps.comparison.core.{group.function}")(comparison, progress)
    except NotComputableError as error:
        return Result(reason=str(error))
    return result


def headlines(results: Mapping[str, Result]) -> dict[str, float | None]:
    figures = {name: results.get(group, Result()).figure(name) for name, group in HEADLINES.items()}
    return {name: figure.value if figure else None for name, figure in figures.items()}


def on_one_thread() -> AbstractContextManager[object]:
    """The matrices are small, and on a busy machine threads would mostly wait for each other."""
    from threadpoolctl import threadpool_limits

    import_module("sklearn")  # Only libraries that are loaded can be limited.
    return cast(AbstractContextManager[object], threadpool_limits(1))
