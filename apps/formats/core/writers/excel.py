"""An Excel workbook of one sheet, streamed. Every string is stored as a string, so none is ever a formula.

openpyxl is not used here: it cuts a long cell short without a word, and lets XML fold carriage returns away.
"""

import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note
from apps.formats.core.report import Tally
from apps.formats.core.tables.excel import LONGEST_CELL
from apps.formats.core.tables.table import guarded
from apps.formats.core.writers.columns import SPANS, as_text, laid_out
from apps.formats.core.writers.delimited import AS_TEXT
from apps.formats.core.writers.protocol import WriteOptions

MOST_ROWS = 1_048_576
_NEEDS_ESCAPE = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_SHEET = "xl/worksheets/sheet1.xml"
_TEXT_STYLE = '<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"'
_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/{_SHEET}" ContentType="{_TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}">'
    '<sheets><sheet name="{sheet}" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/worksheet" Target="worksheets/sheet1.xml"/>'
    f'<Relationship Id="rId2" Type="{_LINKS}/styles" Target="styles.xml"/></Relationships>',
    # Style 1 keeps leading zeros when a cell is edited, and style 2 keeps it from becoming a formula then.
    "xl/styles.xml": f'<styleSheet {_MAIN}><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    '</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    f'{_TEXT_STYLE}/>{_TEXT_STYLE} quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
}


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    with laid_out(notes, options, dropped) as sheet:
        if sheet.count >= MOST_ROWS:
            raise InputError(f"an Excel sheet holds at most {MOST_ROWS - 1:,} notes; use CSV or Parquet")
        # A piece may end one unit early, so as not to split an emoji.
        widths = [max(1, math.ceil((sheet.longest[name] - 1) / (LONGEST_CELL - 1))) for name in sheet.headers]
        headers = [
            f"{header} (continued {part + 1})" if part else header
            for header, width in zip(sheet.headers.values(), widths, strict=True)
            for part in range(width)
        ]
        rows = (
            [piece for value, width in zip(row, widths, strict=True) for piece in _pieces(value, width, dropped)]
            for row in sheet.rows()
        )
        large = sheet.count * sum(sheet.longest[name] + 20 for name in sheet.headers) * 7 > zipfile.ZIP64_LIMIT
        write_sheet(chain([headers], rows), path, name="Notes", size=(sheet.count + 1, len(headers)), large=large)
        for name, header in sheet.headers.items():
            if name != SPANS and sheet.types[name] - {str, int, float, bool}:
                dropped.add(AS_TEXT, header)


def write_sheet(
    rows: Iterable[Sequence[Any]], path: Path, *, name: str, size: tuple[int, int], width: int = 0, large: bool = False
) -> None:
    """`size` counts the rows and the columns, `width` is each column's, and a `large` sheet may pass 2 GB."""
    from openpyxl.utils import get_column_letter

    letters = [get_column_letter(number + 1) for number in range(size[1])]
    layout = f'<dimension ref="A1:{letters[-1]}{size[0]}"/>'
    layout += f'<cols><col min="1" max="{size[1]}" width="{width}" customWidth="1"/></cols>' if width else ""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for part, content in _PARTS.items():
            book.writestr(part, _HEAD + content.replace("{sheet}", name))
        with book.open(_SHEET, "w", force_zip64=large) as file:
            file.write(f"{_HEAD}<worksheet {_MAIN}>{layout}<sheetData>".encode())
            for number, row in enumerate(rows, 1):
                file.write(_row(number, letters, row).encode())
            file.write(b"</sheetData></worksheet>")


def _pieces(value: Any, width: int, dropped: Tally) -> Iterator[Any]:
    if value is None or (isinstance(value, int | float) and abs(value) < 1e15):
        yield from [value] + [None] * (width - 1)
        return
    rest = as_text(value)
    for part in range(width):
        piece = (
            rest[:LONGEST_CELL].encode("utf-16-le")[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore")
            if width > 1
            else rest
        )
        rest = rest[len(piece) :]
        if part == 1 and piece:
            dropped.add(f"Cells longer than Excel's {LONGEST_CELL:,} characters, continued in further columns")
        yield piece or None


def _row(number: int, letters: list[str], values: Sequence[Any]) -> str:
    cells = (
        _cell(f"{letter}{number}", value) for letter, value in zip(letters, values, strict=True) if value is not None
    )
    return f'<row r="{number}">{"".join(cells)}</row>'


def _cell(reference: str, value: Any) -> str:
    if isinstance(value, bool):
        return f'<c r="{reference}" t="b"><v>{value:d}</v></c>'
    if not isinstance(value, str):
        return f'<c r="{reference}"><v>{value}</v></c>'
    text = escape(_NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value), {"\r": "&#13;"})
    style = 1 if guarded(value) is value else 2
    return f'<c r="{reference}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
