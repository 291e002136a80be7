from collections.abc import Iterable

from django.db.models import Prefetch, QuerySet

from apps.corpora.access import blind_to, corpora_for, record_listing
from apps.lab.models import Analysis, Example, Experiment
from apps.projects.access import Access


def experiments_for(access: Access) -> QuerySet[Experiment]:
    rows = access.project.experiments.filter(gold__corpus__in=corpora_for(access))
    return rows.select_related("gold__corpus", "training__corpus", "provenance")


def with_analyses(experiments: QuerySet[Experiment]) -> QuerySet[Experiment]:
    """For a list."""
    analyses = Analysis.objects.select_related("gold__corpus").defer("by_patient")
    return experiments.prefetch_related(Prefetch("analyses", analyses))


def analyses_for(access: Access) -> QuerySet[Analysis]:
    rows = Analysis.objects.filter(project=access.project, gold__corpus__in=corpora_for(access))
    made = (f"{source}__{field}" for source in ("experiment", "evaluation") for field in ("project", "provenance"))
    related = ("gold__corpus", "evaluation__gold__corpus", "evaluation__tagger", *made)
    return rows.select_related(*related).defer("by_patient", "evaluation__tagger__curve")


def examples_for(access: Access, analysis: Analysis) -> QuerySet[Example]:
    """Examples show gold's spans, so there are none from notes on which this person is to stay blind."""
    return analysis.examples.exclude(blind_to(access, "note")).select_related("note").defer("note__folded")


def record_examples(access: Access, analysis: Analysis, examples: Iterable[Example]) -> None:
    record_listing(access, analysis.gold.corpus, dict.fromkeys(example.note for example in examples))
