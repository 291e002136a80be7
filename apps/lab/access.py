from collections.abc import Iterable

from django.db.models import QuerySet

from apps.corpora.access import blind_to, corpora_for, record_listing
from apps.lab.models import Analysis, Example, Experiment
from apps.projects.access import Access


def experiments_for(access: Access) -> QuerySet[Experiment]:
    rows = access.project.experiments.filter(gold__corpus__in=corpora_for(access))
    return rows.select_related("gold__corpus", "training__corpus", "provenance")


def analyses_for(access: Access) -> QuerySet[Analysis]:
    rows = Analysis.objects.filter(project=access.project, gold__corpus__in=corpora_for(access))
    return rows.select_related("gold__corpus", "experiment", "evaluation").defer("by_patient")


def examples_for(access: Access, analysis: Analysis) -> QuerySet[Example]:
    """Examples show gold's spans, so there are none from notes on which this person is to stay blind."""
    return analysis.examples.exclude(blind_to(access, "note")).select_related("note").defer("note__folded")


def record_examples(access: Access, analysis: Analysis, examples: Iterable[Example]) -> None:
    record_listing(access, analysis.gold.corpus, dict.fromkeys(example.note for example in examples))
