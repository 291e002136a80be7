"""The work of `clinsynth compare`."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from apps.base.command import Command
from apps.base.core.errors import ClinSynthError
from apps.base.core.outputs import atomic_folder
from apps.comparison.core.groups import GROUPS, METHOD_VERSION, headlines, measure
from apps.comparison.core.inputs import Comparison, require_notes
from apps.comparison.core.labels import values_of
from apps.comparison.core.options import Options
from apps.comparison.core.report import flags, report
from apps.comparison.core.results import RESULT_VERSION, Result
from apps.comparison.core.tables import FIGURES, write_tables
from apps.comparison.core.words import every_word
from apps.formats.arguments import read_input
from apps.formats.core.tables.writing import write_csv
from apps.ml.devices import threads_limited
from apps.ml.pretrained import locate
from apps.synthesis.core import store as generators
from apps.taggers.arguments import patients_from, scheme_from
from apps.taggers.core import store as taggers


def compare(command: Command, options: Mapping[str, Any]) -> None:
    with ExitStack() as stack:
        # Entered first, so that a folder that cannot be written fails before the work.
        folder = options["tables"] and stack.enter_context(atomic_folder(options["tables"], replaces=FIGURES))
        stack.enter_context(threads_limited(options["workers"]))
        comparison, results = _comparison(command, options), dict[str, Result]()
        for name in options["measures"]:
            results[name] = measure(name, comparison, command.progress)
            command.progress.close()
            _show(command, name, results[name], comparison, options)
        if folder:
            write_tables(folder, {options["synthetic"].name: results}, confidential=options["confidential"])
            if options["confidential"] and "words" in results:
                table = every_word(comparison)
                write_csv(folder / f"confidential-{table.name}.csv", table.columns, table.rows)
    if options["json"]:
        command.stdout.write(json.dumps(_document(results, comparison, options["confidential"]), indent=2))
    if flagged := flags(results):
        command.notice(f"Flagged as possible leaks: {'; '.join(flagged).lower()}.")


def _comparison(command: Command, options: Mapping[str, Any]) -> Comparison:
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
        name: options[name] for name in ("label_values", "most_notes", "seed", "encoder", "embedder", "reference_model")
    }
    language = options["language"] or (tagger.language if tagger else Options().language)
    comparison = Comparison(
        list(read_input(options["real"], options, command)),
        list(read_input(options["synthetic"], shared, command)),
        list(read_input(options["holdout"], options, command)),
        Options(label_field=options["label"], diagnosis_field=options["diagnosis"], language=language, **chosen),
        scheme,
        patients_from(options),
        tagger,
        generator,
    )
    _check(command, comparison)
    return comparison


def _check(command: Command, comparison: Comparison) -> None:
    sides, field = comparison.sides, comparison.options.label_field
    require_notes(sides.real, "real")
    require_notes(sides.synthetic, "synthetic")
    if field and not any(values_of(note, field) for note in (*sides.real, *sides.synthetic, *sides.holdout)):
        raise ClinSynthError(f"no note has a value for the label field {field}; check its name")
    for notice in sides.notices:
        command.notice(notice)


def _show(command: Command, name: str, result: Result, comparison: Comparison, options: Mapping[str, Any]) -> None:
    if not options["json"]:
        command.stdout.write(report(name, result, comparison if options["confidential"] else None))
        command.stdout.flush()
        return
    missing = [(GROUPS[name].title, result.reason), *((figure.title, figure.reason) for figure in result.figures)]
    for title, reason in missing:
        if reason:
            command.notice(f"{title}: {reason}.")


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
