"""Characters that a file may hold, and that a database or a terminal cannot take."""

import re

# PostgreSQL stores no NUL, and nothing encodes half of a surrogate pair.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def one_line(message: str) -> str:
    """A message may quote a name from a damaged file."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(message.splitlines()))
