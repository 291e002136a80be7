"""What a group of measures gives, and the JSON in which it is stored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from apps.base.core.errors import ClinSynthError

RESULT_VERSION = 1

Interval = tuple[float, float]
Cell = str | int | float | None
Unit = Literal["share", "score", "number"]  # The first two lie between 0 and 1.
Better = Literal["higher", "lower", "nearer"]  # Nearer to the ceiling.


class NotComputableError(ClinSynthError):
    """Why these notes give no figure. It becomes the `reason` of a result or a figure."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """`interval` holds 95%, and is `None` where there are too few patients for one."""

    value: float
    interval: Interval | None = None


@dataclass(frozen=True, slots=True)
class Figure:
    """Either a `value` and its `sentence`, or the `reason` that there is none.

    The `ceiling` is what real notes get in the synthetic notes' place. `flagged` marks a sign of leakage.
    """

    name: str
    title: str
    unit: Unit = "share"
    better: Better = "higher"
    value: float | None = None
    interval: Interval | None = None
    ceiling: float | None = None
    ceiling_interval: Interval | None = None
    sentence: str = ""
    reason: str = ""
    flagged: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    sentence: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    """A stretch of a note, by the note's id. It holds no text, so erasing the note leaves nothing behind."""

    note: str
    start: int
    end: int

    def excerpt(self, text: str, context: int = 120) -> tuple[str, str, str]:
        """What comes before the stretch, the stretch, and what follows it."""
        before = text[max(self.start - context, 0) : self.start]
        return before, text[self.start : self.end], text[self.end : self.end + context]


@dataclass(frozen=True, slots=True)
class Pair:
    """To be shown side by side. `real` is `None` for an identifier that only the patient table holds."""

    kind: Literal["run", "neighbour", "identifier"]
    synthetic: Place
    real: Place | None
    sentence: str


@dataclass(frozen=True, slots=True)
class Result:
    """`quoting_tables` and `pairs` quote or name real notes, and are only for those who may read them.

    The rest holds numbers and label values. It too comes from real notes, outside any privacy guarantee.
    With a `reason`, nothing in the group could be measured.
    """

    figures: tuple[Figure, ...] = ()
    tables: tuple[Table, ...] = ()
    notices: tuple[str, ...] = ()
    reason: str = ""
    quoting_tables: tuple[Table, ...] = ()
    pairs: tuple[Pair, ...] = ()

    @property
    def flagged(self) -> bool:
        return any(figure.flagged for figure in self.figures)

    def figure(self, name: str) -> Figure | None:
        return next((figure for figure in self.figures if figure.name == name), None)

    def as_dict(self) -> dict[str, Any]:
        """All but the confidential part."""
        return {
            "version": RESULT_VERSION,
            "reason": self.reason,
            "notices": list(self.notices),
            "figures": [asdict(figure) for figure in self.figures],
            "tables": [asdict(table) for table in self.tables],
        }

    def confidential_dict(self) -> dict[str, Any]:
        return {
            "version": RESULT_VERSION,
            "tables": [asdict(table) for table in self.quoting_tables],
            "pairs": [asdict(pair) for pair in self.pairs],
        }

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any], confidential: Mapping[str, Any] | None = None) -> "Result":
        if plain["version"] > RESULT_VERSION:
            raise ClinSynthError("these measures were stored by a newer release of ClinSynth; upgrade")
        confidential = confidential or {"tables": (), "pairs": ()}
        return cls(
            tuple(map(_figure, plain["figures"])),
            tuple(map(_table, plain["tables"])),
            tuple(plain["notices"]),
            plain["reason"],
            tuple(map(_table, confidential["tables"])),
            tuple(map(_pair, confidential["pairs"])),
        )


def _figure(fields: Mapping[str, Any]) -> Figure:
    intervals = {name: tuple(fields[name]) for name in ("interval", "ceiling_interval") if fields[name]}
    return Figure(**{**fields, **intervals})


def _table(fields: Mapping[str, Any]) -> Table:
    rows = tuple(map(tuple, fields["rows"]))
    return Table(fields["name"], fields["title"], tuple(fields["columns"]), rows, fields["sentence"])


def _pair(fields: Mapping[str, Any]) -> Pair:
    real = Place(**fields["real"]) if fields["real"] else None
    return Pair(fields["kind"], Place(**fields["synthetic"]), real, fields["sentence"])
