"""Opening an answer key, however it was saved."""

from pathlib import Path
from typing import TextIO


def open_answer_key(path: Path) -> TextIO:
    with path.open("rb") as file:
        # Windows' shells save what is redirected to them as UTF-16.
        encoding = "utf-16" if file.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return path.open(encoding=encoding, errors="replace")
