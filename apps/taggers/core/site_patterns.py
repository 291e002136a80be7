"""Patterns that users write. RE2 runs them, so that none can take more than linear time on any text."""

from collections.abc import Iterator

import re2

from apps.base.core.errors import InputError

LONGEST_PATTERN = 500
# RE2 finds one match in linear time, but may read to the text's end for each of many. A window bounds that reading,
# and so the length of a match, in bytes.
LONGEST_MATCH = 500
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class Pattern:
    """If it has a group named `tag`, only that group is tagged, and the rest is context."""

    def __init__(self, source: str) -> None:
        if len(source) > LONGEST_PATTERN:
            raise InputError(f"is longer than {LONGEST_PATTERN} characters")
        options = re2.Options()
        options.log_errors = False
        try:
            self._compiled = re2.compile(source.encode(errors="surrogatepass"), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            raise InputError(f"is not a valid pattern: {_explained(source, cause.partition(':')[0])}") from error
        if self._compiled.fullmatch(b""):
            raise InputError("matches even where there is no text; use + in place of * or ?")
        self._group = self._compiled.groupindex.get(b"tag", 0)

    def matches(self, text: str) -> Iterator[tuple[int, int]]:
        """Each match's offsets in code points, without white space at its ends."""
        data = text.encode(errors="surrogatepass")
        read = offset = 0
        for first, last in self._byte_matches(data):
            start = offset + _characters(data[read:first])
            end = offset = start + _characters(data[first:last])
            read, found = last, text[start:end]
            if found.strip():
                yield start + len(found) - len(found.lstrip()), start + len(found.rstrip())

    def _byte_matches(self, data: bytes) -> Iterator[tuple[int, int]]:
        at = 0
        while at < len(data):
            stop = min(at + 2 * LONGEST_MATCH, len(data))
            match = self._compiled.search(data, at, stop)
            if match is None or (match.start() >= at + LONGEST_MATCH and stop < len(data)):
                at += LONGEST_MATCH
                continue
            first, last = match.span(self._group)
            if first < last:
                yield first, last
            # The context after one find may be the context before the next.
            at = max(last if first < last else match.end(), match.start() + 1)


def _characters(data: bytes) -> int:
    return len(data.translate(None, _CONTINUATION_BYTES))


def _explained(source: str, cause: str) -> str:
    if any(opening in source for opening in ("(?=", "(?!", "(?<=", "(?<!")):
        return "it cannot look ahead or behind; write the context out, and put (?P<tag>…) round the part to tag"
    return cause
