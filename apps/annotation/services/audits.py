"""Batches that audit a release. Whoever draws one chooses its notes, and is told as each becomes gold.

Their gold is in no layer and no version, so nothing can train on it. Nobody adjudicates it: what any annotator tags is
an identifier, and a finished note stays finished, so that a leak cannot be argued or edited away.
"""

import random
from collections.abc import Sequence

from django.db.models import Q
from django.db.models.functions import Length
from django.utils import timezone

from apps.accounts.models import User
from apps.annotation.core.sampling import pick_share
from apps.annotation.models import Assignment, Batch, Item
from apps.annotation.services.standing import update_standing
from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import willing
from apps.corpora.models import Corpus, Entry
from apps.projects.models import Role


def check_auditors(corpus: Corpus, annotators: Sequence[User], double_share: float) -> None:
    """An audit cannot be given up, so it must not begin with work that nobody could do."""
    everyone = set(corpus.project.people(Role.ANNOTATOR))
    if stranger := next((user for user in annotators if user not in everyone), None):
        raise ClinSynthError(f"{stranger} is not an annotator of this project.")
    if double_share and len(set(annotators) or everyone) < 2:
        raise ClinSynthError("Annotating notes twice needs two annotators. Choose another too, or a share of 0.")


def open_audit(
    *,
    actor: User,
    corpus: Corpus,
    notes: Sequence[int],
    name: str,
    cap: int,
    double_share: float = 0,
    annotators: Sequence[User] = (),
) -> Batch:
    """Queue these notes in this order, whatever other batches they are in. Call it in a transaction."""
    check_auditors(corpus, annotators, double_share)
    batch = Batch.objects.create(
        project=corpus.project,
        corpus=corpus,
        name=name,
        purpose=Batch.Purpose.AUDIT,
        picked=Entry.Picked.RANDOM,
        size=len(notes),
        cap=cap,
        seed=0,
        double_share=double_share,
        single_is_gold=True,
        suggestions=False,
        unassisted_share=1,
        created_by=actor,
    )
    batch.annotators.set(annotators)
    lengths = dict(corpus.notes.filter(id__in=notes).values_list("id", Length("text")))
    items = Item.objects.bulk_create(
        Item(batch=batch, note_id=note, number=number, length=lengths[note]) for number, note in enumerate(notes, 1)
    )
    twice = [items[place] for place in pick_share(len(items), double_share, random.SystemRandom())]
    Assignment.objects.bulk_create(Assignment(item=item) for item in items + twice)
    return batch


def copy_for_training(*, actor: User, audit: Batch) -> Batch:
    """An ordinary training batch with the audit's annotations, less test patients and notes that training has."""
    taken = Item.objects.filter(batch__in=audit.project.batches.all())
    tested, trained = (taken.filter(batch__purpose=purpose) for purpose in (Batch.Purpose.TEST, Batch.Purpose.TRAINING))
    elsewhere = (
        Q(note__patient__in=tested.values("note__patient"))
        | Q(note__digest__in=tested.values("note__digest"))
        | Q(note__in=trained.values("note"))
    )
    originals = list(willing(audit.items.filter(state=Item.State.GOLD), "note").exclude(elsewhere))
    if not originals:
        raise ClinSynthError("Every note of this sample is in a training batch already, or is of a test patient.")
    kept = ("project", "corpus", "picked", "cap", "seed", "double_share", "single_is_gold", "unassisted_share")
    batch = Batch.objects.create(
        name=f"{audit.name} (spent)",
        purpose=Batch.Purpose.TRAINING,
        size=len(originals),
        suggestions=False,
        closed_at=timezone.now(),
        created_by=actor,
        **{name: getattr(audit, name) for name in kept},
    )
    copies = {
        item.id: Item(batch=batch, note_id=item.note_id, number=number, length=item.length)
        for number, item in enumerate(originals, 1)
    }
    Item.objects.bulk_create(copies.values())
    done = ("annotator_id", "spans", "opened_at", "finished_at", "guidelines")
    Assignment.objects.bulk_create(
        Assignment(item=copies[one.item_id], **{name: getattr(one, name) for name in done})
        for one in Assignment.objects.done().filter(item__in=list(copies))
    )
    for item in copies.values():
        update_standing(item)
    return batch
