"""Agreement over the work that a person may see."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from apps.accounts.models import User
from apps.annotation.access import items_for
from apps.annotation.core.agreement import Agreement, Annotated, Tally, agreement
from apps.annotation.models import Assignment, Batch, Item
from apps.annotation.services.standing import versions_in
from apps.base.models import in_batches
from apps.projects.access import Access


@dataclass(frozen=True, slots=True)
class Pair:
    annotators: list[User]
    tally: Tally


@dataclass(frozen=True, slots=True)
class AgreementReport:
    measures: Agreement
    pairs: list[Pair]
    suggested_notes: int  # Both annotators began from the same suggestions, which makes them agree more.


def agreement_report(access: Access, batch: Batch | None = None) -> AgreementReport:
    items = items_for(access).filter(batch=batch) if batch else items_for(access)
    finishers = Count("assignments", filter=Q(assignments__withdrawn=False, assignments__finished_at__isnull=False))
    shared = Item.objects.filter(id__in=items.annotate(finishers=finishers).filter(finishers__gt=1).values("id"))
    measures = agreement(_annotated(shared))
    people = User.objects.in_bulk({who for pair in measures.pairs for who in pair})
    pairs = [
        Pair(sorted((people[UUID(who)] for who in pair), key=str), tally) for pair, tally in measures.pairs.items()
    ]
    pairs.sort(key=lambda pair: list(map(str, pair.annotators)))
    return AgreementReport(measures, pairs, shared.filter(suggested=True).count())


def _annotated(items: QuerySet[Item]) -> Iterator[Annotated]:
    for rows in in_batches(items.select_related("note").only("note__text", "note__patient")):
        finished: defaultdict[UUID, list[Assignment]] = defaultdict(list)
        for one in Assignment.objects.done().filter(item__in=rows):
            finished[one.item_id].append(one)
        for item in rows:
            yield Annotated(item.note.text, item.note.patient_id, versions_in(finished[item.id]))
