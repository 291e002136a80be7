"""Pairing gold notes with predictions that were read from another file."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note, Span


class Pairing:
    """Holds the predictions' spans by id, and a digest in place of each text. `notices` is filled as gold runs out."""

    def __init__(self, predicted: Iterable[Note], source: Path) -> None:
        self._source = source
        self._waiting = {note.id: (_digest(note.text), note.spans) for note in predicted}
        self.notices: list[str] = []

    def with_gold(self, gold: Iterable[Note]) -> Iterator[tuple[Note, tuple[Span, ...] | None]]:
        paired = unannotated = 0
        missing: list[str] = []
        for note in gold:
            spans = None
            if note.id in self._waiting:
                digest, spans = self._waiting.pop(note.id)
                if digest != _digest(note.text):
                    raise InputError(
                        f"the text of note {note.id} differs from gold's, so their offsets cannot be compared",
                        self._source,
                    )
                paired += 1
            elif note.spans is not None:
                missing.append(note.id)
            unannotated += note.spans is None
            yield note, spans
        if missing and not paired:
            examples = f"gold has {_some(missing)}, and this has {_some(list(self._waiting))}"
            raise InputError(f"no id matches a gold note's: {examples}", self._source)
        if missing:
            self.notices.append(
                f"Gold notes with no prediction of the same id, counted as all missed: {len(missing):,} "
                f"({_some(missing)})."
            )
        if extra := list(self._waiting):
            self.notices.append(f"Predictions whose id is not in gold, left out: {len(extra):,} ({_some(extra)}).")
        if unannotated:
            self.notices.append(f"Notes in gold that nobody annotated, left out: {unannotated:,}.")


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:3]) + (", …" if len(ids) > 3 else "")
