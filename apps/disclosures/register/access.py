from django.db.models import QuerySet

from apps.disclosures.models import Copy, Disclosure, Incident, Link
from apps.disclosures.models.register import DisclosureQuerySet
from apps.projects.access import OVERSEERS, Access


def disclosures_for(access: Access) -> DisclosureQuerySet:
    access.require(OVERSEERS)
    rows = Disclosure.objects.filter(project=access.project).staged()
    return rows.select_related("approval__recipient", "approval__corpus").defer("approval__frozen_dossier")


def copies_for(access: Access) -> QuerySet[Copy]:
    access.require(OVERSEERS)
    rows = Copy.objects.filter(disclosure__project=access.project)
    return rows.select_related("job", "created_by", "disclosure__approval__recipient")


def links_for(access: Access) -> QuerySet[Link]:
    access.require(OVERSEERS)
    return Link.objects.filter(copy__disclosure__project=access.project).select_related("copy__disclosure")


def incidents_for(access: Access) -> QuerySet[Incident]:
    access.require(OVERSEERS)
    rows = access.project.incidents.select_related("note__corpus", "note__source", "created_by", "closed_by")
    return rows.defer("note__text", "note__folded", "note__source__text", "note__source__folded")
