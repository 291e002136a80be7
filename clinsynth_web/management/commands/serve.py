import fcntl
import http.client
import os
import shutil
import signal
import socket
import threading
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from celery import current_app
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError
from kombu.exceptions import OperationalError as BrokerError

from apps.accounts.models import User
from apps.base import command
from apps.base.core.errors import ClinSynthError
from apps.demo import accounts as demo_accounts
from apps.demo import story
from apps.jobs.sweeper import release_all_claims
from apps.projects.invitations import invite_administrator
from clinsynth_web import supervisor

QUEUES = {"default": 2, "training": 1}
ALL_ADDRESSES = ("0.0.0.0", "::")


class Command(command.Command):
    help = "Run the web application and its workers, until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.allow_abbrev = False  # The entry point looks for `--demo` as it is spelt, before the settings load.
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        parser.add_argument("--demo", action="store_true", help="run the sample project, in a home folder of its own")

    def handle(self, *args: Any, **options: Any) -> None:
        children: list[supervisor.Child] = []
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has background jobs ignore it.
        with _only_server(), _listening(options["host"], options["port"]) as listener, suppress(KeyboardInterrupt):
            try:
                _prepare(options["host"])
                logins = demo_accounts.set_up() if options["demo"] else None
                children.append(supervisor.web_server(listener.fileno(), processes=min(os.cpu_count() or 1, 4)))
                children += [supervisor.worker(queue, n) for queue, count in QUEUES.items() for n in range(count)]
                host = "127.0.0.1" if options["host"] in ALL_ADDRESSES else options["host"]
                port = listener.getsockname()[1]
                while not _answers(host, port):
                    self._watch(children)
                self._welcome(f"http://{f'[{host}]' if ':' in host else host}:{port}", logins)
                if options["demo"]:
                    threading.Thread(target=story.play, args=[self.notice], daemon=True).start()
                while True:
                    self._watch(children)
            finally:
                supervisor.stop(children)

    def _watch(self, children: list[supervisor.Child]) -> None:
        time.sleep(0.25)
        for child in children:
            if child.revive():
                self.notice(f"The {child.name} stopped, and was started again.")

    def _welcome(self, address: str, logins: dict[str, str] | None) -> None:
        lines = ["", f"ClinSynth is running at {address}/", f"Its data is in {settings.HOME}", ""]
        if logins:
            lines += ["Sign in to the demo as one of these. Start with manager.", f"  {'User name':<15}Password"]
            lines += [f"  {username:<15}{password}" for username, password in logins.items()]
        elif User.objects.filter(is_administrator=True, is_active=True).exists():
            lines += ["Sign in with your account. `clinsynth invite` prints a link for a new administrator."]
        else:
            _, path = invite_administrator(actor=None)
            lines += ["Open this one-time link to create the first administrator's account:", f"  {address}{path}"]
        self.stdout.write("\n".join([*lines, "", "Press Ctrl-C to stop."]))
        self.stdout.flush()


@contextmanager
def _only_server() -> Iterator[None]:
    with (settings.HOME / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ClinSynthError(f"a server is already running from {settings.HOME}") from error
        yield


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, OverflowError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code) if code > 0 else "no such address"
        raise ClinSynthError(f"cannot listen on {host} port {port}: {cause}; choose another with --port") from error


def _prepare(host: str) -> None:
    os.umask(0o077)
    shutil.rmtree(settings.HOME / "tmp")  # What a killed server left there.
    (settings.HOME / "tmp").mkdir()
    os.environ["TMPDIR"] = os.environ["SQLITE_TMPDIR"] = str(settings.HOME / "tmp")  # Scratch files hold notes too.
    if host not in ALL_ADDRESSES:
        os.environ["CLINSYNTH_ALLOWED_HOSTS"] = ",".join(
            [*settings.ALLOWED_HOSTS, f"[{host}]" if ":" in host else host]
        )
    try:
        call_command("migrate", verbosity=0)
    except OperationalError as error:
        raise ClinSynthError(f"the database cannot be used: {error}") from error
    if not os.environ.get("CELERY_BROKER_URL"):  # The local broker has no workers but ours.
        release_all_claims()
    # Workers that start together would race to create the local broker's tables.
    with current_app.connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except BrokerError as error:
            raise ClinSynthError(f"the broker cannot be reached: {error}") from error
        for queue in QUEUES:
            current_app.amqp.queues[queue](broker.default_channel).declare()


def _answers(host: str, port: int) -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(host, port, timeout=2)) as web,
    ):
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    return False
