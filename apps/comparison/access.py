from django.db.models import QuerySet

from apps.comparison.models import Comparison, Sweep
from apps.projects.access import OVERSEERS, Access


def comparisons_for(access: Access) -> QuerySet[Comparison]:
    access.require(OVERSEERS)
    return access.project.comparisons.select_related("project", "real", "holdout", "tagger", "created_by")


def sweeps_for(access: Access) -> QuerySet[Sweep]:
    return Sweep.objects.filter(comparison__in=comparisons_for(access)).select_related("comparison")
