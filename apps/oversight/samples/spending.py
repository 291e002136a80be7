"""Putting a sample's gold to use, after which it can no longer vouch for a release."""

from contextlib import suppress

from django.db import transaction

from apps.accounts.models import User
from apps.annotation.models import Batch
from apps.annotation.services.audits import copy_for_training
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import willing
from apps.oversight.models import AuditSample
from apps.projects.access import Access
from apps.releases.models import Fix
from apps.releases.services import fixing
from apps.releases.services.starting import check_open

SPENT = Action("sample.spend", "Spent an audit sample")


@transaction.atomic
def spend_on_training(*, actor: User, sample: AuditSample) -> Batch:
    """A training batch with a copy of its annotations. The audit's own stay as they were counted."""
    sample = _spend(actor, sample, AuditSample.Use.TRAINING)
    if sample.training_batch_id:
        raise ClinSynthError("This sample's gold is in training already.")
    sample.training_batch = batch = copy_for_training(actor=actor, audit=sample.batch)
    sample.save(update_fields=["training_batch"])
    return batch


@transaction.atomic
def spend_on_fixes(access: Access, sample: AuditSample) -> list[Fix]:
    """Each leak becomes a fix in all of its patient's notes, which waits for the release's next version."""
    release = sample.release
    fixing.check_sighted(access, release)
    check_open(release)
    _spend(access.user, sample, AuditSample.Use.FIXING)
    leaking = {row.note_id: row for row in willing(sample.notes.filter(has_leak=True), "note")}
    fixes = []
    for key in release.answer_keys().filter(note__source__in=leaking):
        for leak in leaking[key.original.id].leak_spans:
            text = key.original.text[leak.start : leak.end]
            with suppress(ClinSynthError):  # A patient's second mention is covered by the fix for the first.
                fix = fixing.draft_fix(
                    access,
                    release,
                    type=Fix.Type.MISS,
                    text=text,
                    label=leak.label,
                    scope=Fix.Scope.PATIENT,
                    note=key.note,
                )
                fixes.append(fixing.add_fix(fix))
    if not fixes:
        raise ClinSynthError("This sample has no leak that still needs a fix.")
    return fixes


def _spend(actor: User, sample: AuditSample, use: AuditSample.Use) -> AuditSample:
    sample = AuditSample.objects.select_for_update().get(id=sample.id)
    if sample.finished_at is None:
        raise ClinSynthError("A sample can be used once its last note is finished, and not before.")
    sample.spent_on = sample.spent_on or use
    sample.save(update_fields=["spent_on"])
    SPENT.record(actor=actor, project=sample.project, target=sample, use=use.value)
    return sample
