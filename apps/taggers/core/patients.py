"""Working through a large input one patient at a time, on several processes and in bounded memory."""

import multiprocessing
import os
import pickle
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from itertools import chain, groupby, islice
from typing import Any, TypeVar

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note
from apps.ml.devices import holds_gpu
from apps.taggers.core.processes import WORKER_DIED, available_cores, leave_signals_to_parent, process_context

Result = TypeVar("Result")
# Whole patients, each as the positions of its notes in the input, and the notes.
Batch = list[tuple[list[int], list[Note]]]
Results = list[tuple[int, Any]]

_BATCH_CHARACTERS = 100_000
_function: Callable[[list[Note]], Sequence[Any]]


def map_patients(
    function: Callable[[list[Note]], Sequence[Result]],
    notes: Iterable[Note],
    *,
    workers: int | None = None,
    progress: Progress = unwatched,
    step: str = "Tagging",
    sort_key: Callable[[Result], str] | None = None,
) -> Iterator[Result]:
    """Call `function` on each patient's notes, wherever they lie, and yield its results: one for each note.

    They come in input order, or else by `sort_key`. `function` and its results must pickle. Notes and results wait on
    disk, in a temporary database that has no name and that only this process can open.
    """
    try:
        with closing(sqlite3.connect("")) as spool:
            spool.executescript(
                "PRAGMA journal_mode = OFF;"
                "CREATE TABLE notes (position INTEGER PRIMARY KEY, patient BLOB, note BLOB);"
                "CREATE INDEX by_patient ON notes (patient, position);"
                "CREATE TABLE results (position INTEGER PRIMARY KEY, rank TEXT, result BLOB);"
            )
            total = done = 0
            for total, note in enumerate(notes, 1):
                row = total, note.patient_key.encode(errors="surrogatepass"), pickle.dumps(note)
                spool.execute("INSERT INTO notes VALUES (?, ?, ?)", row)
            progress(step, 0, total)
            for results in _run(function, _batches(spool), workers or available_cores()):
                rows = [(at, sort_key(result) if sort_key else "", pickle.dumps(result)) for at, result in results]
                spool.executemany("INSERT INTO results VALUES (?, ?, ?)", rows)
                done += len(rows)
                progress(step, done, total)
            order = "rank, position" if sort_key else "position"
            for (result,) in spool.execute(f"SELECT result FROM results ORDER BY {order}"):
                yield pickle.loads(result)
    except sqlite3.OperationalError as error:
        raise ClinSynthError(f"cannot use the temporary folder ({error}); set TMPDIR to one with room") from error


def _batches(spool: sqlite3.Connection) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    rows = spool.execute("SELECT patient, position, note FROM notes ORDER BY patient, position")
    for _, group in groupby(rows, key=lambda row: row[0]):
        own = list(group)
        batch.append(([row[1] for row in own], [pickle.loads(row[2]) for row in own]))
        size += sum(len(row[2]) for row in own)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _run(function: Callable[[list[Note]], Sequence[Any]], batches: Iterator[Batch], workers: int) -> Iterator[Results]:
    # The first batch runs here. A small input then starts no process, and forked workers share what it loaded.
    for batch in islice(batches, 1):
        yield _apply(function, batch)
    ahead = list(islice(batches, workers))
    if (
        len(ahead) < 2 or holds_gpu()
    ):  # One process keeps a GPU busy, and each more would need its own copy of the model.
        yield from (_apply(function, batch) for batch in chain(ahead, batches))
        return
    pool = ProcessPoolExecutor(len(ahead), process_context(), initializer=_start_worker, initargs=(function,))
    pending: deque[Future[Results]] = deque()
    try:
        for batch in chain(ahead, batches):
            pending.append(pool.submit(_apply_in_worker, batch))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise ClinSynthError(WORKER_DIED) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _apply(function: Callable[[list[Note]], Sequence[Any]], batch: Batch) -> Results:
    return [pair for positions, notes in batch for pair in zip(positions, function(notes), strict=True)]


def _apply_in_worker(batch: Batch) -> Results:
    return _apply(_function, batch)


def _start_worker(function: Callable[[list[Note]], Sequence[Any]]) -> None:
    global _function
    _function = function
    leave_signals_to_parent()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
