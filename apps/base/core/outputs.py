"""Outputs that appear whole or not at all, readable by their owner alone."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from apps.base.core.errors import InputError


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield an empty file that becomes `target` if the block succeeds."""
    if target.is_dir():
        raise InputError("is a folder; name a file to write", target)
    with _staging(target) as staged:
        staged.touch(mode=0o600)
        yield staged
        if _is_stream(target):
            # A copy of the descriptor shares its position, so nothing that is printed later overwrites this.
            descriptor = _descriptor(target)
            sink = target.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")
            with sink, staged.open("rb") as source:
                shutil.copyfileobj(source, sink)
        else:
            staged.replace(target.resolve())


@contextmanager
def atomic_folder(target: Path, *, replaces: str | None = None) -> Iterator[Path]:
    """Yield an empty folder that becomes `target` if the block succeeds.

    A folder that is in the way is replaced only if it is empty or holds the marker file that `replaces` names.
    """
    if target.exists() and not target.is_dir():
        raise InputError("is a file; name a folder to write", target)
    if target.exists() and any(target.iterdir()) and not (replaces and (target / replaces).is_file()):
        raise InputError("already holds files; name a new or empty folder", target)
    with _staging(target) as staged:
        staged.mkdir(mode=0o700)
        yield staged
        target = target.resolve()
        if target.exists():
            target.rename(staged.with_name(f"{staged.name}.old"))
        staged.rename(target)


def _descriptor(target: Path) -> int | None:
    if target.parent == Path("/dev/fd") and target.name.isdecimal():
        return int(target.name)
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(str(target))


def _is_stream(target: Path) -> bool:
    """A pipe, a device or an open descriptor: written to and never replaced, even if it leads to an ordinary file."""
    return _descriptor(target) is not None or (target.exists() and not (target.is_file() or target.is_dir()))


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """A path on the target's file system, in a folder that is removed afterwards along with any parents it needed."""
    parent = Path(tempfile.gettempdir()) if _is_stream(target) else target.resolve().parent
    missing = [folder for folder in (parent, *parent.parents) if not folder.exists()]
    try:
        parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(prefix=".clinsynth-", dir=parent)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", target) from error
    try:
        with staging as folder:
            yield Path(folder) / (target.name or "output")
    finally:
        for made in missing:
            if not os.listdir(made):  # noqa: PTH208
                made.rmdir()
