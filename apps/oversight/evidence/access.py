from collections.abc import Sequence
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from apps.corpora.access import blind_to, corpora_for
from apps.corpora.models import Corpus, Note
from apps.projects.access import Access
from apps.releases.models import Release

HIDDEN = "You have yet to annotate or read some of these notes, so their evidence is hidden from you until you finish."


def shareable_for(access: Access) -> QuerySet[Corpus]:
    """The releases and synthetic corpora, the newest first."""
    corpora = corpora_for(access).exclude(origin=Corpus.Origin.IMPORTED)
    return corpora.defer("meta_fields").order_by("-created_at", "id")


def hidden_from(access: Access, corpora: Sequence[Corpus]) -> set[UUID]:
    """The ids of those whose evidence would give away leaks, or their number, to someone who is to stay blind.

    It goes by the whole source, since a dossier also draws on studies and samples of the source's other notes.
    """
    sources = Note.with_drafts.filter(blind_to(access)).values("corpus")
    return set(Release.objects.filter(corpus__in=corpora, source__in=sources).values_list("corpus", flat=True))


def check_not_hidden(access: Access, *corpora: Corpus) -> None:
    if hidden_from(access, corpora):
        raise PermissionDenied(HIDDEN)
