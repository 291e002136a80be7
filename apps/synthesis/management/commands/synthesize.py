import csv
import tempfile
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apps.base import command
from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.core.kinds import LANGUAGES
from apps.formats.arguments import add_input_arguments, add_output_arguments, read_input, write_output
from apps.formats.core.reading import ReadOptions, ReadReport, read_notes
from apps.formats.core.writing import WRITERS
from apps.synthesis.core.destinations import check_destinations, check_writable
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.plans import DEFAULT_DELTA, Plan
from apps.taggers.arguments import setting_pair

if TYPE_CHECKING:
    from apps.synthesis.core.cohort import Cohort
    from apps.synthesis.core.generator import Generator

NO_LEDGER = (
    "The command line keeps no ledger. Each training on the same patients adds its ε and δ to what they have "
    "already spent, and it is for you to keep the total."
)
_TRAINING_FLAGS = ("engine", "epsilon", "delta", "label", "label_values", "language", "public_notes", "save", "work")


class Command(command.Command):
    help = "Train a generator with a privacy guarantee for each patient, and write synthetic notes. It keeps no ledger."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("input", type=Path, metavar="INPUT", help="notes in any supported format, or a generator made with --save")
        add("--engine", choices=ENGINES, help=" ".join(f"{name}: {each.summary}" for name, each in ENGINES.items()))
        add("--epsilon", type=_number, help="the privacy budget for each patient; inf for no privacy")
        add("--delta", type=_number, help=f"the chance that the guarantee fails (default: {DEFAULT_DELTA:g})")
        add("--label", metavar="FIELD", help="a metadata field with one or several values a note, which is kept")
        add("--label-values", type=_values, metavar="A,B,C", help='its public values; put "" round one with a comma')
        add("--count", type=partial(_whole, least=1), required=True, metavar="N", help="how many notes to write")
        add("--language", choices=LANGUAGES, help="of the notes (default: en)")
        add("--set", type=setting_pair, action="append", metavar="NAME=VALUE", help=f"a setting. {_defaults()}")
        add("--base-model", metavar="NAME", help="a Hugging Face name, or a folder")
        add("--public-notes", type=Path, metavar="INPUT", help="notes that need no protection, to learn from first")
        add("--hips", action="store_true", help="replace whatever the rule tagger finds in the output by surrogates")
        add("--seed", type=partial(_whole, least=0), help="fixes the writing. The noise has no seed")
        add("--save", type=Path, metavar="FOLDER", help="keep the generator, to write more notes at no further cost")
        add("--work", type=Path, metavar="FOLDER", help="keep confidential checkpoints here, and resume from them")
        add_output_arguments(parser)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from apps.synthesis.core import store

        source, out, report = Path(options["input"]), Path(options["out"]), ReadReport()
        settings = dict(options["set"] or ())
        if options["base_model"] is not None:
            settings["base_model"] = options["base_model"]
        check_destinations(out, [source, options["public_notes"]], options["save"], options["work"])
        if (source / store.MANIFEST).is_file():
            if given := [flag for flag in _TRAINING_FLAGS if options[flag] is not None]:
                raise InputError(f"is a trained generator, so --{given[0].replace('_', '-')} does not apply", source)
            generator, sampling = store.load(source), settings
        else:
            generator, sampling = self._train(_plan(options, settings), options, report), {}
        notes = generator.generate(options["count"], sampling=sampling, seed=options["seed"], progress=self.progress)
        if options["hips"]:
            from apps.synthesis.core.hips import hips_pass

            notes = hips_pass(notes, generator.plan.language)
        write_output(notes, options, self, report)
        self.progress.close()
        for line in generator.statement.lines():
            self.notice(line)
        if not ENGINES[generator.plan.engine].is_readable:
            self.notice("These notes are lists of terms: useful for classifiers, not for reading.")
        self.notice(f"Wrote {out}. Synthetic notes: {options['count']:,}.")

    def _train(self, plan: Plan, options: Mapping[str, Any], report: ReadReport) -> "Generator":
        from apps.synthesis.core.preflight import estimate
        from apps.synthesis.core.training import train

        cohort = self._cohort(plan, options, report)
        _check_output(options, report)
        ENGINES[plan.engine].module.check(plan, cohort.census)
        forecast = estimate(plan, cohort.census)
        self.progress.close()
        for line in (*forecast.warnings, NO_LEDGER):
            self.notice(line)
        if (minutes := round((forecast.seconds + options["count"] * forecast.seconds_per_note) / 60)) > 1:
            self.notice(f"This will take about {minutes:,} minutes.")
        with ExitStack() as stack:
            folder = options["save"] or Path(stack.enter_context(tempfile.TemporaryDirectory())) / "generator"
            return train(plan, cohort, folder, work=options["work"], progress=self.progress)

    def _cohort(self, plan: Plan, options: Mapping[str, Any], report: ReadReport) -> "Cohort":
        from apps.synthesis.core.cohort import LabelError, gather

        path = options["public_notes"]
        public = read_notes(path, ReadOptions(), ReadReport(), self.progress) if path else ()
        try:
            return gather(read_input(options["input"], options, self, report), plan, (note.text for note in public))
        except LabelError as error:
            cause = f"note {error.note_id} has the {error.field} {error.value[:60]!r}, which is not in --label-values"
            raise InputError(cause, options["input"]) from None


def _plan(options: Mapping[str, Any], settings: Mapping[str, Any]) -> Plan:
    if missing := [f"--{flag}" for flag in ("engine", "epsilon") if options[flag] is None]:
        raise ClinSynthError(f"give {' and '.join(missing)} (see --help)")
    if options["label"] and not options["label_values"]:
        raise ClinSynthError("--label needs --label-values: values read from the notes would not be private")
    return Plan(
        options["engine"],
        options["epsilon"],
        DEFAULT_DELTA if options["delta"] is None else options["delta"],
        options["label"] or "",
        options["label_values"] or (),
        options["language"] or "en",
        settings,
    )


def _check_output(options: Mapping[str, Any], report: ReadReport) -> None:
    """A training whose notes could not be written would have spent its budget for nothing."""
    name, out = report.format if options["to"] == "same" else options["to"], Path(options["out"])
    if name not in WRITERS:
        raise InputError(f"the input's format is read but not written; for --to, use one of {', '.join(WRITERS)}")
    check_writable(out, is_folder=WRITERS[name].is_folder and out.suffix.lower() != ".zip")


def _defaults() -> str:
    return "; ".join(
        f"{engine.name}: {', '.join(f'{each.name}={each.as_text(each.default)}' for each in engine.settings)}"
        for engine in ENGINES.values()
    )


def _number(value: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise ArgumentTypeError("give a number") from None


def _whole(value: str, least: int) -> int:
    if not value.isdecimal() or int(value) < least:
        raise ArgumentTypeError(f"give a whole number, {least} or more")
    return int(value)


def _values(value: str) -> tuple[str, ...]:
    rows = csv.reader(value.splitlines(), skipinitialspace=True)
    return tuple(item.strip() for row in rows for item in row if item.strip())
