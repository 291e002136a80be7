"""Whether what was built from a file's JSON is of the types that its class declares."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from apps.base.core.characters import UNSTORABLE

_LARGEST = 2**63


def require_shape(value: Any, declared: Any = None) -> None:
    """Raises `ValueError` unless it is, all the way down. Texts must be storable, and numbers finite and of 64 bits."""
    if not _fits(value, declared or type(value)):
        raise ValueError("a value is of the wrong type")


def _fits(value: Any, declared: Any) -> bool:
    container, inner = get_origin(declared), get_args(declared)
    if container is UnionType:
        return any(_fits(value, each) for each in inner)
    if container:
        return isinstance(value, container) and not isinstance(value, str) and _holds(value, container, inner)
    if declared in (int, float):
        return isinstance(value, (int, declared)) and abs(value) < _LARGEST  # NaN fails this too.
    if not isinstance(value, declared):
        return False
    if is_dataclass(value) or hasattr(value, "_fields"):
        return all(_fits(getattr(value, name), each) for name, each in _fields(declared).items())
    return not (isinstance(value, str) and UNSTORABLE.search(value))


def _holds(value: Any, container: type, inner: tuple[Any, ...]) -> bool:
    if isinstance(value, Mapping):
        return all(_fits(key, inner[0]) and _fits(each, inner[1]) for key, each in value.items())
    if container is tuple and inner[-1] is not ...:
        return len(value) == len(inner) and all(map(_fits, value, inner))
    return all(_fits(each, inner[0]) for each in value)


@cache
def _fields(declared: type) -> dict[str, Any]:
    """Private ones are caches, which no file fills."""
    return {name: each for name, each in get_type_hints(declared).items() if not name.startswith("_")}
