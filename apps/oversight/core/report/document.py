"""A report as plain values, from which both the page and the PDF are drawn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, ClassVar, Literal

Tone = Literal["plain", "good", "warning", "bad"]


@dataclass(frozen=True, slots=True)
class Text:
    kind: ClassVar[str] = "text"
    text: str
    small: bool = False


@dataclass(frozen=True, slots=True)
class Heading:
    kind: ClassVar[str] = "heading"
    text: str
    mark: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True)
class Notice:
    kind: ClassVar[str] = "notice"
    title: str
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    items: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Facts:
    kind: ClassVar[str] = "facts"
    rows: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True)
class Column:
    """`width` is relative to the table's other columns."""

    title: str
    width: float = 1
    numeric: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    kind: ClassVar[str] = "table"
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]

    def cells(self) -> list[list[tuple[Column, Cell]]]:
        return [list(zip(self.columns, row, strict=True)) for row in self.rows]


@dataclass(frozen=True, slots=True)
class Bar:
    """Shares from 0 to 1. A figure that is not `trusted` is drawn hollow."""

    label: str
    value: float
    lower: float | None = None
    upper: float | None = None
    limit: float | None = None
    trusted: bool = True


@dataclass(frozen=True, slots=True)
class Chart:
    """Each figure as a dot on its interval. Its numbers stand in a table beside it."""

    kind: ClassVar[str] = "chart"
    caption: str
    bars: tuple[Bar, ...]


@dataclass(frozen=True, slots=True)
class Signature:
    """Lines that are filled in by hand."""

    kind: ClassVar[str] = "signature"
    lines: tuple[str, ...]


Block = Text | Heading | Notice | Bullets | Facts | Table | Chart | Signature


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True, slots=True)
class Document:
    """`reference` stands at the foot of every page."""

    title: str
    subject: str
    reference: str
    is_draft: bool
    sections: tuple[Section, ...]

    def texts(self) -> Iterator[str]:
        return _texts(self)

    def rewritten(self, rewrite: Callable[[str], str]) -> "Document":
        document: Document = _rewritten(self, rewrite)
        return document


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple):
        for one in value:
            yield from _texts(one)
    elif is_dataclass(value):
        for field in fields(value):
            yield from _texts(getattr(value, field.name))


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return rewrite(value)
    if isinstance(value, tuple):
        return tuple(_rewritten(one, rewrite) for one in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{one.name: _rewritten(getattr(value, one.name), rewrite) for one in fields(value)})
    return value
