"""Parquet files, a few rows at a time."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.context import Context
from apps.formats.core.limits import MB
from apps.formats.core.sources import Source
from apps.formats.core.tables.table import Row, Table

_BATCH = 64


@contextmanager
def open_table(source: Source, context: Context, known: Collection[str]) -> Iterator[Table]:
    import pyarrow.parquet

    with source.unpacked() as whole, whole.open() as file:
        with _naming_damage(source):
            parquet = pyarrow.parquet.ParquetFile(file, buffer_size=MB, pre_buffer=False)
            unpacked = sum(parquet.metadata.row_group(group).total_byte_size for group in range(parquet.num_row_groups))
            columns = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
        if fault := context.limits.unpacking_fault(source.size, unpacked):
            raise InputError(fault, source.name)
        yield Table(columns, _rows(parquet, columns, source, context))


def _rows(parquet: Any, columns: list[str], source: Source, context: Context) -> Iterator[Row]:
    number = 0
    for rows in _batches(parquet, columns, source):
        context.advance(source.size * len(rows) // max(parquet.metadata.num_rows, 1))
        for row in rows:
            number += 1
            try:
                yield number, {name: _plain(value) for name, value in row.items()}
            except UnicodeDecodeError:
                raise InputError("a binary column is not UTF-8 text", source.name, number) from None


def _batches(parquet: Any, columns: list[str], source: Source) -> Iterator[list[dict[str, Any]]]:
    import pyarrow

    with _naming_damage(source):
        # Python's times end at microseconds, and pandas writes nanoseconds.
        coarse = {
            each.name: pyarrow.timestamp("us", each.type.tz)
            for each in parquet.schema_arrow
            if pyarrow.types.is_timestamp(each.type)
        }
        for group in range(parquet.num_row_groups):
            for batch in parquet.iter_batches(_BATCH, [group], columns, use_threads=False):
                if coarse:
                    batch = batch.cast(
                        pyarrow.schema((each.name, coarse.get(each.name, each.type)) for each in batch.schema),
                        safe=False,
                    )
                batch.validate(full=True)
                yield batch.to_pylist()


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list) and value and isinstance(value[0], tuple):  # A map.
        return {str(key): each for key, each in value}
    return None if isinstance(value, float) and value != value else value


@contextmanager
def _naming_damage(source: Source) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, LookupError):
        raise InputError("the Parquet file is damaged, cut short or encrypted", source.name) from None
