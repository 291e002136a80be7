"""From bytes to text, in one pass and with line ends untouched."""

import codecs
import re
from collections.abc import Callable, Iterator

from apps.base.core.errors import InputError
from apps.formats.core.sources import Source

BOM = "\ufeff"
BLOCK = 1 << 16

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_TITLES = {"cp1252": "Windows-1252"}
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]|\xf0\x9f[\x80-\xbf]{2}")
# What other alphabets, and the accents of DOS and old Macs, turn into when they are read as Windows-1252.
# A row of the accents of Spanish or German is not that.
_GARBLED = re.compile(r"(?!(?i:[áéíóúñäöüß]){4})[À-ÿ]{4}|[a-z][‚ƒ„†‡ˆ‰‹ŒŽŸ¢£¤¡¥§][a-z]|[a-z]{2}[Ž‡ŸŠ¢¤]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
_ODD_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"


def codec_named(name: str, file: str | None = None) -> str:
    try:
        codec = codecs.lookup("cp1252" if name.lower() == "ansi" else name).name
        "a".encode(codec)  # Some codecs are not for text.
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; try utf-8, utf-16 or windows-1252", file) from None
    return "utf-8" if codec == "utf-8-sig" else codec


def evident_codec(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away."""
    for mark, codec in _MARKS.items():
        if head.startswith(mark):
            return codec
    if b"\0" in head:
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > len(head) / 4 and min(even, odd) < max(even, odd) / 10:
            return "utf-16-le" if odd > even else "utf-16-be"
    return None


class Decoded:
    """A file's text. While it is ASCII its encoding stays open; the first other bytes settle it."""

    def __init__(self, source: Source, encoding: str | None, on_read: Callable[[int], None] | None = None) -> None:
        self._source, self._on_read = source, on_read
        self._codec = codec_named(encoding) if encoding else None
        self.guessed = False
        self.had_bom = False

    @property
    def encoding(self) -> str:
        return _TITLES.get(self._codec or "", (self._codec or "utf-8").upper())

    def chunks(self) -> Iterator[str]:
        """The text without its byte-order mark."""
        decoder, line, first = None, 1, True
        for block in self._blocks():
            if first:
                self._codec = self._first_codec(block)
            if self._codec is None and not block.isascii():
                self._codec = self._guess(block, line)
            if self._codec and not decoder:
                decoder = codecs.getincrementaldecoder(self._codec)()
            try:
                text = decoder.decode(block, final=not block) if decoder else block.decode("ascii")
            except UnicodeError as error:
                line += block.count(b"\n", 0, getattr(error, "start", 0))
                cause = f"is not valid {self.encoding}: the file is damaged, or in another encoding (--encoding)"
                raise InputError(cause, self._source.name, line) from None
            if self.guessed and not block.isascii() and _UTF8_LETTER.search(block):
                raise self._mixed(block, line)
            if first and text.startswith(BOM):
                text, self.had_bom = text[1:], True
            first = False
            line += text.count("\n")
            if text:
                yield text

    def whole(self, most: int) -> str:
        parts, size = [], 0
        for chunk in self.chunks():
            parts.append(chunk)
            if (size := size + len(chunk)) > most:
                raise InputError(self._source.limits.note_too_long, self._source.name)
        return "".join(parts)

    def lines(self) -> Iterator[str]:
        """Each line with its end, which is CRLF, LF or CR."""
        pending: list[str] = []
        size, count = 0, 0
        for chunk in self.chunks():
            pending.append(chunk)
            if "\n" not in chunk and "\r" not in chunk:
                if (size := size + len(chunk)) > self._source.limits.record_size:
                    raise InputError(self._source.limits.note_too_long, self._source.name, count + 1)
                continue
            *lines, last = split_lines("".join(pending))  # The last may go on, if only with the LF of a CRLF.
            pending, size, count = [last], len(last), count + len(lines)
            yield from lines
        yield from split_lines("".join(pending))

    def _blocks(self) -> Iterator[bytes]:
        with self._source.open() as file:
            while block := file.read(BLOCK):
                if self._on_read:
                    self._on_read(len(block))
                # Do not stop within a character, so that each block can be judged by itself.
                while block[-1] >= 0x80 and len(block) < 2 * BLOCK and (more := file.read(1)):
                    block += more
                yield block
        yield b""

    def _first_codec(self, block: bytes) -> str | None:
        evident = evident_codec(block)
        if evident and (not self._codec or block.startswith(tuple(_MARKS)) or self._codec == "utf-16"):
            return evident
        return self._codec

    def _guess(self, block: bytes, line: int) -> str:
        try:
            codecs.getincrementaldecoder("utf-8")().decode(block, final=len(block) < 2 * BLOCK)
        except UnicodeDecodeError:
            pass
        else:
            return "utf-8"
        # Editors change a file's encoding and leave its declaration, so that counts only now.
        declared = _DECLARED.match(block)
        if declared and not re.match(rb"(?i)utf|iso-8859-1$|us-ascii", declared[1]):
            return codec_named(declared[1].decode(), self._source.name)
        if _UTF8_LETTER.search(block):
            raise self._mixed(block, line)
        text = block.decode("cp1252", errors="replace")
        if garbled := re.search("\ufffd", text) or _GARBLED.search(text):
            cause = f"is neither UTF-8 nor Windows-1252; name its encoding (--encoding{_likeliest(block)})"
            raise InputError(cause, self._source.name, line + text.count("\n", 0, garbled.start()))
        self.guessed = True
        return "cp1252"

    def _mixed(self, block: bytes, line: int) -> InputError:
        text = block.decode(errors="replace")
        line += text.count("\n", 0, max(text.find("\ufffd"), 0))
        return InputError(
            "mixes UTF-8 with another encoding, or is damaged; save it again as UTF-8", self._source.name, line
        )


def split_lines(text: str) -> list[str]:
    """`str.splitlines` with ends kept, but form feeds and the like end no line."""
    if not any(odd in text for odd in _ODD_BREAKS):
        return text.splitlines(keepends=True)
    cut = max(text.rfind("\n"), text.rfind("\r")) + 1
    return _LINE.findall(text, 0, cut) + ([text[cut:]] if cut < len(text) else [])


def _likeliest(block: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(block).best()
    return f", perhaps {best.encoding}" if best else ""
