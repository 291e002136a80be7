"""Running long tasks side by side in child processes, so that progress is seen and cancelling is immediate."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkContext, SpawnContext
from multiprocessing.process import BaseProcess
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress
from apps.ml.devices import holds_gpu, limit_threads
from apps.ml.memory import memory_explained

Task = Callable[[Progress], Any]

WORKER_DIED = "a worker process was killed, most likely for want of memory; use fewer workers or a larger machine"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_context() -> ForkContext | SpawnContext:
    """Forking shares the word lists and the model with each child, but is safe on Linux only, and not after CUDA."""
    can_fork = sys.platform == "linux" and not holds_gpu()
    return multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")


def _leave_signals_to_parent() -> None:
    """Ctrl-C reaches the whole process group. The parent alone should report it, and then end its children."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def follow_parent() -> None:
    """For a pool's workers, which would otherwise wait for ever after their parent is killed."""
    _leave_signals_to_parent()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def run_tasks(
    tasks: Sequence[Task], step: str, progress: Progress, workers: int | None = None, *, in_turn: bool = False
) -> list[Any]:
    """Return each task's result. Progress is the sum of the tasks' own, whose totals should be about equal.

    Tasks run side by side on `workers` cores, or else `in_turn`, each with all those cores for torch's threads.
    """
    cores = workers or available_cores()
    at_once = 1 if in_turn else max(min(cores, len(tasks)), 1)
    waiting = list(enumerate(tasks))
    running: dict[Any, tuple[int, BaseProcess]] = {}
    results: list[Any] = [None] * len(tasks)
    done, each = [0] * len(tasks), 0
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                number, task = waiting.pop(0)
                pipe, process = _start(task, cores // at_once)
                running[pipe] = number, process
            for ready in wait(list(running), timeout=0.5):
                number, process = running[ready]
                finished, value = _receive(ready)
                if finished:
                    results[number], done[number] = value, each
                    process.join()
                    del running[ready]
                else:
                    done[number], each = value[0], value[1] or each
            if each:
                progress(step, sum(done), each * len(tasks))
            else:
                progress("Reading the gold notes")
    finally:
        for _, process in running.values():
            process.kill()
            process.join()
    return results


def _start(task: Task, threads: int) -> tuple[Connection, BaseProcess]:
    context = process_context()
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(task, threads, theirs, ours), daemon=True)
    process.start()
    theirs.close()
    return ours, process


def _receive(pipe: Any) -> tuple[bool, Any]:
    """Whether the task is finished, and its result or else its progress."""
    try:
        kind, value = pipe.recv()
    except EOFError:
        raise ClinSynthError(WORKER_DIED) from None
    if kind == "error":
        raise value
    return kind == "result", value


def _work(task: Task, threads: int, pipe: Connection, parents_end: Connection) -> None:
    _leave_signals_to_parent()
    limit_threads(threads)
    parents_end.close()
    parent = os.getppid()

    def send(kind: str, value: Any) -> None:
        try:
            if os.getppid() != parent:
                raise BrokenPipeError
            pipe.send((kind, value))
        except BrokenPipeError:  # The parent was killed, and an exception would not get through a library's C code.
            os._exit(1)

    def report(step: str, done: int = 0, total: int | None = None) -> None:
        send("progress", (done, total))

    try:
        with memory_explained("the work", "use fewer workers or a larger machine"):
            send("result", task(report))
    except Exception as error:
        send("error", error)
