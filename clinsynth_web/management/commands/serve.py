import http.client
import os
import shutil
import signal
import threading
import time
from argparse import ArgumentParser
from contextlib import closing, suppress
from typing import Any

from django.conf import settings

from apps.accounts.models import User
from apps.base import command
from apps.demo import accounts as demo_accounts
from apps.demo import story
from apps.jobs.sweeper import release_all_claims
from apps.projects.invitations import invite_administrator
from clinsynth_web import preparing, supervisor

WORKERS = {"default": 2, "training": 1}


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
        with (
            preparing.only_server(),
            preparing.listen(options["host"], options["port"]) as listener,
            suppress(KeyboardInterrupt),
        ):
            try:
                _prepare()
                logins = demo_accounts.set_up() if options["demo"] else None
                children.append(supervisor.web_server(listener.fileno(), supervisor.WEB_PROCESSES))
                children += [supervisor.worker(queue, n) for queue, count in WORKERS.items() for n in range(count)]
                host = "127.0.0.1" if options["host"] in preparing.ALL_ADDRESSES else options["host"]
                port = listener.getsockname()[1]
                while not _answers(host, port):
                    self._watch(children)
                self._welcome(f"http://{preparing.in_a_url(host)}:{port}", logins)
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


def _prepare() -> None:
    alone = not os.environ.get("CELERY_BROKER_URL")  # The local broker has no workers but ours.
    if alone:
        shutil.rmtree(settings.HOME / "tmp")  # What a killed server left there.
        (settings.HOME / "tmp").mkdir(mode=0o700)
    preparing.keep_files_private()
    preparing.upgrade()
    if alone:
        release_all_claims()


def _answers(host: str, port: int) -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(host, port, timeout=2)) as web,
    ):
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    return False
