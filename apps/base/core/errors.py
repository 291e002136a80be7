"""Errors whose message is written for the user.

Commands print these as one line, jobs store them as their reason for failing, and pages and the API show them. So a
message names places and causes, and never quotes a note.
"""

from os import PathLike


class ClinSynthError(Exception):
    """Something that the user can understand and put right."""


class InputError(ClinSynthError):
    """Bad input, with the file and line where they are known."""

    def __init__(self, cause: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause, self.file, self.line = cause, file, line

    def __str__(self) -> str:
        place = [str(self.file)] if self.file is not None else []
        if self.line is not None:
            place.append(f"line {self.line}")
        return f"{', '.join(place)}: {self.cause}" if place else self.cause
