"""Results as text for a terminal."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from apps.comparison.core.figures import written
from apps.comparison.core.groups import GROUPS
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.results import Cell, Figure, Place, Result, Table
from apps.corpora.core.notes import Note

_WIDTH, _EXCERPT, _ROWS, _PAIRS = 110, 400, 10, 3


def report(name: str, result: Result, quoted: Comparison | None = None) -> str:
    """One group's part. With `quoted`, it shows the confidential words and pairs too."""
    title = GROUPS[name].title
    lines = [title, "=" * len(title)]
    if result.reason:
        lines += _wrapped(f"Not computable: {result.reason}.")
    for figure in result.figures:
        lines += _figure(figure)
    for table in result.tables:
        lines += _table(table, len(table.rows))
    if quoted:
        for table in result.quoting_tables:
            lines += _table(table, _ROWS)
        lines += _pairs(result, quoted)
    for notice in result.notices:
        lines += ["", *_wrapped(notice)]
    return "\n".join([*lines, "", ""])


def flags(results: Mapping[str, Result]) -> list[str]:
    return [figure.title for result in results.values() for figure in result.figures if figure.flagged]


def _figure(figure: Figure) -> list[str]:
    if figure.value is None:
        return [f"{figure.title}: not computable", *_wrapped(f"{figure.reason[0].upper()}{figure.reason[1:]}.", "    ")]
    ceiling = "" if figure.ceiling is None else f" (real notes: {written(figure.ceiling, figure.unit)})"
    heading = f"{figure.title}: {written(figure.value, figure.unit)}{ceiling}{'  FLAGGED' if figure.flagged else ''}"
    return [heading, *_wrapped(figure.sentence, "    ")]


def _table(table: Table, most: int) -> list[str]:
    if not table.rows:
        return []
    cells = [table.columns, *([_cell(cell) for cell in row] for row in table.rows[:most])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = ["<" if isinstance(cell, str) else ">" for cell in table.rows[0]]
    lines = [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True))
        for row in cells
    ]
    if len(table.rows) > most:
        lines.append(f"… and {len(table.rows) - most:,} more, which --tables writes")
    return ["", table.title, *(f"    {line}".rstrip() for line in lines), *_wrapped(table.sentence, "    ")]


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return _printable(cell)
    if isinstance(cell, float):
        return f"{cell:.2e}" if 0 < cell < 0.001 else f"{cell:,.3f}"
    return "-" if cell is None else f"{cell:,}"


def _pairs(result: Result, comparison: Comparison) -> Iterator[str]:
    half = _WIDTH // 2 - 4
    for kind in dict.fromkeys(pair.kind for pair in result.pairs):
        for pair in [pair for pair in result.pairs if pair.kind == kind][:_PAIRS]:
            left = _quoted("Synthetic", pair.synthetic, comparison.sides.synthetic)
            right = _quoted("Real", pair.real, comparison.sides.real) if pair.real else "In the patient table."
            yield from ("", pair.sentence)
            for own, other in zip_longest(textwrap.wrap(left, half), textwrap.wrap(right, half), fillvalue=""):
                yield f"    {own:{half}} | {other}".rstrip()


def _quoted(side: str, place: Place, notes: Sequence[Note]) -> str:
    before, match, after = place.excerpt(next(note.text for note in notes if note.id == place.note), 60)
    match = match if len(match) <= _EXCERPT else f"{match[:_EXCERPT]}…"
    return _printable(f"{side} {place.note}: {before}[[{match}]]{after}")


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(_printable(text), _WIDTH, initial_indent=indent, subsequent_indent=indent)


def _printable(text: str) -> str:
    """A note or a label must not send commands to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
