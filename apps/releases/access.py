from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from apps.corpora.access import corpora_for, is_blind, record_reading
from apps.corpora.models import Corpus, Note
from apps.projects.access import OVERSEERS, Access
from apps.releases.models import AnswerKey, Release


def releases_for(access: Access) -> QuerySet[Release]:
    access.require(OVERSEERS)
    return access.project.releases.select_related("corpus", "source", "tagger", "layer", "provenance", "created_by")


def sources_for(access: Access) -> QuerySet[Corpus]:
    return corpora_for(access).exclude(origin=Corpus.Origin.RELEASED)


def answer_key_for(access: Access, release: Release, note_id: UUID) -> tuple[Note, AnswerKey]:
    """A released note's original and its replacements. The trail records this as reading the original."""
    keys = AnswerKey.objects.filter(note__corpus=release.corpus).select_related("note__source")
    key = get_object_or_404(keys, note__uid=note_id)
    original = key.note.source
    assert original is not None
    if is_blind(access, Note.objects.filter(id=original.id)):
        raise PermissionDenied("You have yet to annotate this note, so its replacements are hidden from you.")
    record_reading(access, original)
    return original, key
