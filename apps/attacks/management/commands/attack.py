import json
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

from apps.attacks.core.linkage.choices import CLASSIFIERS, DEFAULT_EPOCHS, QUICK, SHARES
from apps.base import command
from apps.corpora.core.kinds import LANGUAGES
from apps.formats.arguments import add_input_arguments
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS
from apps.taggers.arguments import add_scheme_argument, add_workers_argument, setting_pair
from apps.taggers.core.engines import ENGINES


class _Parser(ArgumentParser):
    def __init__(self, called_from_command_line: bool | None = None, **options: Any) -> None:
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


class Command(command.Command):
    help = "Attack a release as its recipient could, and say what that exposes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        attacks = parser.add_subparsers(dest="attack", required=True, metavar="ATTACK", parser_class=_Parser)
        for name, about, add_own in (
            ("parrot", "tell leaks from surrogates; needs gold and the answer key", _add_parrot_arguments),
            ("linkage", "infer patients' attributes, and link them to a population", _add_linkage_arguments),
        ):
            own = attacks.add_parser(name, help=about, description=f"{about.capitalize()}.")
            own.add_argument("release", type=Path, metavar="RELEASE", help="what deidentify wrote, in any format")
            add_own(own)
            shown = "accused spans in context" if name == "parrot" else "patients most at risk, and telling words"
            own.add_argument("--show", type=_whole, default=0, metavar="N", help=f"also print N {shown}: confidential")
            own.add_argument("--seed", type=_whole, default=0, help="fixes how the patients are split (default: 0)")
            own.add_argument("--json", action="store_true", help="print every figure as JSON")
            add_workers_argument(own)
            add_input_arguments(own)

    def handle(self, *args: Any, **options: Any) -> None:
        from apps.attacks import from_files, reports, verdicts  # Here, so that --help loads no NumPy.

        if options["attack"] == "parrot":
            figures, cautions, shown = from_files.parrot(options, self)
            summary, report = verdicts.parrot_summary(figures), reports.parrot_report(figures)
            cautions += verdicts.parrot_cautions(figures)
        else:
            figures, cautions, shown = from_files.linkage(options, self)
            summary, report = verdicts.linkage_summary(figures), reports.linkage_report(figures)
            cautions += verdicts.linkage_cautions(figures)
        self.progress.close()
        if options["json"]:
            self.stdout.write(json.dumps({"summary": asdict(summary), "cautions": cautions, **figures, **shown}))
        else:
            said = map(reports.printable, [summary.sentence, *cautions, verdicts.LOWER_BOUND])
            self.stdout.write("\n\n".join([*report, *reports.listed(shown), *said]))


def _add_parrot_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--gold", "--originals", type=Path, metavar="INPUT", help="the original notes, with their true spans")
    add("--answer-key", type=Path, metavar="FILE.jsonl", help="as deidentify wrote it")
    trainable = [name for name, engine in ENGINES.items() if engine.trains]
    add("--engine", choices=trainable, default="crf", help="the attacker's tagger (default: crf)")
    add("--set", type=setting_pair, action="append", metavar="NAME=VALUE", help="one of the engine's settings")
    add("--base-model", metavar="NAME", help="for a transformer: a Hugging Face name, or a folder")
    add("--language", choices=LANGUAGES, help="of the notes (default: es for MEDDOCAN's labels, and otherwise en)")
    add("--policy", default=DEFAULT_POLICY.name, help=f"the release's: {', '.join(PRESETS)}, or a file (default: hips)")
    add_scheme_argument(parser)


def _add_linkage_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--attributes", type=_names, required=True, metavar="A,B", help="columns of the patient table, or metadata")
    add("--patients", type=Path, metavar="FILE", help="the patient table")
    add("--population", type=Path, metavar="FILE", help="ids and attributes to link to (default: the patient table)")
    add("--answer-key", type=Path, metavar="FILE.jsonl", help="leads from the release's ids to the real ones")
    add("--originals", type=Path, metavar="INPUT", help="give each note's patient and metadata, and are attacked too")
    add("--diagnoses", default="", metavar="FIELD", help="a column or field of diagnoses, which are attacked alone too")
    add("--classifier", choices=CLASSIFIERS, default=QUICK, help="quick (the default), or a fine-tuned encoder")
    add("--base-model", metavar="NAME", help="for the encoder: a Hugging Face name, or a folder")
    add("--epochs", type=_whole, default=DEFAULT_EPOCHS, help=f"for the encoder (default: {DEFAULT_EPOCHS})")
    sizes = f"shares of the training patients (default: {','.join(f'{share:g}' for share in SHARES)})"
    add("--sizes", type=_shares, default=SHARES, metavar="A,B", help=sizes)


def _names(value: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in value.split(",") if name.strip())


def _shares(value: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, _names(value)))
    except ValueError:
        raise ArgumentTypeError("give shares with commas between them, such as 0.25,0.5,1") from None


def _whole(value: str) -> int:
    if not value.isdecimal() or int(value) >= 2**31:
        raise ArgumentTypeError("give a whole number, 0 or more")
    return int(value)
