import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from apps.base import command
from apps.base.core.errors import ClinSynthError
from apps.base.core.outputs import atomic_folder
from apps.comparison.core.groups import GROUPS, METHOD_VERSION, QUICK, headlines, measure
from apps.comparison.core.inputs import FEWEST_NOTES, Comparison, Options, require_notes
from apps.comparison.core.labels import values_of
from apps.comparison.core.report import flags, report
from apps.comparison.core.results import RESULT_VERSION, Result
from apps.comparison.core.tables import FIGURES, write_table, write_tables
from apps.comparison.core.words import every_word
from apps.corpora.core.kinds import LANGUAGES
from apps.formats.arguments import add_input_arguments, read_input
from apps.formats.core.dates import DATE_ORDERS
from apps.ml.devices import threads_limited
from apps.ml.pretrained import locate
from apps.synthesis.core import store as generators
from apps.taggers.arguments import add_scheme_argument, add_workers_argument, patients_from, scheme_from
from apps.taggers.core import store as taggers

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
        add("--generator", type=Path, metavar="FOLDER", help="the generator, for its perplexity on real notes")
        for name, use in (("encoder", "classifier"), ("embedder", "embedding"), ("reference_model", "perplexity")):
            help = f"a Hugging Face name or folder, for the pretrained {use} (default: %(default)s)"
            add(f"--{name.replace('_', '-')}", default=getattr(_DEFAULTS, name), metavar="MODEL", help=help)
        most = "a side, for utility; leakage is measured on every note (default: %(default)s)"
        add("--most-notes", type=_most_notes, default=_DEFAULTS.most_notes, metavar="N", help=most)
        add("--seed", type=_seed, default=0, metavar="N", help="fixes the samples and splits (default: 0)")
        add_workers_argument(parser)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with ExitStack() as stack:
            # Entered first, so that a folder that cannot be written fails before the work.
            folder = options["tables"] and stack.enter_context(atomic_folder(options["tables"], replaces=FIGURES))
            stack.enter_context(threads_limited(options["workers"]))
            comparison, results = self._comparison(options), dict[str, Result]()
            for name in options["measures"]:
                results[name] = measure(name, comparison, self.progress)
                self.progress.close()
                self._show(name, results[name], comparison, options)
            if folder:
                write_tables(folder, {options["synthetic"].name: results}, confidential=options["confidential"])
                if options["confidential"] and "words" in results:
                    table = every_word(comparison)
                    write_table(folder / f"confidential-{table.name}.csv", table.columns, table.rows)
        if options["json"]:
            self.stdout.write(json.dumps(_document(results, comparison, options["confidential"]), indent=2))
        if flagged := flags(results):
            self.notice(f"Flagged as possible leaks: {'; '.join(flagged).lower()}.")

    def _comparison(self, options: Mapping[str, Any]) -> Comparison:
        for name in options["measures"]:
            if model := GROUPS[name].model_option:
                locate(options[model])
        if options["label_values"] and not options["label"]:
            raise ClinSynthError("--label-values needs --label, which names their field")
        tagger = taggers.load(options["model"]) if options["model"] else None
        generator = generators.load(options["generator"]) if options["generator"] else None
        scheme = tagger.scheme if tagger and not options["scheme"] else scheme_from(options)
        # The flags that describe a file are for the real notes, unless the synthetic ones are the same kind of file.
        is_alike = options["synthetic"].suffix.lower() == options["real"].suffix.lower() != ".jsonl"
        shared = {
            name: value for name, value in options.items() if is_alike or name == "map_label" or name.startswith("max_")
        }
        chosen = {
            name: options[name]
            for name in ("label_values", "most_notes", "seed", "encoder", "embedder", "reference_model")
        }
        language = options["language"] or (tagger.language if tagger else _DEFAULTS.language)
        comparison = Comparison(
            list(read_input(options["real"], options, self)),
            list(read_input(options["synthetic"], shared, self)),
            list(read_input(options["holdout"], options, self)),
            Options(label_field=options["label"], diagnosis_field=options["diagnosis"], language=language, **chosen),
            scheme,
            patients_from(options),
            tagger,
            generator,
        )
        self._check(comparison)
        return comparison

    def _check(self, comparison: Comparison) -> None:
        sides, field = comparison.sides, comparison.options.label_field
        require_notes(sides.real, "real")
        require_notes(sides.synthetic, "synthetic")
        if field and not any(values_of(note, field) for note in (*sides.real, *sides.synthetic, *sides.holdout)):
            raise ClinSynthError(f"no note has a value for the label field {field}; check its name")
        for notice in sides.notices:
            self.notice(notice)

    def _show(self, name: str, result: Result, comparison: Comparison, options: Mapping[str, Any]) -> None:
        if not options["json"]:
            self.stdout.write(report(name, result, comparison if options["confidential"] else None))
            self.stdout.flush()
            return
        missing = [(GROUPS[name].title, result.reason), *((figure.title, figure.reason) for figure in result.figures)]
        for title, reason in missing:
            if reason:
                self.notice(f"{title}: {reason}.")


def _document(results: Mapping[str, Result], comparison: Comparison, confidential: bool) -> dict[str, Any]:
    sides = comparison.sides
    document = {
        "version": RESULT_VERSION,
        "method_version": METHOD_VERSION,
        **headlines(results),
        "flagged": [figure.name for result in results.values() for figure in result.figures if figure.flagged],
        "notes": {"real": len(sides.real), "synthetic": len(sides.synthetic), "holdout": len(sides.holdout)},
        "notices": sides.notices,
        "groups": {name: result.as_dict() for name, result in results.items()},
    }
    if confidential:
        document["confidential"] = {name: result.confidential_dict() for name, result in results.items()}
    return document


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
