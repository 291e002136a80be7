from argparse import ArgumentParser
from typing import Any

from apps.base import command
from apps.base.core.errors import ClinSynthError
from clinsynth_web import preparing, supervisor


class Command(command.Command):
    help = "Run the web server alone, for a site whose workers run elsewhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        parser.add_argument("--processes", type=int, default=supervisor.WEB_PROCESSES, help="default: %(default)s")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["processes"] < 1:
            raise ClinSynthError("--processes must be 1 or more")
        preparing.check_upgraded()
        preparing.keep_files_private()
        listener = preparing.listen(options["host"], options["port"])
        listener.set_inheritable(True)
        supervisor.become(supervisor.web_arguments(listener.fileno(), options["processes"], seconds_to_finish=8))
