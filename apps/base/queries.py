"""Queries that stay quick on large tables, and that Django cannot write."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL


def among(numbers: Sequence[int]) -> RawSQL:
    """For `__in`. The whole list is one parameter, so it has no limit and costs Django nothing to prepare."""
    written = json.dumps(numbers, separators=(",", ":"))
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{written[1:-1]}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [written])


def distinct_values(rows: QuerySet[Any], field: str) -> list[Any]:
    """The few values of a field in many rows, without null. It hops from each to the next along an index."""
    ordered = rows.filter(**{f"{field}__isnull": False}).order_by(field).values(field)
    first, first_parameters = ordered[:1].query.sql_with_params()
    after, after_parameters = ordered.filter(**{f"{field}__gt": RawSQL("seen.value", [])})[:1].query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE seen(value) AS (SELECT ({first}) UNION ALL "
            f"SELECT ({after}) FROM seen WHERE value IS NOT NULL) SELECT value FROM seen WHERE value IS NOT NULL",
            [*first_parameters, *after_parameters],
        )
        return [rows.model._meta.get_field(field).to_python(value) for (value,) in cursor.fetchall()]


def insert_plainly(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]], **shared: Any) -> None:
    """For many rows of numbers and bytes, which `bulk_create` spends longer spelling out than the database storing."""
    columns: list[Any] = [model._meta.get_field(name) for name in (*shared, *fields)]
    same = [column.get_db_prep_save(value, connection) for column, value in zip(columns, shared.values(), strict=False)]
    quote = connection.ops.quote_name
    table = f"{quote(model._meta.db_table)} ({', '.join(quote(column.column) for column in columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor != "postgresql":
            places, whole = ", ".join(["%s"] * len(columns)), ((*same, *row) for row in rows)
            while some := list(islice(whole, 1000)):
                cursor.executemany(f"INSERT INTO {table} VALUES ({places})", some)
            return
        with cursor.cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([column.db_type(connection) for column in columns])
            for row in rows:
                copy.write_row((*same, *row))


def without_compiling(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """PostgreSQL spends up to a second compiling any query that it expects to be long, and few of ours turn out so."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
