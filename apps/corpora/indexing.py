"""Keeping and reading the search index. Notes that it does not cover are all candidates, so it may lag behind."""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from apps.base.core.progress import Progress, unwatched
from apps.base.queries import among, insert_plainly
from apps.corpora.core import bloom, sieve
from apps.corpora.models import Corpus, Note, Segment, Slice
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.tidying import Transaction

Ids = NDArray[np.int64]

# The most for which PostgreSQL keeps a slice inside its row. Fewer notes than this are quickly searched one by one.
SEGMENT_NOTES = 15_000
_NOTES_AT_ONCE = 320  # Whole bytes of bits, and whole groups.
_FIRST_BLOOM_ROW = sieve.BUCKETS  # The filters' rows are stored as further slices.
_STORED_ID = "<i8"


def ids_of(notes: QuerySet[Note]) -> Ids:
    return np.fromiter(notes.values_list("pk", flat=True), np.int64)


def key_range(corpus: UUID, after: int = 0) -> tuple[int, int] | None:
    """The lowest and highest primary key of a corpus's rows, if it has any. An index alone gives them.

    Without such bounds, PostgreSQL may seek a large corpus's first notes by walking through all of another's.
    """
    keys = Note.with_drafts.filter(corpus=corpus, pk__gt=after).order_by("pk").values_list("pk", flat=True)
    low, high = keys.first(), keys.last()
    return (low, high) if low and high else None


def lagging(corpora: QuerySet[Corpus]) -> list[Corpus]:
    """Those with a segment's worth of notes outside the index, unless a job's drafts are in the way."""
    drafts = Segment.with_drafts.exclude(id__in=Segment.objects.all()).values("corpus")
    large = corpora.filter(note_count__gte=SEGMENT_NOTES).exclude(id__in=drafts)
    return [corpus for corpus in large if Index(corpus).lags()]


def index_stored_notes(tell: Callable[[str], None]) -> None:
    """For corpora that have no index of this version. In a project with jobs under way, a job will build it."""
    Segment.with_drafts.exclude(version=sieve.VERSION).delete()
    busy = Job.objects.filter(state__in=UNFINISHED).values("project")
    for corpus in lagging(Corpus.objects.exclude(project__in=busy)):
        tell(f"Indexing a corpus of {corpus.note_count:,} notes for search.")
        with transaction.atomic():
            extend(corpus, None, nullcontext, unwatched)


def extend(corpus: Corpus, job: Job | None, write: Transaction, progress: Progress) -> int:
    """Index the published notes that are not yet covered, and count them.

    Imports take turns, and other corpora never grow, so these come after all that are covered.
    """
    index = Index(corpus)
    ids = ids_of(Note.seen_by(None).filter(corpus=corpus, pk__gt=index.last).order_by(corpus.note_order))
    for number, start in enumerate(range(0, len(ids), SEGMENT_NOTES), len(index.segments)):
        progress("Indexing for search", start, len(ids))
        _add_segment(ids[start : start + SEGMENT_NOTES], write, job=job, corpus=corpus, number=number)
    return len(ids)


def _add_segment(ids: Ids, write: Transaction, **fields: Any) -> None:
    slices, words = _blank_tables(len(ids))
    for start in range(0, len(ids), _NOTES_AT_ONCE):
        stop = start + _NOTES_AT_ONCE
        own_slices, own_words = _bits_of(ids[start:stop])
        slices[:, start // 8 : stop // 8] = own_slices
        words[:, start // bloom.GROUP : stop // bloom.GROUP] = own_words
    with write():
        notes = ids.astype(_STORED_ID).tobytes()
        _store(Segment.with_drafts.create(version=sieve.VERSION, notes=notes, **fields), slices, words)


def _blank_tables(notes: int) -> tuple[NDArray[np.uint8], bloom.Words]:
    slices = np.zeros((sieve.BUCKETS, -(-notes // 8)), np.uint8)
    return slices, np.zeros((bloom.ROWS, -(-notes // bloom.GROUP)), bloom.WORD)


def _bits_of(ids: Ids, gone: Collection[int] = ()) -> tuple[NDArray[np.uint8], bloom.Words]:
    rows = Note.with_drafts.filter(pk__in=among(ids.tolist())).values_list("pk", "folded", "meta")
    found: dict[int, tuple[str, Any]] = {pk: ("", {}) if pk in gone else (folded, meta) for pk, folded, meta in rows}
    notes = [found[pk] for pk in ids.tolist()]
    return sieve.slices_of(notes), bloom.rows_of([folded for folded, _ in notes])


def _store(segment: Segment, slices: NDArray[np.uint8], words: bloom.Words) -> None:
    rows = (
        (first + number, table[number].tobytes())
        for first, table in ((0, slices), (_FIRST_BLOOM_ROW, words))
        for number in np.flatnonzero(table.any(axis=1)).tolist()
    )
    insert_plainly(Slice, ("bucket", "bits"), rows, segment=segment.id)


def forget(notes: QuerySet[Note]) -> None:
    """Clear the bits of notes that are being erased, from which one could test guesses at their words."""
    gone = ids_of(notes)
    for segment in Segment.with_drafts.filter(corpus__in=notes.values("corpus"), version=sieve.VERSION):
        ids = np.frombuffer(segment.notes, _STORED_ID)
        if not (places := np.isin(ids, gone)).any():
            continue
        slices, words = _blank_tables(len(ids))
        stored = Slice.objects.filter(segment=segment)
        for bucket, bits in stored.values_list("bucket", "bits"):
            table, number = (slices, bucket) if bucket < _FIRST_BLOOM_ROW else (words, bucket - _FIRST_BLOOM_ROW)
            table[number] = np.frombuffer(bits, table.dtype)
        new_slices, new_words = slices & ~np.packbits(places), words.copy()
        for group in np.unique(np.flatnonzero(places) // bloom.GROUP):  # Its other notes may share the same bits.
            own = ids[group * bloom.GROUP : (group + 1) * bloom.GROUP]
            new_words[:, [group]] = _bits_of(own, set(gone.tolist()))[1]
        changed = np.concatenate([(new_slices != slices).any(axis=1), (new_words != words).any(axis=1)])
        stored.filter(bucket__in=among(np.flatnonzero(changed).tolist())).delete()
        new_slices[~changed[:_FIRST_BLOOM_ROW]] = new_words[~changed[_FIRST_BLOOM_ROW:]] = 0
        _store(segment, new_slices, new_words)


class Index:
    """A corpus's published segments. `covered` are their notes in the corpus's order, erased ones too."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        segments = Segment.objects.filter(corpus=corpus, version=sieve.VERSION).order_by("number")
        self.segments = tuple(segments.values_list("id", flat=True))
        self.covered, self._sizes, self.last = _contents(self.segments)

    def uncovered(self) -> Ids:
        """The corpus's other notes, in its order."""
        return ids_of(self._rest().order_by(self._corpus.note_order))

    def lags(self) -> bool:
        return self._rest().order_by()[:SEGMENT_NOTES].count() == SEGMENT_NOTES

    def _rest(self) -> QuerySet[Note]:
        notes = Note.objects.filter(corpus=self._corpus)
        if not self.segments:
            return notes
        keys = key_range(self._corpus.id, after=self.last)
        return notes.filter(pk__range=keys) if keys else notes.none()

    def having(self, folded_text: str, buckets: Collection[int] = ()) -> NDArray[np.bool_]:
        """For each covered note, whether it may hold this text, and has all of these further buckets."""
        buckets, masks = {*sieve.text_buckets(folded_text), *buckets}, bloom.masks_of(folded_text)
        if not (buckets and self.segments):
            return np.ones(len(self.covered), bool)
        sizes = dict(zip(self.segments, self._sizes, strict=True))
        words = _rows(self.segments, masks, _FIRST_BLOOM_ROW)
        possible = {segment: bloom.in_all(words[segment], masks, size) for segment, size in sizes.items()}
        for segment, slices in _rows([one for one in sizes if possible[one].any()], buckets).items():
            possible[segment] &= len(slices) == len(buckets) and sieve.in_all(slices.values(), sizes[segment])
        return np.concatenate(list(possible.values()))


def _rows(segments: Sequence[UUID], numbers: Collection[int], first: int = 0) -> dict[UUID, dict[int, bytes]]:
    found: dict[UUID, dict[int, bytes]] = {segment: {} for segment in segments}
    rows = Slice.objects.filter(segment__in=segments, bucket__in=[first + number for number in numbers])
    for segment, bucket, bits in rows.values_list("segment", "bucket", "bits"):
        found[segment][bucket - first] = bytes(bits)
    return found


def _contents(segments: tuple[UUID, ...]) -> tuple[Ids, Sequence[int], int]:
    """Their notes, how many each has, and the highest primary key. Small corpora take no place in the cache."""
    return _stored_contents(segments) if segments else (np.empty(0, np.int64), (), 0)


@lru_cache(maxsize=8)
def _stored_contents(segments: tuple[UUID, ...]) -> tuple[Ids, Sequence[int], int]:
    stored = dict(Segment.with_drafts.filter(id__in=segments).values_list("id", "notes"))
    parts = [np.frombuffer(stored[segment], _STORED_ID) for segment in segments]
    ids = np.concatenate(parts).astype(np.int64)
    ids.flags.writeable = False
    return ids, [len(part) for part in parts], int(ids.max())
