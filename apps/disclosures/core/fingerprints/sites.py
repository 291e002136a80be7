"""What can differ between copies, and where it is written."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple


class Sort(StrEnum):
    """The values are stored."""

    NAME = "name"
    NUMBER = "number"
    PHONE = "phone"
    STREET = "street"
    HOUSE = "house"
    ORGANISATION = "organisation"
    # These never differ themselves.
    ENTITY = "entity"  # Ties an entity's pieces together.
    UNREAD = "unread"  # A word that may yet turn out to be a name.
    ACRONYM = "acronym"  # How an organisation would be abbreviated, as "ACRONYM:START:END:NAME".


NOTED = frozenset({Sort.UNREAD, Sort.ACRONYM})


class Piece(NamedTuple):
    """A word, number or street name of the release's own surrogates, folded. It is replaced as a whole."""

    sort: Sort
    text: str

    def __str__(self) -> str:
        return f"{self.sort}:{self.text}"

    @classmethod
    def parse(cls, written: str) -> "Piece":
        sort, _, text = written.partition(":")
        return cls(Sort(sort), text)


class Site(NamedTuple):
    """One place of a piece in a surrogate. `write` gives a variant the form that the piece has there.

    A site that is not `whole`, such as a nickname or the first letters of a name, is no evidence of a copy. One that is
    not `sure` follows its piece, but is never the reason that the piece is marked.
    """

    start: int
    end: int
    piece: Piece
    write: Callable[[str], str] = str
    whole: bool = True
    sure: bool = True
