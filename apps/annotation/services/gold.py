"""Freezing the gold so far as a version."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet

from apps.accounts.models import User
from apps.annotation.models import Batch, GoldVersion, Item
from apps.annotation.services.guidelines import current_number
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import willing
from apps.corpora.models import Corpus, Entry, Layer, Note
from apps.corpora.storing import new_entry
from apps.corpora.summaries import summarise_layer

FROZEN = Action("gold.freeze", "Froze a version of the gold")

PURPOSES = (Batch.Purpose.TRAINING, Batch.Purpose.TEST)


@dataclass(frozen=True, slots=True)
class Pool:
    """The gold so far, of one corpus and for one purpose."""

    corpus: Corpus
    purpose: str
    notes: int
    rows: list[tuple[int, str, bool, list[dict[str, Any]]]]  # The note, how it was picked, if suggested, its spans.
    latest: GoldVersion | None

    @property
    def gold_notes(self) -> int:
        return len(self.rows)

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.rows, sort_keys=True).encode()).hexdigest()

    @property
    def has_news(self) -> bool:
        return bool(self.rows) and (self.latest is None or self.latest.digest != self.digest)


def items_of(corpus: Corpus, purpose: str) -> QuerySet[Item]:
    return willing(Item.objects.filter(batch__in=corpus.batches.filter(purpose=purpose)), "note")


def pool_of(corpus: Corpus, purpose: str) -> Pool:
    return pools_of([corpus], [purpose])[0]


def pools_of(corpora: Sequence[Corpus], purposes: Sequence[str]) -> list[Pool]:
    batches = Batch.objects.filter(corpus__in=corpora, purpose__in=purposes)
    items = willing(Item.objects.filter(batch__in=batches), "note")
    sizes = items.order_by().values_list("batch__corpus", "batch__purpose").annotate(Count("id"))
    counts, rows = {(corpus, purpose): count for corpus, purpose, count in sizes}, defaultdict(list)
    for item in items.filter(state=Item.State.GOLD).order_by("note_id").select_related("batch").defer("predicted"):
        batch = item.batch
        rows[batch.corpus_id, batch.purpose].append((item.note_id, batch.picked, item.assisted, item.gold or []))
    latest = {(one.corpus_id, one.purpose): one for one in GoldVersion.objects.filter(corpus__in=corpora).reverse()}
    return [
        Pool(corpus, purpose, counts.get(key, 0), rows[key], latest.get(key))
        for corpus in corpora
        for purpose in purposes
        for key in [(corpus.id, purpose)]
    ]


@transaction.atomic
def freeze(*, actor: User, corpus: Corpus, purpose: str, comment: str = "") -> GoldVersion:
    """A new version, or the latest if nothing has changed since. One transaction, so that it is of one moment."""
    if purpose == Batch.Purpose.AUDIT:
        raise ClinSynthError("An audit's gold is not frozen. To train on it, spend the sample on its own page.")
    Corpus.with_drafts.select_for_update(no_key=True).get(id=corpus.id)
    pool = pool_of(corpus, purpose)
    if not pool.rows:
        raise ClinSynthError(f"No note of this corpus's {purpose} batches is gold yet. Finish and adjudicate some.")
    if pool.latest and not pool.has_news:
        return pool.latest
    number = pool.latest.number + 1 if pool.latest else 1
    name = f"{Batch.Purpose(purpose).label} gold, version {number}"
    layer = corpus.layers.create(name=name, origin=Layer.Origin.GOLD, created_by=actor)
    Entry.objects.bulk_create(
        new_entry(None, layer, Note(id=note), spans, picked=picked, suggested=suggested)
        for note, picked, suggested, spans in pool.rows
    )
    summarise_layer(layer, None)
    layer.save()
    version = GoldVersion.objects.create(
        corpus=corpus,
        layer=layer,
        purpose=purpose,
        number=number,
        comment=comment,
        digest=pool.digest,
        left_out=pool.notes - pool.gold_notes,
        guidelines=current_number(corpus.project),
    )
    FROZEN.record(actor=actor, project=corpus.project, target=layer, number=number, notes=layer.note_count)
    return version
