from django.db.models import QuerySet

from apps.corpora.access import layers_for
from apps.projects.access import OVERSEERS, Access
from apps.taggers.models import Evaluation, Tagger, Tagging


def taggers_for(access: Access) -> QuerySet[Tagger]:
    access.require(OVERSEERS)
    return access.project.taggers.select_related("provenance")


def evaluations_for(access: Access) -> QuerySet[Evaluation]:
    access.require(OVERSEERS)
    return access.project.evaluations.select_related("tagger", "gold__corpus", "provenance")


def taggings_for(access: Access) -> QuerySet[Tagging]:
    return Tagging.objects.filter(layer__in=layers_for(access)).select_related("layer__corpus__project", "provenance")
