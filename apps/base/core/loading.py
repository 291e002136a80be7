"""Lists that take long to read: each is read once, and several can be read side by side on a pool of processes."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import cache, partial, wraps
from typing import Any, TypeVar, cast

Reader = TypeVar("Reader", bound=Callable[..., Any])
# A function that fills a cache, with its arguments.
Load = partial[Any]

_slow: set[Callable[..., Any]] = set()
_loaded: set[tuple[Any, ...]] = set()
_under_way: dict[tuple[Any, ...], Future[Any]] = {}


def slow_list(read: Reader) -> Reader:
    """As `functools.cache`, for a result that pickles, and so can come from another process."""

    @cache
    @wraps(read)
    def load(*arguments: Any) -> Any:
        future = _under_way.pop((load, *arguments), None)
        with in_bulk():
            result = future.result() if future else read(*arguments)
        _loaded.add((load, *arguments))
        return result

    _slow.add(load)
    return cast(Reader, load)


@contextmanager
def loading(loads: Sequence[Load], pool: Executor) -> Iterator[None]:
    """The pool reads each `slow_list`, in this order, while the block runs. This process then does the other loads."""
    wanted = dict.fromkeys((load.func, *load.args) for load in loads if load.func in _slow)
    # Listed only once the pool has forked, or its processes would wait for themselves.
    _under_way.update({call: pool.submit(*call) for call in wanted if call not in _loaded})
    try:
        yield
        with in_bulk():
            for load in sorted(loads, key=lambda load: load.func in _slow):
                load()
    finally:
        _under_way.clear()


@contextmanager
def in_bulk() -> Iterator[None]:
    """Loading a list makes many objects and no cycles, and the collector's searches for them would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
