import logging
import traceback
from typing import Any


class DiscreetFormatter(logging.Formatter):
    """Logs where an exception happened and its type, but not its message, which may quote a note."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatException(self, ei: Any) -> str:
        error, parts, seen = ei[1], [], set()
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            parts.append(f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")
            error = error.__cause__ or error.__context__
        return "\nwhich followed\n".join(parts)
