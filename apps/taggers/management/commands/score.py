import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.base import command
from apps.base.core.errors import InputError
from apps.corpora.core.pairing import Pairing
from apps.formats.arguments import add_input_arguments, read_input


class Command(command.Command):
    help = "Compare predicted spans with gold: precision, recall, F1, leaks and over-scrubbing. Notes pair up by id."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gold", type=Path, metavar="GOLD", help="a file, folder or zip of notes with spans")
        parser.add_argument("predicted", type=Path, metavar="PREDICTED", help="the same notes, as a tagger wrote them")
        parser.add_argument("--json", action="store_true", help="print the scores as JSON, each from 0 to 1")
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from apps.corpora.core.score_report import report
        from apps.corpora.core.scoring import score

        # The flags that describe a file are for GOLD: predictions are mostly JSONL, whatever gold is.
        shared = {name: value for name, value in options.items() if name == "map_label" or name.startswith("max_")}
        pairing = Pairing(read_input(options["predicted"], shared, self), options["predicted"])
        scores = score(pairing.with_gold(read_input(options["gold"], options, self)))
        self.progress.close()
        if not scores.notes_with_leak.total:
            raise InputError("no note in it is annotated, so there is no gold to score against", options["gold"])
        for message in pairing.notices:
            self.notice(message)
        self.stdout.write(json.dumps(scores.as_dict(), indent=2) if options["json"] else report(scores))
