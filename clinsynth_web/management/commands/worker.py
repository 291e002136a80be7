import os
from argparse import ArgumentParser
from typing import Any

from apps.base import command
from clinsynth_web import preparing, supervisor


class Command(command.Command):
    help = "Run one worker, which does one job at a time. Start as many as you like, on any machines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=preparing.QUEUES, default="default", help="default: default")

    def handle(self, *args: Any, **options: Any) -> None:
        preparing.check_upgraded()
        preparing.keep_files_private()
        supervisor.become(supervisor.worker_arguments(options["queue"], os.getpid()))
