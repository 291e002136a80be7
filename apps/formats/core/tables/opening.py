"""A table from any file that holds one."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager

from apps.formats.core.columns import plain
from apps.formats.core.context import Context
from apps.formats.core.sources import Source
from apps.formats.core.tables import delimited, excel, parquet
from apps.formats.core.tables.table import Table

OPENERS = {
    "csv": delimited.open_table,
    "tsv": delimited.open_table,
    "xlsx": excel.open_table,
    "parquet": parquet.open_table,
}


def known_names(roles: Mapping[str, Sequence[str]], asked: Iterable[str | None]) -> frozenset[str]:
    """The names by which a header is recognised."""
    usual = (name for names in roles.values() for name in names)
    return frozenset({*usual, *(plain(name) for name in asked if name and not name.isdecimal())})


def open_table(source: Source, context: Context, known: frozenset[str]) -> AbstractContextManager[Table]:
    return OPENERS[context.format](source, context, known)
