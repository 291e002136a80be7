"""Pages of lists that are too long to count at each visit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

# Counts rows as far as the first number, and on to the second if that is cheap. It says whether it has counted all.
Counter = Callable[[int, int], tuple[int, bool]]

_LAST_PAGE = 10**9  # Beyond any list, and within what a database takes as a limit.


@dataclass(frozen=True, slots=True)
class Counted:
    """Rows whose number is known, for any paginator."""

    rows: Any
    total: int

    def __len__(self) -> int:
        return self.total

    def __iter__(self) -> Iterator[Any]:
        yield from self.rows[: self.total]

    def __getitem__(self, part: Any) -> Any:
        return self.rows[part]


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    more_than: int | None = None  # Set where all that is known is that there are more rows than this.


def capped_page(rows: Any, size: int, number: str | None, count: Counter, cap: int) -> Page[Any]:
    """Counts to the end of this page, and no further than `cap` unless the page ends later."""
    try:
        end = min(max(int(number or 1), 1), _LAST_PAGE) * size
    except ValueError:
        end, number = size, None
    found, is_all = count(end + 1, max(cap, end) + 1)
    paginator = CappedPaginator(Counted(rows, found), size)
    paginator.more_than = None if is_all else found - 1
    return paginator.get_page(number)


def rows_up_to(rows: QuerySet[Any]) -> Counter:
    def count(least: int, most: int) -> tuple[int, bool]:
        found = rows.order_by()[:most].count()
        return found, found < most

    return count
