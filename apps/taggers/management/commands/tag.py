from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from apps.base import command
from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note
from apps.formats.arguments import add_input_arguments, add_output_arguments, read_input, write_output
from apps.formats.core.reading import ReadReport
from apps.taggers.arguments import add_tagger_arguments, build_tagging
from apps.taggers.core.patients import map_patients
from apps.taggers.core.pipeline import Tagging


class Command(command.Command):
    help = "Find the identifiers in notes. The notes are written in input order, with new spans in place of any old."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("input", type=Path, metavar="INPUT", help="a file, folder or zip in any supported format")
        add_tagger_arguments(parser)
        add_output_arguments(parser)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        source, target = Path(options["input"]), Path(options["out"])
        if source.is_file() and target.is_file() and source.samefile(target):
            raise InputError("is the input; name another file to write", target)
        tagging, report = build_tagging(options, self.notice), ReadReport()
        notes = read_input(source, options, self, report)
        tagged = map_patients(tagging, notes, workers=options["workers"], progress=self.progress, lists=tagging.lists())
        self._notes = self._spans = self._unlisted = 0
        write_output(self._counted(tagged, tagging), options, self, report)
        self.progress.close()
        if options["patients"] and self._unlisted:
            self.notice(f"Notes whose patient is not in the patient table: {self._unlisted:,}.")
        self.notice(f"Wrote {target}. Notes: {self._notes:,}. Spans: {self._spans:,}.")

    def _counted(self, notes: Iterable[Note], tagging: Tagging) -> Iterator[Note]:
        for note in notes:
            self._notes += 1
            self._spans += len(note.spans or ())
            self._unlisted += tagging.record_of(note) is None
            yield note
