"""Counting a sampled note's leaks as its annotators finish, and closing the sample with its last note."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from apps.annotation.core.marks import overlap
from apps.annotation.models import Assignment, Batch, Item
from apps.audit.actions import Action
from apps.audit.models import Entry
from apps.corpora.access import NOTE_READ
from apps.corpora.consent import willing
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.corpora.schemes import scheme_of
from apps.oversight.models import AuditSample, SampledNote
from apps.projects.models import Project
from apps.releases.core.gold import LeakCount
from apps.releases.core.release import Replacement
from apps.releases.models import AnswerKey, Release

FINISHED = Action("sample.finish", "An audit sample's last note was annotated")

_SURE = 0.9


def samples_of(project: Project) -> QuerySet[AuditSample]:
    rows = AuditSample.objects.filter(project=project).with_uses()
    return rows.select_related("release__corpus", "batch", "created_by").defer("release__cohort")


def waiting_notes(sample: AuditSample) -> QuerySet[SampledNote]:
    return willing(sample.notes.filter(counts__isnull=True), "note")


def scheme_for(sample: AuditSample, release: Release) -> Scheme:
    """Kinds as they were, so that no leak goes away by its label being given a kind that the policy keeps."""
    return Scheme("audit", {**scheme_of(sample.project).kinds, **sample.scheme.kinds, **release.scheme.kinds})


def count_leaks(row: SampledNote, gold: Sequence[Span], key: AnswerKey, release: Release, scheme: Scheme) -> None:
    """Fill in `row`, unsaved, exactly as a release's leaks against gold are counted."""
    count = LeakCount(scheme, release.rules, release.project.language)
    leaks = count.add(row.patient, key.original.text, gold, key.replacements)
    row.counts = {kind: [one["spans"], one["leaks"]] for kind, one in count.figures()["by_kind"].items()}
    row.leaks, row.has_leak = [span.as_dict() for span in sorted(leaks)], bool(leaks)


def score_note(item: Item) -> None:
    # Two last notes that are finished at once take turns here, so that one of them sees the other.
    sample = AuditSample.objects.select_for_update(of=["self"]).select_related("release").get(batch=item.batch_id)
    row = waiting_notes(sample).filter(note=item.note_id).first()
    if row and not sample.finished_at:
        release = sample.release
        key = release.answer_keys().get(note__source=item.note_id)
        gold = item.gold_spans
        count_leaks(row, gold, key, release, scheme_for(sample, release))
        row.spans = item.gold
        row.familiar = all(_had_seen_spans(one, key, release) for one in Assignment.objects.live().filter(item=item))
        sure = [span for span, change in zip(key.spans, key.replacements, strict=True) if _is_sure(span, change)]
        row.sure, row.confirmed = len(sure), sum(any(overlap(one, own) for own in gold) for one in sure)
        row.save()
    close_if_done(sample)


def close_if_done(sample: AuditSample) -> None:
    """Also called on reading, since the last notes to wait may be of a patient who has opted out."""
    if sample.finished_at or waiting_notes(sample).exists():
        return
    with transaction.atomic():
        now = timezone.now()
        if AuditSample.objects.filter(id=sample.id, finished_at=None).update(finished_at=now, bias=_bias_of(sample)):
            Batch.objects.filter(id=sample.batch_id).update(closed_at=now)
            leaking = sample.notes.filter(has_leak=True).order_by().values("patient").distinct().count()
            FINISHED.record(actor=None, project=sample.project, target=sample, patients_with_leak=leaking)
    sample.refresh_from_db(fields=["finished_at", "bias"])


def _bias_of(sample: AuditSample) -> str:
    """Annotators who tag nothing find no leak, so what the release did find serves as a check on their care."""
    read = list(sample.notes.filter(counts__isnull=False).values_list("familiar", "sure", "confirmed"))
    familiar, sure, confirmed = (sum(row[column] for row in read) for column in range(3))
    if 2 * familiar > len(read):
        return AuditSample.Bias.SIGHTED
    return AuditSample.Bias.CARELESS if 2 * confirmed < sure else ""


def _is_sure(span: Span, change: Replacement) -> bool:
    return not change.kept and (span.score is None or span.score >= _SURE)


def _had_seen_spans(work: Assignment, key: AnswerKey, release: Release) -> bool:
    """Whether this annotator could repeat the release's own misses, by having made them or seen them."""
    earlier = Assignment.objects.filter(annotator=work.annotator_id, item__note=key.original.id)
    earlier = earlier.exclude(opened_at=None).exclude(id=work.id)
    before = set(earlier.values_list("item__batch__purpose", "item__suggested"))
    blind = {(Batch.Purpose.AUDIT, False)} | (set() if release.layer_id else {(Batch.Purpose.TEST, False)})
    if before - blind:
        return True
    read = Entry.objects.filter(actor=work.annotator_id, action=NOTE_READ.name, at__lt=work.opened_at)
    if before:  # That blind work is in the trail as reading too, so only what came after it counts.
        read = read.filter(at__gt=earlier.aggregate(last=Max("finished_at"))["last"] or work.opened_at)
    return read.filter(target__in=[key.original.uid, key.note.uid]).exists()
