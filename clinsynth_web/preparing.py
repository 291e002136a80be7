"""What comes before a site's processes start, on one machine or on several."""

import fcntl
import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from celery import current_app
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError
from kombu.exceptions import OperationalError as BrokerError

from apps.audit.home import check_home
from apps.audit.hooks import KEYS_LOST
from apps.base.core.errors import ClinSynthError
from apps.corpora.indexing import index_stored_notes
from apps.releases.services.keys import encrypt_stored_keys
from clinsynth_web.backups import schema
from clinsynth_web.backups.restoring import UNFINISHED

QUEUES = ("default", "training")
ALL_ADDRESSES = ("0.0.0.0", "::")


@contextmanager
def only_server() -> Iterator[None]:
    with (settings.HOME / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ClinSynthError(f"a server is already running from {settings.HOME}") from error
        yield


@contextmanager
def database_errors_explained() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise ClinSynthError(f"the database cannot be used: {error}") from error


def keep_files_private() -> None:
    """For this process and those that it starts. Scratch files hold notes too."""
    os.umask(0o077)
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["SQLITE_TMPDIR"] = str(settings.HOME / "tmp")


def listen(host: str, port: int) -> socket.socket:
    """The socket for the web server, which will also answer to `host` by name."""
    if host not in ALL_ADDRESSES:
        os.environ["CLINSYNTH_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, in_a_url(host)])
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, OverflowError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code) if code > 0 else "no such address"
        raise ClinSynthError(f"cannot listen on {host} port {port}: {cause}; choose another with --port") from error


def in_a_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def upgrade(tell: Callable[[str], None] = print, *, keys_lost: bool = False) -> None:
    """Bring what is stored up to this release."""
    _refuse_half_a_restore()
    with database_errors_explained():
        _refuse_a_later_database()
        if not keys_lost:
            check_home()
        call_command("migrate", verbosity=0)
        if keys_lost:
            KEYS_LOST.record(actor=None)
    encrypt_stored_keys()
    index_stored_notes(tell)
    # Workers that start together would race to create the local broker's tables.
    with current_app.connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except BrokerError as error:
            raise ClinSynthError(f"the broker cannot be reached: {error}") from error
        for queue in QUEUES:
            current_app.amqp.queues[queue](broker.default_channel).declare()


def check_upgraded() -> None:
    _refuse_half_a_restore()
    with database_errors_explained():
        _refuse_a_later_database()
        check_home()
        if schema.known() - schema.applied():
            raise ClinSynthError("the database is not ready for this release; run `clinsynth upgrade` first")


def _refuse_half_a_restore() -> None:
    if (settings.HOME / UNFINISHED).exists():
        raise ClinSynthError("a restore into this home folder did not finish; run `clinsynth restore` again")


def _refuse_a_later_database() -> None:
    """An earlier release would not know of a later one's guards, and would let out what they hold back."""
    if schema.applied() - schema.known():
        raise ClinSynthError("the database belongs to a later release of ClinSynth; upgrade, or restore a backup")
