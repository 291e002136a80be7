"""The `clinsynth` entry point."""

import atexit
import gc
import os
import sys
from importlib import import_module

from apps.base.core.errors import ClinSynthError
from apps.base.logs import log_what_escapes
from clinsynth_web import __version__
from clinsynth_web.home import enter_demo

# These work from file to file. They run without Django's settings, so they need no home folder and create none.
FILE_COMMANDS = {
    "convert": "formats",
    "train": "taggers",
    "tag": "taggers",
    "score": "taggers",
    "deidentify": "releases",
    "attack": "attacks",
    "synthesize": "synthesis",
    "compare": "comparison",
}

HELP = """\
usage: clinsynth COMMAND [options]

From raw clinical notes to a de-identified release.

From file to file, with no server and no database:
  convert      Write notes and their spans in another format
  train        Train a tagger on annotated notes
  tag          Find the identifiers in notes
  score        Compare predicted spans with gold
  deidentify   Replace identifiers with surrogates
  attack       Attack a release: parrot, or linkage
  synthesize   Write synthetic notes, with a privacy guarantee for each patient
  compare      Measure what synthetic notes are good for, and what they leak

The web application:
  serve        Run the server and its workers (--demo adds a sample project)
  audit        Check the audit trail: clinsynth audit verify
  invite       Print a one-time link for a new administrator
  backup       Write the database, files and keys to one zip, while the server runs
  restore      Fill a new site from a backup, on SQLite or PostgreSQL
  keys         Check or rotate the master key: clinsynth keys verify, or rotate

In place of serve, on several machines:
  upgrade      Make the database ready for this release
  web          Run the web server
  worker       Run one worker

`clinsynth COMMAND --help` lists a command's options, and `clinsynth help --commands` Django's own commands.
"""


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) == 2 and arguments[0] == "help" and not arguments[1].startswith("-"):
        arguments = [arguments[1], "--help"]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(HELP, end="")
    elif arguments in (["version"], ["--version"]):
        print(__version__)
    elif app := FILE_COMMANDS.get(arguments[0]):
        log_what_escapes()
        # Python would search all the word lists for garbage before it ends.
        atexit.register(gc.freeze)
        gc.disable()  # Importing leaves next to no garbage, and no other core can help with it.
        command = import_module(f"apps.{app}.management.commands.{arguments[0]}").Command()
        gc.freeze()
        gc.enable()
        command.run_from_argv(["clinsynth", *arguments])
    else:
        _run_with_settings(arguments)


def _run_with_settings(arguments: list[str]) -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinsynth_web.settings")
    try:
        if "--demo" in arguments:
            enter_demo()
        import_module(os.environ["DJANGO_SETTINGS_MODULE"])
    except (ClinSynthError, ImproperlyConfigured, OSError, ValueError) as error:
        sys.exit(f"clinsynth: cannot load the settings: {error}")
    execute_from_command_line(["clinsynth", *arguments])
