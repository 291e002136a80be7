"""What reading found, in a size that does not grow with the input."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from apps.base.core.characters import one_line, storable

_PLACES_SHOWN = 3


class Tally:
    """Counts how often each thing happened, and remembers the first few places."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}

    def add(self, what: str, place: str | None = None, count: int = 1) -> None:
        if not count:
            return
        self.counts[what] += count
        places = self._places.setdefault(what, [])
        if place and len(places) < _PLACES_SHOWN and place not in places:
            places.append(place)

    def sentences(self) -> list[str]:
        return [one_line(f"{what}: {count:,}{self._where(what)}.") for what, count in self.counts.items()]

    def _where(self, what: str) -> str:
        places = self._places[what]
        more = "; ..." if self.counts[what] > len(places) == _PLACES_SHOWN else ""
        return f" ({'; '.join(places)}{more})" if places else ""


@dataclass
class ReadReport:
    """Filled in while reading. Where files differ, the single values are those of the first file."""

    formats: Counter[str] = field(default_factory=Counter)  # Files of each format.
    encodings: Counter[str] = field(default_factory=Counter)
    delimiter: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # Empty for formats that have no columns.
    chosen: dict[str, str] = field(default_factory=dict)  # The column of each role: "text", "id", "patient", ...
    meta_columns: list[str] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)  # As the input has them, before the label map.
    count: int = 0  # Notes, or people.
    annotated: int = 0
    without_patient: int = 0
    duplicate_texts: int = 0
    tally: Tally = field(default_factory=Tally, repr=False)

    @property
    def format(self) -> str | None:
        return self.formats.most_common(1)[0][0] if self.formats else None

    @property
    def encoding(self) -> str | None:
        return self.encodings.most_common(1)[0][0] if self.encodings else None

    @property
    def notices(self) -> list[str]:
        """Sentences for the user. They name files and lines, and quote no note."""
        return self.tally.sentences()

    @contextmanager
    def being_filled(self) -> Iterator[None]:
        """While reading, names are as the file has them. Afterwards they are fit to be shown and stored."""
        try:
            yield
        finally:
            self.columns, self.meta_columns = [*map(storable, self.columns)], [*map(storable, self.meta_columns)]
            self.chosen = {role: storable(column) for role, column in self.chosen.items()}
            self.delimiter = self.delimiter and storable(self.delimiter)

    def as_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "tally"}
        counters = {name: dict(value) for name, value in plain.items() if isinstance(value, Counter)}
        return {**plain, **counters, "format": self.format, "encoding": self.encoding, "notices": self.notices}
