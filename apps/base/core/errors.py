"""Errors whose message is written for the user.

Commands print these as one line, jobs store them as their reason for failing, and pages and the API show them. So a
message names places and causes, and never quotes a note.
"""

from os import PathLike
from typing import NamedTuple

from apps.base.core.characters import one_line


class Remedy(NamedTuple):
    """The page on which a refusal can be put right."""

    text: str
    url: str


class ClinSynthError(Exception):
    """Something that the user can understand and put right."""

    remedies: tuple[Remedy, ...] = ()

    def __str__(self) -> str:
        return one_line(super().__str__())


class InputError(ClinSynthError):
    """Bad input, with the file and line where they are known."""

    def __init__(self, cause: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause, self.file, self.line = cause, file, line

    def __str__(self) -> str:
        place = [str(self.file)] if self.file is not None else []
        if self.line is not None:
            place.append(f"line {self.line}")
        return one_line(f"{', '.join(place)}: {self.cause}" if place else self.cause)
