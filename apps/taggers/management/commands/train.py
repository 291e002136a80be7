from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from apps.base import command
from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.outputs import atomic_folder
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import BUILTIN, Scheme
from apps.formats.arguments import add_input_arguments, read_input
from apps.taggers.arguments import (
    NO_RULES,
    add_scheme_argument,
    add_site_rules_argument,
    add_workers_argument,
    scheme_from,
    setting_pair,
    site_rules_from,
)
from apps.taggers.core import store
from apps.taggers.core.budget import FEWEST_PATIENTS
from apps.taggers.core.engines import ENGINES, Tagger, check_settings, learns, train


class Command(command.Command):
    help = "Train a tagger on annotated notes, and measure its leaks out of fold. The model holds words from the notes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "inputs", type=Path, nargs="*", metavar="INPUT", help="a file, folder or zip of notes with spans"
        )
        parser.add_argument("--engine", choices=ENGINES, default="crf", help="default: crf")
        parser.add_argument(
            "--set",
            type=setting_pair,
            action="append",
            metavar="NAME=VALUE",
            help=f"one of the engine's settings. {_defaults()}",
        )
        parser.add_argument("--base-model", metavar="NAME", help="for a transformer: a Hugging Face name, or a folder")
        parser.add_argument("--language", choices=LANGUAGES, default="en", help="of the notes (default: en)")
        parser.add_argument(
            "--out", type=Path, required=True, metavar="MODEL_DIR", help="a new folder, or a model to replace"
        )
        add_scheme_argument(parser)
        add_site_rules_argument(parser)
        add_workers_argument(parser)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        scheme, target = scheme_from(options), Path(options["out"])
        if any(Path(path).resolve().is_relative_to(target.resolve()) for path in options["inputs"]):
            raise InputError("holds the input; name another folder for the model", target)
        engine, settings, site = options["engine"], _settings(options), site_rules_from(options)
        learning = learns(engine, settings)
        if learning and not options["inputs"]:
            raise ClinSynthError(f"{engine} learns from notes with spans; name a file, folder or zip of them as INPUT")
        if site is not None and "rules" not in settings.get("members", [engine]):
            raise ClinSynthError(NO_RULES)
        # Claimed first, so that a folder that cannot be written fails before the training does any work.
        with atomic_folder(target, replaces=store.MANIFEST) as staged:
            notes = [note for path in options["inputs"] for note in read_input(path, options, self)]
            if learning and not any(note.spans for note in notes):
                raise ClinSynthError(f"{', '.join(map(str, options['inputs']))}: no spans to learn from")
            scheme = scheme if options["scheme"] else _nearest_scheme(notes)
            tagger = train(
                notes,
                engine=engine,
                language=options["language"],
                scheme=scheme,
                progress=self.progress,
                workers=options["workers"],
                settings=settings,
                site=site,
            )
            store.save(tagger, staged)
        self.progress.close()
        summary = _summary(tagger, notes, scheme) if learning else []
        if ENGINES[engine].trains:
            summary.append(_leaks(tagger, settings["folds"], learning=learning))
        for message in (*tagger.notices, *summary):
            self.notice(message)
        self.notice(f"Saved the model to {target}.")


def _defaults() -> str:
    """Each engine's settings, with their defaults."""
    return " ".join(
        f"{name}: {' '.join(f'{own.name}={own.as_text(own.default)}' for own in engine.settings)}."
        for name, engine in ENGINES.items()
        if engine.settings
    )


def _settings(options: Mapping[str, Any]) -> dict[str, Any]:
    given = dict(options["set"] or ())
    if options["base_model"] is None:
        return check_settings(options["engine"], given)
    if "transformer" not in check_settings(options["engine"], given).get("members", [options["engine"]]):
        raise ClinSynthError("--base-model is for --engine transformer, or an ensemble with one among its members")
    return check_settings(options["engine"], given | {"base_model": options["base_model"]})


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
    return lines


def _leaks(tagger: Tagger, folds: int, *, learning: bool) -> str:
    if curve := tagger.curve:
        plain = curve.points[0]
        return (
            f"{'Out of fold' if learning else 'In these notes'}, {plain.leak_rate:.2%} of identifiers leaked (at most "
            f"{plain.upper_bound:.2%}, with 95% confidence), and {plain.patients_with_leak:,} of {curve.patients:,} "
            f"patients had a leak. The lowest --max-leak-rate that this model can keep is {curve.lowest_budget:g}."
        )
    needed = f"annotated notes of {FEWEST_PATIENTS} patients or more"
    if not folds:
        reason = "Leaks were not measured, since folds is 0."
    elif not learning:
        reason = f"Leaks were not measured, which takes {needed}."
    elif folds == 1:
        reason = f"Gold is too scarce to measure leaks on one held-out quarter. --set folds=3 takes {needed}."
    else:
        reason = f"Gold is too scarce to measure leaks, which takes {needed}."
    return f"{reason} This model cannot keep a --max-leak-rate."
