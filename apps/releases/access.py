from collections import Counter
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull
from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.corpora.access import blind_to, is_blind, record_reading
from apps.corpora.consent import withheld
from apps.corpora.indexing import key_range
from apps.corpora.models import Note
from apps.jobs.models import State
from apps.projects.access import MANAGERS, OVERSEERS, Access
from apps.releases.making.measuring import measurement_of
from apps.releases.models import AnswerKey, Finding, Fix, Plan, Release
from apps.releases.services.starting import PREVIEW, PREVIEW_LIFETIME, RELEASE


def releases_for(access: Access) -> QuerySet[Release]:
    access.require(OVERSEERS)
    related = ("corpus", "source", "tagger", "layer", "provenance", "created_by", "correction")
    return access.project.releases.select_related(*related).defer("cohort", "correction__cohort")


def stopped_for(access: Access) -> QuerySet[Plan]:
    access.require(OVERSEERS)
    return access.project.release_plans.filter(job__kind=RELEASE, job__state=State.FAILED).exclude(failures=[])


def previews_for(access: Access) -> QuerySet[Plan]:
    access.require(MANAGERS)
    own = access.project.release_plans.filter(job__kind=PREVIEW, job__created_by=access.user).select_related("job")
    return own.exclude(job__finished_at__lt=timezone.now() - PREVIEW_LIFETIME)


def answer_keys_for(access: Access, release: Release) -> QuerySet[AnswerKey]:
    """The most doubtful notes first."""
    keys = release.answer_keys().filter(_in_range(release))
    return keys.exclude(blind_to(access, "note__source")).order_by("-doubt", "pk")


def _in_range(release: Release) -> Q:
    """It says nothing new, but lets the index pass over other releases' keys without visiting their notes."""
    low, high = key_range(release.corpus_id) or (0, 0)
    return Q(pk__gte=low, pk__lte=high)


def neighbours_of(access: Access, release: Release, key: AnswerKey) -> dict[str, UUID | None]:
    """The notes on either side in `answer_keys_for`. With a join or an "or", the database would not start at `key`."""
    notes = Note.with_drafts.filter(pk=OuterRef("pk"), corpus=release.corpus_id).exclude(blind_to(access, "source"))
    keys = AnswerKey.objects.filter(_in_range(release), IsNull(Subquery(notes.values("pk")), False))
    ids = keys.order_by("-doubt", "pk").values_list("pk", flat=True)
    found = {
        "previous": ids.filter(doubt=key.doubt, pk__lt=key.pk).last() or ids.filter(doubt__gt=key.doubt).last(),
        "next": ids.filter(doubt=key.doubt, pk__gt=key.pk).first() or ids.filter(doubt__lt=key.doubt).first(),
    }
    uids = dict(Note.with_drafts.filter(pk__in=found.values()).values_list("pk", "uid"))
    return {side: uids.get(pk) for side, pk in found.items()}


def count_answer_keys(access: Access, release: Release) -> int:
    """Those of `answer_keys_for`, without reading them: each note has one, until it is erased."""
    notes = Note.with_drafts.filter(corpus=release.corpus_id)
    erased, hidden = withheld(notes).exclude(erased_at=None), notes.filter(blind_to(access, "source"), erased_at=None)
    return release.corpus.note_count - int(erased.count() + hidden.count())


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


def count_findings(access: Access, release: Release) -> Counter[int]:
    """Those of `findings_for` in each group. All are counted from an index alone, and the few hidden ones taken off."""

    def by_group(findings: QuerySet[Finding]) -> Counter[int]:
        return Counter(dict(findings.order_by().values_list("group").annotate(Count("id"))))

    findings = Finding.objects.filter(corpus=release.corpus_id)
    others = findings.filter(group__gt=Finding.Group.LEAKS)
    leaks = findings_for(access, release).filter(group=Finding.Group.LEAKS)
    return by_group(leaks) + (by_group(others) - by_group(others.filter(blind_to(access, "note__source"))))


def fixes_for(access: Access, release: Release) -> QuerySet[Fix]:
    """A fix quotes text that may be in any of the release's notes, so someone who is blind on one sees none."""
    fixes = release.fixes.select_related("created_by", "note")
    return fixes.none() if is_blind(access, release.originals()) else fixes
