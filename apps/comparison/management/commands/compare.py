from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from apps.base import command
from apps.comparison.core.groups import GROUPS, QUICK
from apps.comparison.core.options import FEWEST_NOTES, Options
from apps.corpora.core.kinds import LANGUAGES
from apps.formats.arguments import add_input_arguments
from apps.formats.core.dates import DATE_ORDERS
from apps.taggers.arguments import add_scheme_argument, add_workers_argument

_DEFAULTS = Options()


class Command(command.Command):
    help = "Measure what synthetic notes are good for and what they leak, each beside what real held-out notes get."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("real", type=Path, metavar="REAL", help="the notes that the generator learnt from, with any gold spans")
        add("synthetic", type=Path, metavar="SYNTHETIC", help="the notes that it wrote")
        add("--holdout", type=Path, required=True, metavar="TEST", help="real notes of patients whom it never saw")
        add("--label", default="", metavar="FIELD", help="the metadata field that classifiers learn")
        add(
            "--label-values", type=_list, default=(), metavar="A,B,C", help="those to learn (default: all but the rare)"
        )
        slow = ", ".join(name for name in GROUPS if name not in QUICK)
        measures = f"quick (the default: {', '.join(QUICK)}), all, or a list that may also hold {slow}"
        add("--measures", type=_groups, default=QUICK, metavar="A,B", help=measures)
        add("--json", action="store_true", help="print the figures as JSON; tstr, mauve and ac1 run from 0 to 1")
        add("--tables", type=Path, metavar="FOLDER", help="write the figures and tables there as CSV")
        add("--confidential", action="store_true", help="also give words, identifiers and pairs from real notes")
        add("--language", choices=LANGUAGES, help="of the notes (default: the tagger's, or else en)")
        add("--model", type=Path, metavar="MODEL_DIR", help="the tagger that finds entities (default: the rules)")
        add_scheme_argument(parser)
        add("--patients", type=Path, metavar="FILE", help="a patient table, whose identifiers are sought")
        add("--patients-date-order", choices=DATE_ORDERS, help="of that table's birth dates, if none of them shows it")
        add("--diagnosis", default="", metavar="FIELD", help="a metadata field or column that holds diagnoses")
        add("--generator", type=Path, metavar="FOLDER", help="the generator, for the groups perplexity and likelihood")
        for name, use in (("encoder", "classifier"), ("embedder", "embedding"), ("reference_model", "perplexity")):
            help = f"a Hugging Face name or folder, for the pretrained {use} (default: %(default)s)"
            add(f"--{name.replace('_', '-')}", default=getattr(_DEFAULTS, name), metavar="MODEL", help=help)
        most = "a side, for utility; leakage is measured on every note (default: %(default)s)"
        add("--most-notes", type=_most_notes, default=_DEFAULTS.most_notes, metavar="N", help=most)
        add("--seed", type=_seed, default=0, metavar="N", help="fixes the samples and splits (default: 0)")
        add_workers_argument(parser)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from apps.comparison.from_files import compare  # Here, so that --help loads no NumPy.

        compare(self, options)


def _list(value: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part for piece in value.split(",") if (part := piece.strip())))


def _groups(value: str) -> tuple[str, ...]:
    names = [name for part in _list(value) for name in {"quick": QUICK, "all": GROUPS}.get(part, [part])]
    if not names or not GROUPS.keys() >= set(names):
        raise ArgumentTypeError(f"use quick, all, or some of {', '.join(GROUPS)}")
    return tuple(name for name in GROUPS if name in names)


def _most_notes(value: str) -> int:
    if not value.isdecimal() or int(value) < FEWEST_NOTES:
        raise ArgumentTypeError(f"give a whole number, {FEWEST_NOTES} or more")
    return int(value)


def _seed(value: str) -> int:
    if not value.isdecimal() or int(value) > 1_000_000:
        raise ArgumentTypeError("give a whole number from 0 to 1,000,000")
    return int(value)
