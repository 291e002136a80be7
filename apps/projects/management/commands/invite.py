from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command

from apps.audit.home import check_home
from apps.base import command
from apps.projects.invitations import invite_administrator


class Command(command.Command):
    help = "Print a one-time link that makes whoever uses it an administrator."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--address", default="http://127.0.0.1:8000", help="where people reach the server")

    def handle(self, *args: Any, **options: Any) -> None:
        check_home()
        call_command("migrate", verbosity=0)
        _, path = invite_administrator(actor=None)
        self.stdout.write(options["address"].rstrip("/") + path)
