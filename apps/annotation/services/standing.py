"""Where a note stands on its way to gold. Everything that changes its drafts ends with `update_standing`."""

from collections.abc import Callable

from apps.annotation.core import conflicts
from apps.annotation.models import Adjudication, Assignment, Item, Miss
from apps.corpora.core.coverage import leaks
from apps.corpora.core.notes import Span

Watcher = Callable[[Item], None]

_WATCHERS: list[Watcher] = []


def audit_watcher(watch: Watcher) -> Watcher:
    """Register what is done with an audit's note as it becomes gold, in the same transaction."""
    _WATCHERS.append(watch)
    return watch


def locked(item: Item) -> Item:
    """The item as it is now. Changes to one note take turns, whoever makes them."""
    rows = Item.objects.select_for_update(of=["self"]).select_related("batch__project", "note")
    return rows.defer("note__folded").get(id=item.id)


def live_assignments(item: Item) -> list[Assignment]:
    return list(Assignment.objects.live().filter(item=item))


def versions_in(assignments: list[Assignment]) -> dict[str, set[Span]]:
    return {str(one.annotator_id): set(one.confirmed) for one in assignments if one.annotator_id}


def needs_adjudicator(item: Item, versions: conflicts.Versions) -> bool:
    return bool(conflicts.disputed(versions)) or (len(versions) == 1 and not item.batch.single_is_gold)


def update_standing(item: Item) -> None:
    if item.batch.is_practice:
        return
    assignments = live_assignments(item)
    versions = versions_in(assignments)
    if item.batch.is_audit:
        if item.state != Item.State.GOLD and assignments and all(one.finished for one in assignments):
            _close_audited(item, versions)
        return
    ruling = Adjudication.objects.filter(item=item).first()
    current = ruling is not None and ruling.versions == versions
    state, gold = Item.State.WAITING, None
    if ruling and (ruling.outdated or (ruling.settled_by_id and not current)):
        state = Item.State.STALE
    elif ruling and ruling.settled_by_id and ruling.finished:
        state, gold = Item.State.GOLD, conflicts.attributed(ruling.marks, versions, str(ruling.settled_by_id))
    elif not all(one.finished for one in assignments):
        state = Item.State.ANNOTATING
    elif not needs_adjudicator(item, versions) and not (ruling and current and not ruling.finished):
        state, gold = Item.State.GOLD, conflicts.attributed(conflicts.first_draft(versions), versions, None)
    if (item.state, item.gold) != (state, gold):
        item.state, item.gold = state, gold
        item.save(update_fields=["state", "gold"])
        _drop_misses_that_gold_covers(item)


def _close_audited(item: Item, versions: conflicts.Versions) -> None:
    item.state, item.gold = Item.State.GOLD, [span.as_dict() for span in conflicts.union(versions)]
    item.save(update_fields=["state", "gold"])
    for watch in _WATCHERS:
        watch(item)


def _drop_misses_that_gold_covers(item: Item) -> None:
    for miss in Miss.objects.filter(item=item, accepted=None):
        if not leaks(item.note.text, [miss.span], item.gold_spans):
            miss.delete()
