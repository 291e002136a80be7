from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from django import template

register = template.Library()


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """In a template `mapping.items` is the value under "items" if there is one, and a file's column may be named so."""
    return list(mapping.items())


@register.filter
def filled_fields(records: Iterable[Any]) -> set[str]:
    """The fields that any of these records has a value for, so that a table shows no empty column."""
    return {name for record in records for name, value in asdict(record).items() if value or value == 0}
