"""Parquet, with spans as a list of structures and a typed column for each metadata field."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from apps.corpora.core.notes import Note
from apps.formats.core.limits import MB
from apps.formats.core.report import Tally
from apps.formats.core.writers.columns import SPANS, Sheet, as_text, laid_out
from apps.formats.core.writers.delimited import AS_TEXT
from apps.formats.core.writers.protocol import WriteOptions

_GROUP_SIZE = 4 * MB


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    span = pa.struct({"start": pa.int32(), "end": pa.int32(), "label": pa.string(), "score": pa.float64()})
    with laid_out(notes, options, dropped) as sheet:
        types = []
        for name, header in sheet.headers.items():
            own = sheet.types[name]
            if name == SPANS:
                types.append(pa.list_(span))
            elif own and (own == {bool} or own <= {int, float}):
                types.append(pa.bool_() if bool in own else pa.float64() if float in own else pa.int64())
            else:
                types.append(pa.string())
                dropped.add(AS_TEXT, header, count=bool(own - {str}))
        schema = pa.schema(zip(sheet.headers.values(), types, strict=True))
        with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema, write_statistics=False) as writer:
            for rows in _groups(sheet):
                columns = [
                    [cell if cell is None else as_text(cell) for cell in cells] if kind == pa.string() else cells
                    for cells, kind in zip(zip(*rows, strict=True), types, strict=True)
                ]
                writer.write_table(
                    pa.table([pa.array(*each) for each in zip(columns, types, strict=True)], schema=schema)
                )


def _groups(sheet: Sheet) -> Iterator[list[list[Any]]]:
    rows, size = [], 0
    for row in sheet.rows():
        rows.append(row)
        size += sum(
            len(cell) * (300 if isinstance(cell, list) else 1) + 50 for cell in row if isinstance(cell, str | list)
        )
        if size > _GROUP_SIZE:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows
