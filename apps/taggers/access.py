from django.db.models import QuerySet

from apps.projects.access import OVERSEERS, Access
from apps.taggers.models import Evaluation, Tagger


def taggers_for(access: Access) -> QuerySet[Tagger]:
    access.require(OVERSEERS)
    return access.project.taggers.select_related("provenance")


def evaluations_for(access: Access) -> QuerySet[Evaluation]:
    access.require(OVERSEERS)
    return access.project.evaluations.select_related("tagger", "gold__corpus", "provenance")
