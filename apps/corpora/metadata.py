"""Filtering on a field of a note's metadata.

Django's own JSON lookups read a key of digits as an index, and compare `7` and `"7"` differently on each database.
Here a field's name is only ever a bound parameter, and values compare as the text that the pages show.
"""

from typing import Any

from django.db.models import BooleanField, F, Func


class HasMeta(Func):
    output_field = BooleanField()

    def __init__(self, name: str, value: str) -> None:
        super().__init__(F("meta"))
        self.wanted = [name, value]

    def _as(self, compiler: Any, template: str) -> tuple[str, Any]:
        column, parameters = compiler.compile(self.source_expressions[0])
        return template.format(column), [*parameters, *self.wanted]

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> tuple[str, Any]:
        shown = "CASE WHEN type IN ('true', 'false') THEN type ELSE CAST(value AS TEXT) END"
        return self._as(compiler, f"EXISTS (SELECT 1 FROM json_each({{}}) WHERE key = %s AND {shown} = %s)")

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> tuple[str, Any]:
        return self._as(compiler, "({} ->> %s::text) = %s")
