"""What a reader is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress
from apps.corpora.core.notes import Span
from apps.formats.core.decoding import Decoded
from apps.formats.core.limits import Limits
from apps.formats.core.listing import Listing
from apps.formats.core.options import ReadOptions
from apps.formats.core.report import ReadReport
from apps.formats.core.sources import Source


class NothingToReadError(InputError):
    """A file of some other kind. Among other files it is skipped with a notice; alone it is an error."""


@dataclass(slots=True)
class Draft:
    """A note as a reader found it, before it is checked."""

    text: str
    id: str | None = None
    patient: str | None = None
    spans: Sequence[Span] | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    line: int | None = None
    file: str | None = None  # Where that is not the file being read.
    has_other_annotators: bool = False  # The next draft may be the same note with somebody else's spans.
    id_may_repeat: bool = False  # The id is an encounter's, which may turn out to have more notes than one.


@dataclass
class Context:
    """One reading of one input."""

    options: ReadOptions
    limits: Limits
    report: ReadReport
    files: Listing
    progress: Progress
    sampling: bool = False  # For a preview: do not read everything before giving the first note.
    may_guess: bool = False  # Whether a column of prose may be taken for the text, whatever its name.
    done: int = 0
    format: str = ""  # Of the current file. A reader may make it more exact.

    def advance(self, count: int = 0) -> None:
        self.done += count
        self.progress("Reading", min(self.done, self.files.size), self.files.size)

    def notice(self, what: str, source: Source | None = None, line: int | None = None) -> None:
        self.report.tally.add(what, place(source.name, line) if source else None)

    @contextmanager
    def decoded(self, source: Source) -> Iterator[Decoded]:
        decoded = Decoded(source, self.options.encoding, self.advance)
        try:
            yield decoded
        finally:
            self.report.encodings[decoded.encoding] += 1
            if decoded.guessed:
                self.notice("Files that are not UTF-8, read as Windows-1252", source)


def place(file: str, line: int | None) -> str:
    return file if line is None else f"{file}, line {line}"
