"""What every engine offers. An engine is one module that fits `EngineModule`, and one line in `ENGINES`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.findings import Findings


class Tagger(Protocol):
    """Reads one note at a time. It must pickle, since it travels between processes; it is never stored that way."""

    engine: str
    version: int  # Of what `write` stores, features included. Every version ever written stays readable.
    language: str
    scheme: Scheme
    curve: LeakCurve | None  # `None` where leaks were never measured.
    notices: tuple[str, ...]  # What whoever uses this tagger should be told.

    def find(self, text: str) -> Findings: ...

    def is_ordinary(self, word: str) -> bool:
        """Whether a word, in lower case, is in everyday use as something other than a name."""

    def write(self, folder: Path) -> None:
        """Store in an empty folder all that the engine's `read` needs."""


# Is given how many iterations or epochs are done, and the tagger as it then stands.
Checkpoint = Callable[[int, Tagger], None]


class Learner(Protocol):
    def __call__(self, notes: Sequence[Note], progress: Progress, checkpoint: Checkpoint | None = None, /) -> Tagger:
        """Fit a tagger to annotated notes."""


class EngineModule(Protocol):
    def learner(self, language: str, scheme: Scheme, settings: Mapping[str, Any]) -> Learner:
        """Do the work that all folds share, and return what fits a tagger. It must pickle."""

    def read(self, folder: Path, *, version: int, language: str, scheme: Scheme) -> Tagger:
        """Restore a tagger from files whose checksums have been verified."""
