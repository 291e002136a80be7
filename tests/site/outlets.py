"""Everything that a site writes where no note may go, and faults that try to get one there."""

import io
import logging
import re
import warnings
from collections import defaultdict
from contextlib import contextmanager

from celery import current_app
from django.core import mail
from django.db import connection, transaction
from django.test import Client

from apps.base.logs import DiscreetFormatter, JsonFormatter
from apps.jobs.kinds import KINDS
from apps.notices.mailing import send_due, send_reminders
from tests.site.careless import MARKER

_RECORDS = re.compile(r'(?:INSERT.*? INTO|UPDATE) "((?:jobs|audit|notices)_\w+)"')


class Outlets:
    """Rows are seen as they are written, so a job's passing step and a part that is later deleted count too."""

    def __init__(self, capfd):
        self._capfd, self._written = capfd, defaultdict(list)
        self._logs = {formatter: io.StringIO() for formatter in (DiscreetFormatter, JsonFormatter)}

    @contextmanager
    def watching(self):
        root, handlers = logging.getLogger(), [logging.StreamHandler(stream) for stream in self._logs.values()]
        for handler, formatter in zip(handlers, self._logs, strict=True):
            handler.setFormatter(formatter())
            root.addHandler(handler)
        self._messages()  # Those of other tests.
        try:
            with connection.execute_wrapper(self._note_row), warnings.catch_warnings():
                warnings.simplefilter("always")
                logging.captureWarnings(True)
                yield self
        finally:
            logging.captureWarnings(False)
            for handler in handlers:
                root.removeHandler(handler)

    def _note_row(self, execute, sql, values, many, context):
        if table := _RECORDS.match(sql):
            # PostgreSQL's wrapper of JSON shows only the start of what it holds.
            self._written[table[1]].append(f"{sql} {[getattr(value, 'obj', value) for value in values]}")
        return execute(sql, values, many, context)

    def _messages(self):
        found = []
        with current_app.connection_for_read() as broker:
            for name in sorted({kind.queue for kind in KINDS.values()}):
                with broker.SimpleQueue(current_app.amqp.queues[name], no_ack=True) as queue:
                    for _ in range(queue.qsize()):
                        message = queue.get_nowait()
                        found.append(repr((message.body, message.headers, message.properties)))
        return found

    def read(self):
        """The text of each outlet so far."""
        send_reminders()
        send_due()
        self._written["broker"] += self._messages()
        self._written["terminal"] += self._capfd.readouterr()
        return {
            **{name: "\n".join(lines) for name, lines in self._written.items()},
            **{formatter.__name__: stream.getvalue() for formatter, stream in self._logs.items()},
            "metrics": Client().get("/metrics", headers={"Authorization": "Bearer scrape"}).text,
            "mail": "\n".join(f"{one.subject} {one.body} {one.to} {one.extra_headers}" for one in mail.outbox),
        }

    def leaks(self):
        """The first lines that hold the marker, by outlet."""
        marked = re.compile(f".{{0,200}}{MARKER}.{{0,80}}", re.IGNORECASE)
        texts = {name: text for name, text in self.read().items() if MARKER.lower() in text.lower()}
        return {name: marked.findall(text)[:5] for name, text in texts.items()}


def raise_quoting(*_, **__):
    """The marker is in a warning, and in an exception's message, arguments, notes, cause and context."""
    warnings.warn(f"unknown class {MARKER}", stacklevel=1)
    try:
        try:
            {}[MARKER]
        except KeyError:
            int(MARKER)
    except ValueError as cause:
        error = RuntimeError(f"cannot read {MARKER}", {"text": MARKER})
        error.add_note(f"in the note about {MARKER}")
        raise error from ExceptionGroup(MARKER, [cause])


def fail_in_the_database(*_, **__):
    """A real refusal, which quotes the row: in its DETAIL on PostgreSQL, and in its message on SQLite."""
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("CREATE TEMPORARY TABLE marked (text text UNIQUE)")
            cursor.execute("INSERT INTO marked VALUES (%s), (%s)", [MARKER, MARKER])
        else:
            cursor.execute("SELECT json_extract('{}', %s)", [MARKER])


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
