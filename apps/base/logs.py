"""What a process says of its faults. An exception's or a warning's own words may quote a note, and are left out."""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

logger = logging.getLogger(__name__)

_PLACE_AND_CATEGORY = re.compile(r".*?:\d+: \w+")


class DiscreetFormatter(logging.Formatter):
    """Logs where an exception happened and its type, but not its message, which may quote a note."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        # A copy, since another handler's formatter may have left the exception's whole text in the record.
        told = {**vars(record), "msg": _message(record), "args": None, "exc_text": None}
        return super().format(logging.makeLogRecord(told))

    def formatException(self, ei: Any) -> str:
        error, parts, seen = ei[1], [], set()
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            parts.append(f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")
            error = error.__cause__ or error.__context__
        return "\nwhich followed\n".join(parts)


class JsonFormatter(DiscreetFormatter):
    """The same, as one object a line, with the `facts` that a record was given as keys of their own."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": _message(record),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def log_what_escapes() -> None:
    """Send to the log what Python would print whole: warnings, and exceptions that end a thread or the process."""
    if sys.flags.dev_mode:
        return
    if logging.lastResort and not logging.root.handlers:  # The file commands load no settings.
        logging.lastResort.setFormatter(DiscreetFormatter())
        logging.getLogger("py.warnings").addHandler(logging.lastResort)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: _escaped("The process stopped on an unexpected error", error)
    threading.excepthook = lambda end: _escaped("A thread stopped on an unexpected error", end.exc_value)
    sys.unraisablehook = lambda end: _escaped("An error in clearing up was ignored", end.exc_value)


def _escaped(what: str, error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        logger.error("%s. PYTHONDEVMODE=1 shows its message, which may quote a note.", what, exc_info=error)


def _message(record: logging.LogRecord) -> str:
    """Django and gunicorn name a failed request by its URL, which may be a one-time link. Celery quotes exceptions."""
    name = record.name
    if name == "django.request" or (name.startswith("django.security.") and not name.endswith(".DisallowedHost")):
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        return f"Status {getattr(record, 'status_code', 500)} from {match.view_name if match else 'no route'}"
    if name == "gunicorn.error" and record.exc_info:
        return str(_by_type(record.msg)).partition(" %s")[0]
    if name == "celery.app.trace" and record.exc_info:
        return "A worker's task failed; the sweeper will see to its job"
    if name == "py.warnings" and not sys.flags.dev_mode:
        place = _PLACE_AND_CATEGORY.match(record.getMessage())
        return place[0] if place else "A warning"
    template, given = str(_by_type(record.msg)), record.args
    if isinstance(given, Mapping) and given:
        return template % {key: _by_type(value) for key, value in given.items()}
    return template % tuple(map(_by_type, given)) if given else template


def _by_type(value: object) -> object:
    """Libraries pass an exception as a line's argument, as Django does for work that fails after a commit."""
    return type(value).__name__ if isinstance(value, BaseException) else value
