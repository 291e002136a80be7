import uuid
from collections.abc import Iterator
from typing import Any, TypeVar

from django.db import connection, models
from django.utils import timezone

Row = TypeVar("Row", bound=models.Model)


class Record(models.Model):
    """A row with a random id, which is safe in a URL."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


def in_batches(rows: models.QuerySet[Row], *, by: str = "pk", size: int = 500) -> Iterator[list[Row]]:
    """Walk a query in order of a unique field, in bounded memory.

    Use this and not `iterator()`: while that holds a cursor open, SQLite refuses the same connection's writes as soon
    as any other connection has written.
    """
    after: dict[str, Any] = {}
    while batch := list(rows.filter(**after).order_by(by)[:size]):
        after = {f"{by}__gt": getattr(batch[-1], by)}
        yield batch


def refresh_statistics(*tables: type[models.Model]) -> None:
    """After bulk writes. Until PostgreSQL has counted them, it takes a new corpus for empty, and plans accordingly."""
    if connection.vendor == "postgresql":
        names = ", ".join(connection.ops.quote_name(table._meta.db_table) for table in tables)
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {names}")
