from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.corpora.access import blind_to, corpora_for, is_blind, record_reading
from apps.corpora.models import Corpus, Note
from apps.jobs.models import State
from apps.projects.access import MANAGERS, OVERSEERS, Access
from apps.releases.making.measuring import measurement_of
from apps.releases.models import AnswerKey, Finding, Fix, Plan, Release
from apps.releases.services.starting import PREVIEW, PREVIEW_LIFETIME, RELEASE


def releases_for(access: Access) -> QuerySet[Release]:
    access.require(OVERSEERS)
    related = ("corpus", "source", "tagger", "layer", "provenance", "created_by", "correction")
    return access.project.releases.select_related(*related).defer("cohort", "correction__cohort")


def sources_for(access: Access) -> QuerySet[Corpus]:
    return corpora_for(access).filter(origin=Corpus.Origin.IMPORTED)


def stopped_for(access: Access) -> QuerySet[Plan]:
    access.require(OVERSEERS)
    return access.project.release_plans.filter(job__kind=RELEASE, job__state=State.FAILED).exclude(failures=[])


def previews_for(access: Access) -> QuerySet[Plan]:
    access.require(MANAGERS)
    own = access.project.release_plans.filter(job__kind=PREVIEW, job__created_by=access.user).select_related("job")
    return own.exclude(job__finished_at__lt=timezone.now() - PREVIEW_LIFETIME)


def answer_keys_for(access: Access, release: Release) -> QuerySet[AnswerKey]:
    """The most doubtful notes first."""
    return release.answer_keys().exclude(blind_to(access, "note__source")).order_by("-doubt", "pk")


def answer_key_for(access: Access, release: Release, note_id: UUID) -> AnswerKey:
    """A released note with its original and its replacements. The trail records this as reading the original."""
    key = get_object_or_404(release.answer_keys(), note__uid=note_id)
    if is_blind(access, Note.objects.filter(id=key.original.id)):
        raise PermissionDenied("You have yet to annotate this note, so its replacements are hidden from you.")
    record_reading(access, key.original)
    return key


def findings_for(access: Access, release: Release) -> QuerySet[Finding]:
    current = Q(measurement=None) | Q(measurement=measurement_of(release))
    findings = Finding.objects.filter(current, corpus=release.corpus_id).exclude(blind_to(access, "note__source"))
    return findings.select_related("note__source").defer("note__folded", "note__source__folded")


def fixes_for(access: Access, release: Release) -> QuerySet[Fix]:
    """A fix quotes text that may be in any of the release's notes, so someone who is blind on one sees none."""
    fixes = release.fixes.select_related("created_by", "note")
    return fixes.none() if is_blind(access, release.originals()) else fixes
