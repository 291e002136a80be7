from argparse import ArgumentParser
from typing import Any

from apps.base import command
from clinsynth_web import preparing


class Command(command.Command):
    help = "Make the database, keys and queues ready for this release, before `web` and `worker`. `serve` does it too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--keys-lost",
            action="store_true",
            help="go on with a database whose home folder is lost; its audit trail can never be verified again",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        preparing.keep_files_private()
        preparing.upgrade(self.notice, keys_lost=options["keys_lost"])
        self.notice("The site is ready for this release.")
