"""The demo's comparison."""

from collections.abc import Sequence

from apps.comparison.core.groups import QUICK_LEAKAGE
from apps.comparison.models import Comparison
from apps.comparison.services import Terms, jobs_of, start_comparison, start_measuring
from apps.corpora.models import Corpus
from apps.demo.waiting import completed

# Enough for the chart and the answer, so that the demo is soon ready. Its page offers the rest.
_GROUPS = (*QUICK_LEAKAGE, "mauve")


def play(real: Corpus, holdout: Corpus, corpora: Sequence[Corpus]) -> Comparison:
    """Run as whoever imported `real`. A second call makes only what the first did not."""
    manager = real.created_by
    if comparison := real.project.comparisons.filter(real=real, holdout=holdout).last():
        start_measuring(actor=manager, comparison=comparison, groups=_GROUPS)
    else:
        name, terms = "Synthetic terms, or the release?", Terms(real, holdout)
        comparison = start_comparison(actor=manager, terms=terms, corpora=corpora, name=name, groups=_GROUPS)
    completed(jobs_of(comparison).latest("created_at"))
    return comparison
