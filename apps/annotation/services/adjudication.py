"""Settling a note's gold."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import User
from apps.annotation.access import items_for, to_adjudicate
from apps.annotation.core import conflicts, marks, misses
from apps.annotation.models import Adjudication, Item
from apps.annotation.services.editing import REOPEN, Edit, apply_edit
from apps.annotation.services.standing import live_assignments, locked, update_standing, versions_in
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.access import record_reading
from apps.exports.services import gated_transaction
from apps.projects.access import Access

SETTLED = Action("adjudication.settle", "Settled a note's gold")
REOPENED = Action("adjudication.reopen", "Reopened a note's gold")

HELD_FOR = timedelta(minutes=15)


def next_to_adjudicate(access: Access) -> Item | None:
    """The first note that waits, preferring one that no other adjudicator has open."""
    waiting = to_adjudicate(access)
    held = Q(adjudication__held_until__gt=timezone.now()) & ~Q(adjudication__held_by=access.user)
    return waiting.exclude(held).first() or waiting.first()


@gated_transaction()
def open_adjudication(access: Access, item: Item) -> Adjudication:
    """The note's draft, made or brought up to date, with the record that it is being shown."""
    item = locked(item)
    draft = current_draft(item)
    now = timezone.now()
    if draft.opened_at is None and not draft.finished:
        draft.spans = marks.dump(conflicts.with_proposals(draft.marks, _tagged_elsewhere(access, item)))
    draft.opened_at, draft.held_by, draft.held_until = draft.opened_at or now, access.user, now + HELD_FOR
    draft.save()
    record_reading(access, item.note)
    return draft


def current_draft(item: Item) -> Adjudication:
    """Call this with the item locked."""
    assignments = live_assignments(item)
    if not all(one.finished for one in assignments):
        raise ClinSynthError("An annotator has this note open. It can be adjudicated once they have finished.")
    versions = versions_in(assignments)
    draft = Adjudication.objects.filter(item=item).first()
    if draft is None:
        draft = Adjudication(item=item, spans=marks.dump(conflicts.first_draft(versions)))
    elif draft.versions == versions:
        return draft
    else:
        # Where the note is gold without an adjudicator, an abandoned draft must not pass for that gold.
        fresh = item.state == Item.State.GOLD
        spans = conflicts.first_draft(versions) if fresh else conflicts.redraft(draft.marks, draft.versions, versions)
        draft.spans, draft.revision = marks.dump(spans), draft.revision + 1
        draft.outdated, draft.settled_by = draft.outdated or draft.settled_by_id is not None, None
    draft.basis = {who: [span.as_dict() for span in sorted(spans)] for who, spans in versions.items()}
    draft.finished_at = timezone.now() if item.state == Item.State.GOLD else None
    draft.save()
    return draft


def save_adjudication(*, actor: User, item: Item, edit: Edit) -> Adjudication:
    # A draft that has to be brought up to date stays so, even if the change is then refused as stale.
    with transaction.atomic():
        current_draft(locked(item))
    with transaction.atomic():
        item = locked(item)
        draft = current_draft(item)
        if apply_edit(actor, item, draft, edit):
            if edit.action == REOPEN:
                REOPENED.record(actor=actor, project=item.batch.project, target=item)
            elif edit.action:
                draft.settled_by, draft.outdated = actor, False
                SETTLED.record(actor=actor, project=item.batch.project, target=item, spans=len(draft.spans))
            draft.save()
            update_standing(item)
    return draft


def _tagged_elsewhere(access: Access, item: Item) -> list[marks.Mark]:
    others = items_for(access).filter(note__patient=item.note.patient_id, state=Item.State.GOLD).exclude(id=item.id)
    strings = misses.tagged_strings((other.note.text, other.gold_spans) for other in others.select_related("note"))
    found = misses.tagged_elsewhere(item.note.text, [], strings)
    return [marks.Mark.of(span, unconfirmed=True, source=misses.PATIENT) for span in found]
