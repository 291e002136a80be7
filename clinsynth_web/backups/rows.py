"""A table as lines of JSON that any database can take: its column names, then a list of values for each row."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

from django.core.management.color import no_style
from django.db import connection, models
from django.utils.duration import duration_iso_string

_BATCH = 500
# Not `atomic`: on SQLite that takes the write lock, and everyone would wait for the backup.
_SNAPSHOT = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read in the block sees the database as it was at its start, while others go on writing."""
    with connection.cursor() as cursor:
        cursor.execute(_SNAPSHOT[connection.vendor])
        try:
            cursor.execute("SELECT count(*) FROM django_migrations")  # The first read fixes the moment.
            cursor.fetchall()
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: type[models.Model]) -> Iterator[bytes]:
    fields = _stored(model)
    yield _line([field.column for field in fields.values()])
    rows = model._base_manager.order_by(model._meta.pk.attname).values_list("pk", *(f.attname for f in fields.values()))
    after: dict[str, Any] = {}
    while batch := list(rows.filter(**after)[:_BATCH]):
        after = {"pk__gt": batch[-1][0]}
        yield from (_line(row[1:]) for row in batch)


def load(model: type[models.Model], lines: Iterable[bytes]) -> int:
    """Insert the rows as they are, with no default and no signal, and return their number."""
    parsed, stored, quote = map(json.loads, lines), _stored(model), connection.ops.quote_name
    columns: list[str] = next(parsed, [])
    if sorted(columns) != sorted(stored):
        raise ValueError("the columns are another table's")
    fields, count = [stored[column] for column in columns], 0
    table, places = quote(model._meta.db_table), ", ".join(["%s"] * len(columns))
    insert = f"INSERT INTO {table} ({', '.join(map(quote, columns))}) VALUES ({places})"
    with connection.cursor() as cursor:
        if model._base_manager.exists():  # A migration may have added some, and the backup has its own.
            cursor.execute(f"DELETE FROM {table}")
        while batch := list(islice(parsed, _BATCH)):
            cursor.executemany(insert, [[_prepared(*pair) for pair in zip(fields, row, strict=True)] for row in batch])
            count += len(batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
    return count


def _stored(model: type[models.Model]) -> dict[str, "models.Field[Any, Any]"]:
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def _line(values: Iterable[Any]) -> bytes:
    return json.dumps(list(values), default=_as_text, separators=(",", ":")).encode() + b"\n"


def _as_text(value: Any) -> str:
    """Not Django's encoder, which cuts times to milliseconds: the audit trail signs their microseconds."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, UUID | Decimal):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be backed up")


def _prepared(field: "models.Field[Any, Any]", value: Any) -> Any:
    if value is None:
        # In a column of JSON that cannot be empty, None is JSON's own null.
        return field.get_db_prep_value(None, connection) if not field.null else None
    return field.get_db_prep_save(field.to_python(value), connection)
