from django.db.models import Prefetch, QuerySet

from apps.corpora.access import corpora_for
from apps.corpora.models import Corpus
from apps.projects.access import OVERSEERS, Access
from apps.synthesis.models import Generator, Output


def generators_for(access: Access) -> QuerySet[Generator]:
    access.require(OVERSEERS)
    rows = access.project.generators.select_related("project", "source", "charge__job", "provenance", "created_by")
    outputs = Output.objects.filter(corpus__in=access.project.corpora.all()).select_related("corpus")
    return rows.prefetch_related(Prefetch("outputs", outputs, to_attr="written"))  # type: ignore[no-redef]


def sources_for(access: Access) -> QuerySet[Corpus]:
    """Synthetic notes are no source: their real patients are not those that a run on them would be charged to."""
    return corpora_for(access).exclude(origin=Corpus.Origin.SYNTHETIC)
