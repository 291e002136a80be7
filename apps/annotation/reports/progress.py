"""How far a batch has come, for its manager and for each annotator. Nothing here counts anyone's spans."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Prefetch, Q, QuerySet, Sum

from apps.accounts.models import User
from apps.annotation.access import open_batches, own_assignments, queue_for
from apps.annotation.core.effort import Estimate, estimate, minutes_a_note
from apps.annotation.models import Assignment, Batch, Item
from apps.annotation.reports.practice import scores_in
from apps.annotation.services.plans import timings_of
from apps.annotation.services.queue import practice_ahead
from apps.corpora.core.scores import Matches
from apps.projects.access import Access
from apps.projects.models import Role


@dataclass(frozen=True, slots=True)
class Workload:
    annotator: User
    finished: int
    open: int
    active_seconds: float
    minutes_a_note: float | None
    is_annotator: bool
    practice: Matches | None


@dataclass(frozen=True, slots=True)
class Progress:
    notes: int
    annotations: int
    finished: int
    queued: int
    gold: int
    waiting: int
    stale: int
    suggested: int
    active_seconds: float
    left: Estimate
    people: list[Workload]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class OwnProgress:
    batch: Batch
    finished: int
    open: int
    available: int  # In the shared queue, where others may get there first.
    active_seconds: float
    practice: Matches | None

    @property
    def left(self) -> int:
        return self.open + self.available


def progress_of(batch: Batch) -> Progress:
    rows = Assignment.objects.filter(item__batch=batch)
    live = rows.live()
    states = Counter(batch.items.values_list("state", flat=True))
    left = list(rows.unfinished().values_list("item", "item__length"))
    queued = live.filter(annotator=None).count()
    annotators = set(batch.project.people(Role.ANNOTATOR))
    drawing = annotators & set(batch.annotators.all() or annotators)
    people = _workloads(batch, annotators)
    warnings = [
        f"{one.annotator} is no longer an annotator, and has unfinished notes. Give them to someone else."
        for one in people
        if one.open and not one.is_annotator and not batch.is_practice
    ]
    if queued and not drawing:
        warnings.append("Nobody can draw from this batch. Give someone the role of annotator.")
    elif queued and len(drawing) == 1 and live.count() > states.total():
        warnings.append("Some notes are annotated twice, which needs a second annotator.")
    return Progress(
        notes=states.total(),
        annotations=live.count(),
        finished=rows.done().count(),
        queued=queued,
        gold=states[Item.State.GOLD],
        waiting=states[Item.State.WAITING],
        stale=states[Item.State.STALE],
        suggested=batch.items.filter(suggested=True).count(),
        active_seconds=sum(one.active_seconds for one in people),
        left=estimate(len(dict(left)), len(left), sum(length for _, length in left), timings_of(batch.project)),
        people=people,
        warnings=warnings,
    )


def items_with_work(batch: Batch) -> QuerySet[Item]:
    """Each has its live assignments in `work`, without their spans."""
    work = Assignment.objects.live().select_related("annotator").defer("spans")
    items = batch.items.select_related("note").defer("predicted", "answer", "gold", "note__text", "note__folded")
    return items.prefetch_related(Prefetch("assignments", work, to_attr="work"))


def _workloads(batch: Batch, annotators: set[User]) -> list[Workload]:
    work: defaultdict[User, list[Assignment]] = defaultdict(list)
    taken = Assignment.objects.filter(item__batch=batch).exclude(annotator=None)
    for one in taken.prefetch_related("annotator").defer("spans"):
        if one.annotator:
            work[one.annotator].append(one)
    scores = scores_in([batch], work)
    return [
        Workload(
            annotator=person,
            finished=sum(one.finished for one in own),
            open=sum(not one.finished and not one.withdrawn for one in own),
            active_seconds=sum(one.active_seconds for one in own),
            minutes_a_note=minutes_a_note([one.active_seconds for one in own if one.finished]),
            is_annotator=person in annotators,
            practice=scores.get((batch.id, person.id)),
        )
        for person, own in sorted(work.items(), key=lambda entry: entry[0].name)
    ]


def own_progress(access: Access, batch: Batch) -> OwnProgress:
    return _own_progress_in(access, [batch])[0]


def _own_progress_in(access: Access, batches: list[Batch]) -> list[OwnProgress]:
    own = own_assignments(access).filter(item__batch__in=batches).order_by().values_list("item__batch")
    totals = own.annotate(
        done=Count("finished_at"), open=Count("id", filter=Q(finished_at=None)), time=Sum("active_seconds")
    )
    sums = {batch: rest for batch, *rest in totals}
    available: dict[UUID, int] = {}
    if practice := [batch for batch in batches if batch.is_practice]:
        ahead = practice_ahead(access).filter(batch__in=practice)
        available.update(ahead.order_by().values_list("batch").annotate(Count("id")))
    if shared := [batch for batch in batches if not batch.is_practice]:
        places = queue_for(access).filter(item__batch__in=shared)
        available.update(places.order_by().values_list("item__batch").annotate(Count("item", distinct=True)))
    scores = scores_in(batches, [access.user])
    return [
        OwnProgress(
            batch, finished, unfinished, available.get(batch.id, 0), seconds, scores.get((batch.id, access.user.id))
        )
        for batch in batches
        for finished, unfinished, seconds in [sums.get(batch.id, (0, 0, 0))]
    ]


def own_work(access: Access) -> list[OwnProgress]:
    """Practice first, as the queue offers it."""
    mine = Q(id__in=open_batches(access).values("id")) | Q(id__in=own_assignments(access).values("item__batch"))
    batches = sorted(access.project.batches.filter(mine), key=lambda batch: not batch.is_practice)
    return [one for one in _own_progress_in(access, batches) if one.finished or one.left]
