"""Working through a large input one patient at a time, on several processes and in bounded memory."""

import gc
import pickle
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, groupby, islice
from typing import TypeVar

from apps.base.core.errors import ClinSynthError
from apps.base.core.loading import Load, loading
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note
from apps.ml.devices import holds_gpu
from apps.taggers.core.processes import WORKER_DIED, available_cores, follow_parent, process_context

Result = TypeVar("Result")
# Notes and results travel as the rows of the spool, so that the workers do all the pickling between them.
Batch = list[list[tuple[int, bytes]]]  # Whole patients: each note's position in the input, and the note.
Results = list[tuple[int, str, bytes]]  # The same position, the sort key and the result.
Work = Callable[[Batch], Results]

_LEAST_BATCH, _MOST_BATCH = 15_000, 300_000  # In bytes of notes.
_work: Work


def map_patients(
    function: Callable[[list[Note]], Sequence[Result]],
    notes: Iterable[Note],
    *,
    workers: int | None = None,
    progress: Progress = unwatched,
    step: str = "Tagging",
    sort_key: Callable[[Result], str] | None = None,
    lists: Sequence[Load] = (),
) -> Iterator[Result]:
    """Call `function` on each patient's notes, wherever they lie, and yield its results: one for each note.

    They come in input order, or else by `sort_key`. Both functions and the results must pickle. Notes and results wait
    on disk, in a temporary database that has no name and that only this process can open. `lists` are those that
    `function` will need: they are loaded on all the cores at once, and the workers then share them.
    """
    workers = workers or available_cores()
    try:
        with closing(sqlite3.connect("")) as spool:
            spool.executescript(
                "PRAGMA journal_mode = OFF;"
                "CREATE TABLE notes (position INTEGER PRIMARY KEY, patient BLOB, note BLOB);"
                "CREATE INDEX by_patient ON notes (patient, position);"
                "CREATE TABLE results (position INTEGER PRIMARY KEY, rank TEXT, result BLOB);"
                "CREATE INDEX by_rank ON results (rank);"  # Or they would be sorted last, with no worker to help.
            )
            total = done = size = 0
            with _loading(lists, workers):
                for total, note in enumerate(notes, 1):
                    row = total, note.patient_key.encode(errors="surrogatepass"), pickle.dumps(note)
                    spool.execute("INSERT INTO notes VALUES (?, ?, ?)", row)
                    size += len(row[2])
            progress(step, 0, total)
            for rows in _run(partial(_apply, function, sort_key), _batches(spool, size, workers), workers):
                spool.executemany("INSERT INTO results VALUES (?, ?, ?)", rows)
                done += len(rows)
                progress(step, done, total)
            for (result,) in spool.execute("SELECT result FROM results ORDER BY rank, position"):
                yield pickle.loads(result)
    except sqlite3.OperationalError as error:
        raise ClinSynthError(f"cannot use the temporary folder ({error}); set TMPDIR to one with room") from error


@contextmanager
def _loading(lists: Sequence[Load], workers: int) -> Iterator[None]:
    # Workers that are not forked share nothing, and load what they need.
    if lists and workers > 1 and process_context().get_start_method() == "fork":
        with _pool(min(workers, len(lists))) as pool, loading(lists, pool):
            yield
    else:
        yield


def _batches(spool: sqlite3.Connection, total: int, workers: int) -> Iterator[Batch]:
    """A worker idles while it waits for each, so they are large, but for the first and the last few."""
    batch: Batch = []
    size = given = 0
    rows = spool.execute("SELECT patient, position, note FROM notes ORDER BY patient, position")
    for _, group in groupby(rows, key=lambda row: row[0]):
        batch.append([(position, note) for _, position, note in group])
        size += sum(len(note) for _, note in batch[-1])
        if size >= max(_LEAST_BATCH, min(_MOST_BATCH, given, (total - given) // (4 * workers))):
            yield batch
            batch, size, given = [], 0, given + size
    if batch:
        yield batch


def _run(work: Work, batches: Iterator[Batch], workers: int) -> Iterator[Results]:
    # The first batch runs here. A small input then starts no process, and forked workers share what it loaded.
    for batch in islice(batches, 1):
        yield work(batch)
    ahead = list(islice(batches, workers))
    with _uncollected():
        # One process keeps a GPU busy, and each more would need its own copy of the model.
        if len(ahead) < 2 or holds_gpu():
            yield from map(work, chain(ahead, batches))
            return
        with _pool(len(ahead), work) as pool:
            pending: deque[Future[Results]] = deque()
            for batch in chain(ahead, batches):
                pending.append(pool.submit(_apply_in_worker, batch))
                if len(pending) > 3 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


@contextmanager
def _uncollected() -> Iterator[None]:
    """Hides the lists from the garbage collector, whose visits take time and make each worker copy their memory."""
    was_frozen = gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if not was_frozen:
            gc.unfreeze()


@contextmanager
def _pool(size: int, work: Work | None = None) -> Iterator[ProcessPoolExecutor]:
    pool = ProcessPoolExecutor(size, process_context(), initializer=_start_worker, initargs=(work,))
    try:
        yield pool
    except BrokenProcessPool:
        raise ClinSynthError(WORKER_DIED) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _apply(
    function: Callable[[list[Note]], Sequence[Result]], sort_key: Callable[[Result], str] | None, batch: Batch
) -> Results:
    return [
        (position, sort_key(result) if sort_key else "", pickle.dumps(result))
        for own in batch
        for (position, _), result in zip(own, function([pickle.loads(note) for _, note in own]), strict=True)
    ]


def _apply_in_worker(batch: Batch) -> Results:
    return _work(batch)


def _start_worker(work: Work | None) -> None:
    global _work
    if work:
        _work = work
    follow_parent()
