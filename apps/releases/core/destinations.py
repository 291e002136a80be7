"""Checks that a release overwrites nothing that it reads, and takes nothing confidential with it."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

from apps.base.core.errors import InputError


def check_destinations(
    source: Path, out: Path, secrets: Mapping[str, Path | None], others: Mapping[str, Path | None]
) -> None:
    """`secrets` holds the confidential files and `others` whatever else is read, by what messages should call them."""
    written = [("the release", out), *((what, path) for what, path in secrets.items() if path)]
    read = [("the input", source), *((what, path) for what, path in others.items() if path)]
    for what, path in written:
        for other, place in read:
            # A new release may go beside the notes. A key may not: a later run would take it for one of them.
            if _is_same(path, place) or (_lies_in(path, place) and (path.exists() or what != "the release")):
                verb = "is" if _is_same(path, place) else "is inside"
                raise InputError(f"{verb} {other}; name another place for {what}", path)
    for (first, one), (second, other_path) in combinations(written, 2):
        if _is_same(one, other_path):
            raise InputError(f"is named for both {first} and {second}; give each its own file", one)
    for what, path in written[1:]:
        if _lies_in(path, out):
            raise InputError(f"is inside the release, and {what} is confidential; name another place for it", path)


def _is_same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        # Standard input and output may be one terminal.
        return one.samefile(other) and not one.is_char_device()
    return one.resolve() == other.resolve()


def _lies_in(path: Path, folder: Path) -> bool:
    return folder.resolve() in path.resolve().parents
