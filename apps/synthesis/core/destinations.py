"""Checks on where a run will write, made before it spends anything."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import permutations
from pathlib import Path

from apps.base.core.errors import InputError
from apps.base.core.outputs import atomic_file, atomic_folder


class _RehearsedError(Exception):
    pass


def check_writable(target: Path, *, is_folder: bool, replaces: str | None = None) -> None:
    """Raise now what writing would raise later. Nothing is changed."""
    with suppress(_RehearsedError), atomic_folder(target, replaces=replaces) if is_folder else atomic_file(target):
        raise _RehearsedError


def check_destinations(out: Path, inputs: Iterable[Path | None], generator: Path | None, work: Path | None) -> None:
    places = {"the synthetic notes": out, "the generator": generator, "the work folder": work}
    written = {what: path.resolve() for what, path in places.items() if path}
    for source in filter(None, inputs):
        for what, path in written.items():
            if path.is_relative_to(source.resolve()) and not path.is_char_device():
                raise InputError(f"is the input, or lies inside it; name another place for {what}", places[what])
    for (first, one), (second, other) in permutations(written.items(), 2):
        if one.is_relative_to(other):
            raise InputError(f"cannot hold both {second} and {first}; give each its own place", places[second])
