"""Chosen elements of an XML file, one at a time, in bounded memory. Entities are refused before any is expanded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NoReturn
from xml.parsers import expat

from apps.base.core.errors import InputError
from apps.formats.core.sources import Source

_DEEPEST = 100
_NODE_SIZE = 32  # So that a flood of tiny elements reaches the limit before it fills the memory.


@dataclass(slots=True)
class Node:
    name: str  # With its prefix, as written.
    attributes: dict[str, str]
    line: int
    content: list["Node | str"] = field(default_factory=list)

    @property
    def tag(self) -> str:
        return self.name.rpartition(":")[2].lower()

    @property
    def children(self) -> list["Node"]:
        return [part for part in self.content if isinstance(part, Node)]

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.content)

    def child(self, tag: str) -> "Node | None":
        return next((node for node in self.children if node.tag == tag), None)

    def get(self, name: str) -> str | None:
        """An attribute, whatever its letter case and prefix."""
        if (found := self.attributes.get(name, self.attributes.get(name.upper()))) is not None:
            return found
        return next((value for key, value in self.attributes.items() if key.rpartition(":")[2].lower() == name), None)


def elements(chunks: Iterable[str | bytes], source: Source, wanted: Callable[[str], bool]) -> Iterator[Node]:
    """The outermost elements whose tag (in lower case, without its prefix) is wanted."""
    builder = _Builder(source, wanted)
    started = False
    for chunk in chain(chunks, [None]):
        if chunk is not None and not started:
            chunk, started = chunk.lstrip(), bool(chunk.strip())
        builder.feed(chunk)
        yield from builder.finished
        builder.finished.clear()


class _Builder:
    def __init__(self, source: Source, wanted: Callable[[str], bool]) -> None:
        self.finished: list[Node] = []
        self._source, self._wanted = source, wanted
        self._most = source.limits.record_size
        self._open: list[Node] = []
        self._depth = self._size = 0
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._entity

    def feed(self, chunk: str | bytes | None) -> None:
        self._grow(len(chunk or ""))
        try:
            self._parser.Parse(chunk or "", chunk is None)
        except expat.ExpatError as error:
            raise InputError(
                f"not valid XML: {expat.ErrorString(error.code)}", self._source.name, error.lineno
            ) from None
        except (ValueError, LookupError):
            self._refuse("not valid XML: its encoding cannot be read")

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > self._most:
            self._refuse(self._source.limits.note_too_long)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            self._refuse("the XML is nested too deeply")
        node = Node(name, attributes, self._parser.CurrentLineNumber)
        if self._open:
            self._grow(_NODE_SIZE)
            self._open[-1].content.append(node)
        if self._open or self._wanted(node.tag):
            self._open.append(node)

    def _end(self, name: str) -> None:
        self._depth -= 1
        if len(self._open) == 1:
            self.finished.append(self._open[0])
        if self._open:
            self._open.pop()
        if not self._open:
            self._size = 0

    def _characters(self, text: str) -> None:
        if self._open:
            self._open[-1].content.append(text)

    def _entity(self, *details: object) -> NoReturn:
        self._refuse("XML entities are not allowed, as they can read other files or fill the memory")

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError(cause, self._source.name, self._parser.CurrentLineNumber) from None
