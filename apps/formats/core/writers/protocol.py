"""What every writer is, and is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from apps.corpora.core.notes import Note
from apps.formats.core.report import ReadReport, Tally


@dataclass(frozen=True, slots=True)
class WriteOptions:
    """The shape of a table. `""` leaves the id or patient column out."""

    text_column: str = "text"
    id_column: str = "id"
    patient_column: str = "patient"
    columns: tuple[str, ...] | None = None  # Exactly these, in this order: the three above, `spans`, and meta fields.
    order: tuple[str, ...] = ()  # Without `columns`: those that are written anyway come in this order.
    delimiter: str | None = None

    @classmethod
    def like(cls, source: ReadReport) -> "WriteOptions":
        """The headers, their order and the delimiter of a table that was read."""
        chosen = source.chosen
        if "text" not in chosen:
            return cls()
        names = (chosen["text"], chosen.get("id", "id"), chosen.get("patient", "patient"))
        return cls(*names, order=tuple(source.columns), delimiter=source.delimiter)


@dataclass(frozen=True, slots=True)
class Writer:
    title: str
    suffix: str  # Of the file, or of the zip that stands for a folder.
    write: Callable[[Iterable[Note], Path, WriteOptions, Tally], None]
    is_folder: bool = False
    cannot_hold: tuple[str, ...] = ()  # Among "patients", "spans", "metadata" and "scores".
    caveat: str = ""  # Anything else that it cannot hold, as a sentence.
