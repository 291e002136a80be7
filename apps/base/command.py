"""What the commands share: one line for an error, and a progress bar on a terminal."""

import signal
import sys
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser
from tqdm import tqdm

from apps.base.core.errors import ClinSynthError

_DJANGO_OPTIONS = {
    "--version",
    "--verbosity",
    "--settings",
    "--pythonpath",
    "--traceback",
    "--no-color",
    "--force-color",
}


class TerminalProgress:
    """A `Progress` that draws one bar for each step, and nothing when standard error is no terminal."""

    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None
        self._step = ""

    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None:
        if self._bar is None or step != self._step:
            self.close()
            self._bar, self._step = tqdm(desc=step, total=total, unit="", leave=False, disable=None), step
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


class Command(BaseCommand):
    """Subclasses implement `handle`, pass `self.progress` to long work, and raise `ClinSynthError` to fail."""

    requires_system_checks = []
    suppressed_base_arguments = _DJANGO_OPTIONS

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.progress = TerminalProgress()

    def notice(self, message: str) -> None:
        """Tell the user something on standard error, which keeps standard output for results."""
        tqdm.write(message, file=sys.stderr)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)

        def error(message: str) -> NoReturn:
            parser.exit(2, f"clinsynth {subcommand}: {message} (see --help)\n")

        parser.error = error  # type: ignore[method-assign]
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        # Unwind on SIGTERM as on Ctrl-C, so that staged output is removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            super().run_from_argv(argv)
        except ClinSynthError as error:
            self._fail(argv[1], str(error))
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            self._fail(argv[1], f"{place}{error.strerror or error}")
        except MemoryError:
            self._fail(argv[1], "out of memory; split the input, or use a larger machine")
        except KeyboardInterrupt:
            self._fail(argv[1], "interrupted", status=130)
        finally:
            self.progress.close()

    def _fail(self, name: str, message: str, status: int = 1) -> NoReturn:
        self.progress.close()
        self.notice(f"clinsynth {name}: {' '.join(message.splitlines())}")
        sys.exit(status)
