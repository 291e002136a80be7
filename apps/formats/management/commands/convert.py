from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.base import command
from apps.base.core.errors import InputError
from apps.formats.arguments import add_input_arguments, add_output_arguments, read_input, write_output
from apps.formats.core.reading import TITLES, ReadReport


class Command(command.Command):
    help = "Write notes and their spans in another format. Labels are kept as given."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("input", type=Path, metavar="INPUT", help="a file, folder or zip in any supported format")
        add_output_arguments(parser, default=None)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        source, target = Path(options["input"]), Path(options["out"])
        if source.is_file() and target.is_file() and source.samefile(target):
            raise InputError("is the input; name another file to write", target)
        report = ReadReport()
        write_output(read_input(source, options, self, report), options, self, report)
        formats = ", ".join(TITLES[name] for name in report.formats)
        self.notice(f"Converted {report.count:,} {'note' if report.count == 1 else 'notes'} ({formats}) to {target}.")
