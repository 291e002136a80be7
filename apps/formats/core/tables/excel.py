"""Excel workbooks.

The sheets are streamed here rather than through openpyxl, which keeps every shared string in memory, puts no bound on
a cell, and leaves Excel's `_x000D_` escapes in the text.
"""

import posixpath
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core import archives
from apps.formats.core.columns import find_column
from apps.formats.core.context import Context, NothingToReadError
from apps.formats.core.decoding import BLOCK
from apps.formats.core.scratch import scratch
from apps.formats.core.sources import Source
from apps.formats.core.tables.table import HEAD_ROWS, NULLS, Cells, Table, filled, find_header, of_cells
from apps.formats.core.xmlstream import Node, elements

LONGEST_CELL = 32_767
MOST_COLUMNS = 16_384
_MOST_PARTS = 100_000
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


@contextmanager
def open_table(source: Source, context: Context, known: Collection[str]) -> Iterator[Table]:
    with source.unpacked() as whole, scratch("CREATE TABLE strings (n INTEGER PRIMARY KEY, text)") as strings:
        book = _Workbook(whole, strings, context)
        sheet = _chosen_sheet(book, known, source, context)
        if not context.report.count:
            context.report.sheets, context.report.sheet = list(book.sheets), sheet
        yield of_cells(book.rows(sheet), known, source, context)


def _chosen_sheet(book: "_Workbook", known: Collection[str], source: Source, context: Context) -> str:
    if asked := context.options.sheet:
        sheet = find_column(list(book.sheets), asked)
        if sheet is None:
            raise InputError(f"has no sheet {asked!r}; its sheets are: {', '.join(book.sheets)}", source.name)
        return sheet
    heads = {name: [cells for _, cells in islice(book.rows(name), HEAD_ROWS) if filled(cells)] for name in book.sheets}
    used = [name for name, head in heads.items() if head]
    if not used:
        raise NothingToReadError("the workbook is empty", source.name)
    sheet = max(used, key=lambda name: (name not in book.hidden, find_header(heads[name], known)[1]))
    for name in used:
        if name != sheet:
            context.report.tally.add(
                "Other sheets, which were not read (--sheet chooses one)", f"{source.name}, {name}"
            )
    return sheet


class _Workbook:
    def __init__(self, source: Source, strings: sqlite3.Connection, context: Context) -> None:
        self._source, self._strings, self._context = source, strings, context
        with source.open() as file:
            self._parts = {
                path.lower(): part for path, part in islice(archives.members(file, source.name), _MOST_PARTS)
            }
        if fault := context.limits.unpacking_fault(source.size, sum(part.size for part in self._parts.values())):
            raise InputError(fault, source.name)
        if "xl/workbook.xml" not in self._parts:
            raise NothingToReadError(
                "is a document of another kind than .xlsx; save it as text, CSV or .xlsx", source.name
            )
        targets = {
            node.get("id"): node.get("target") or ""
            for node in self._elements("xl/_rels/workbook.xml.rels", "relationship")
        }
        self.sheets: dict[str, str] = {}
        self.hidden: set[str] = set()
        self._from_1904 = False
        for node in self._elements("xl/workbook.xml", "sheet", "workbookpr"):
            if node.tag == "workbookpr":
                self._from_1904 = node.get("date1904") in ("1", "true")
            elif name := node.get("name"):
                self.sheets[name] = posixpath.normpath(posixpath.join("/xl", targets.get(node.get("id"), "")))[
                    1:
                ].lower()
                self.hidden |= {name} if node.get("state") in ("hidden", "veryHidden") else set()
        self._formats = self._number_formats() if "xl/styles.xml" in self._parts else {}
        if "xl/sharedstrings.xml" in self._parts:
            shared = enumerate(
                _string(node).encode(errors="surrogatepass") for node in self._elements("xl/sharedstrings.xml", "si")
            )
            strings.executemany("INSERT INTO strings VALUES (?, ?)", shared)

    def rows(self, sheet: str) -> Iterator[Cells]:
        line = width = 0
        for row in self._elements(self.sheets[sheet], "row"):
            cells: list[Any] = []
            try:
                line = int(row.attributes.get("r", line + 1))
                for cell in row.children:
                    cells += [None] * (_column(cell.attributes.get("r", "")) - len(cells) - 1)
                    cells.append(self._value(cell))
            except (ValueError, TypeError, OverflowError):
                raise InputError("the workbook is damaged", self._source.name, line) from None
            width = max(width, len(cells))
            yield line, cells + [None] * (width - len(cells))  # Excel stores no empty cell.

    def _value(self, cell: Node) -> Any:
        kind, parts = cell.attributes.get("t", "n"), {node.tag: node for node in cell.children}
        stored = parts["v"].text if "v" in parts else ""
        if "f" in parts and (not stored or kind == "e"):
            return f"={parts['f'].text}"  # Text that was taken for a formula.
        if kind == "inlineStr":
            text = _string(parts["is"]) if "is" in parts else ""
        elif not stored or kind == "e":
            return None
        elif kind == "s":
            (shared,) = self._strings.execute("SELECT text FROM strings WHERE n = ?", (int(stored),)).fetchone()
            text = shared.decode(errors="surrogatepass")
        elif kind == "n":
            return self._number(stored, self._formats.get(cell.attributes.get("s", "0"), ""))
        elif kind == "b":
            return stored in ("1", "true")
        else:
            text = _unescaped(stored)
        # The apostrophe that keeps a cell as text is a style in Excel.
        return None if text in NULLS and self._formats.get(cell.attributes.get("s", "0")) != "'" else text

    def _number(self, stored: str, number_format: str) -> Any:
        number = float(stored)
        if number_format == "date" and 0 <= number < 2_900_000:
            from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

            moment = from_excel(number, MAC_EPOCH if self._from_1904 else WINDOWS_EPOCH)
            return str(moment.date() if isinstance(moment, datetime) and moment.time() == time() else moment)
        if not number.is_integer() or abs(number) >= 1e15:
            return number
        if number >= 0 and re.fullmatch(r"0[0 -]*0", number_format):  # The only place where leading zeros survive.
            digits = list(str(int(number)).zfill(number_format.count("0")))
            shown = [digits.pop() if each == "0" else each for each in reversed(number_format)]
            return "".join([*digits, *reversed(shown)])
        return int(number)

    def _number_formats(self) -> dict[str, str]:
        """For each style: "date", an apostrophe, or its number format."""
        from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format

        codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
        formats = {}
        for node in self._elements("xl/styles.xml", "numfmts", "cellxfs"):
            for index, each in enumerate(node.children):
                if node.tag == "numfmts":
                    codes[each.get("numfmtid") or ""] = (each.get("formatcode") or "")[:255]
                else:
                    code = codes.get(each.get("numfmtid") or "", "")
                    quoted = each.get("quoteprefix") in ("1", "true")
                    formats[str(index)] = "date" if is_date_format(code) else "'" if quoted else code.replace("\\", "")
        return formats

    def _elements(self, part: str, *tags: str) -> Iterator[Node]:
        def blocks() -> Iterator[bytes]:
            with archives.open_member(self._source.disk, self._parts[part]) as file:
                while block := file.read(BLOCK):
                    self._context.advance(len(block) * self._parts[part].packed // max(self._parts[part].size, 1))
                    yield block

        try:
            yield from elements(blocks(), self._source, tags.__contains__)
        except (*archives.DAMAGE, KeyError):
            raise InputError("the workbook is damaged", self._source.name) from None


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = number * 26 + ord(letter) - ord("A") + 1
        if number > MOST_COLUMNS:
            raise ValueError
    return number


def _string(node: Node) -> str:
    """Plain text, or runs of styled text. Phonetic hints are no part of it."""
    runs = (part if part.tag == "t" else part.child("t") if part.tag == "r" else None for part in node.children)
    return _unescaped("".join(run.text for run in runs if run))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
