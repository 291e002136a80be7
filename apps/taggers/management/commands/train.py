from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from apps.base import command
from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.outputs import atomic_folder
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import BUILTIN, Scheme
from apps.formats.arguments import add_input_arguments, read_input
from apps.taggers.arguments import add_scheme_argument, add_workers_argument, scheme_from
from apps.taggers.core import store
from apps.taggers.core.budget import FEWEST_PATIENTS
from apps.taggers.core.engines import ENGINES, Tagger, train


class Command(command.Command):
    help = "Train a tagger on annotated notes, and measure its leaks out of fold. The model holds words from the notes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "inputs", type=Path, nargs="+", metavar="INPUT", help="a file, folder or zip of notes with spans"
        )
        parser.add_argument("--engine", choices=ENGINES, default="crf", help="default: crf")
        parser.add_argument("--language", choices=LANGUAGES, default="en", help="of the notes (default: en)")
        parser.add_argument(
            "--out", type=Path, required=True, metavar="MODEL_DIR", help="a new folder, or a model to replace"
        )
        add_scheme_argument(parser)
        add_workers_argument(parser)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        scheme, target = scheme_from(options), Path(options["out"])
        if any(Path(path).resolve().is_relative_to(target.resolve()) for path in options["inputs"]):
            raise InputError("holds the input; name another folder for the model", target)
        # Claimed first, so that a folder that cannot be written fails before the training does any work.
        with atomic_folder(target, replaces=store.MANIFEST) as staged:
            notes = [note for path in options["inputs"] for note in read_input(path, options, self)]
            if ENGINES[options["engine"]].trains and not any(note.spans for note in notes):
                raise ClinSynthError(f"{', '.join(map(str, options['inputs']))}: no spans to learn from")
            scheme = scheme if options["scheme"] else _nearest_scheme(notes)
            tagger = train(
                notes,
                engine=options["engine"],
                language=options["language"],
                scheme=scheme,
                progress=self.progress,
                workers=options["workers"],
            )
            store.save(tagger, staged)
        self.progress.close()
        for message in (*tagger.notices, *(_summary(tagger, notes, scheme) if ENGINES[tagger.engine].trains else ())):
            self.notice(message)
        self.notice(f"Saved the model to {target}.")


def _nearest_scheme(notes: Sequence[Note]) -> Scheme:
    labels = {span.label for note in notes for span in note.spans or ()}
    return max(BUILTIN.values(), key=lambda scheme: sum(scheme.find(label) is not None for label in labels))


def _summary(tagger: Tagger, notes: Sequence[Note], given: Scheme) -> list[str]:
    gold = [note for note in notes if note.spans is not None]
    spans = [span for note in gold for span in note.spans or ()]
    lines = [f"Trained on {len(gold):,} notes with {len(spans):,} spans. The model holds words from them."]
    if len(gold) < len(notes):
        lines.append(f"Notes left out, since nobody annotated them: {len(notes) - len(gold):,}.")
    used = sorted({span.label for span in spans})
    if unknown := [label for label in used if tagger.scheme.kind_of(label) == Kind.OTHER and not given.find(label)]:
        lines.append(f"Labels of unknown kind, which a release replaces by shape (see --scheme): {', '.join(unknown)}.")
    if curve := tagger.curve:
        plain = curve.points[0]
        lines.append(
            f"Out of fold, {plain.leak_rate:.2%} of identifiers leaked (at most {plain.upper_bound:.2%}, with 95% "
            f"confidence). The lowest --max-leak-rate that this model can keep is {curve.lowest_budget:g}."
        )
    else:
        lines.append(
            f"Gold is too scarce to measure leaks, which takes annotated notes of {FEWEST_PATIENTS} patients or more. "
            "This model cannot keep a --max-leak-rate."
        )
    return lines
