"""The options that choose and run a tagger, shared by `train`, `tag` and `deidentify`."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from apps.corpora.core.kinds import LANGUAGES
from apps.corpora.core.schemes import BUILTIN, DEFAULT_SCHEME, Scheme, load_scheme
from apps.taggers.core import store
from apps.taggers.core.engines import rule_tagger
from apps.taggers.core.pipeline import Tagging, budget_point
from apps.taggers.core.protocol import Tagger


def add_tagger_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="MODEL_DIR", help="a trained model (default: the rule tagger)")
    parser.add_argument("--language", choices=LANGUAGES, help="of the notes (default: the model's, or else en)")
    parser.add_argument(
        "--max-leak-rate",
        type=_rate,
        metavar="RATE",
        help="tag more, until the model's measured leak rate is within this share: 0.01 means 1%%",
    )
    add_scheme_argument(parser)
    parser.add_argument("--patients", type=Path, metavar="FILE", help="a patient table, whose identifiers are tagged")
    add_workers_argument(parser)


def add_scheme_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--scheme", help=f"the labels and their kinds: {', '.join(BUILTIN)}, or a JSON file")


def add_workers_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=_count, metavar="N", help="processes to use (default: one for each core)")


def scheme_from(options: Mapping[str, Any]) -> Scheme:
    return load_scheme(options["scheme"]) if options["scheme"] else DEFAULT_SCHEME


def build_tagger(options: Mapping[str, Any], notice: Callable[[str], None]) -> Tagger:
    """The model that the options name, or the rule tagger. Its `language` and `scheme` are the ones in force."""
    scheme = scheme_from(options)
    if options["model"] is None:
        tagger = rule_tagger(options["language"] or "en", scheme)
    else:
        tagger = store.load(options["model"])
        if options["scheme"]:
            tagger.scheme = Scheme(scheme.name, {**tagger.scheme.kinds, **_kinds_as_spelt(scheme, tagger.scheme)})
        if options["language"] not in (None, tagger.language):
            notice(
                f"The model was trained on {LANGUAGES[tagger.language]}, and will miss many identifiers in "
                f"{LANGUAGES[options['language']]} notes."
            )
    for message in tagger.notices:
        notice(message)
    return tagger


def build_tagging(options: Mapping[str, Any], notice: Callable[[str], None]) -> Tagging:
    """What tags one patient's notes as the options ask. A budget that cannot be kept fails here, before any work."""
    tagger, budget = build_tagger(options, notice), options["max_leak_rate"]
    if budget is not None:
        point = budget_point(tagger, budget)
        notice(
            f"Leak budget {budget * 100:g}%: at threshold {point.threshold:g}, {point.leak_rate:.2%} of identifiers "
            f"leaked out of fold (at most {point.upper_bound:.2%}, with 95% confidence) and "
            f"{point.over_scrub_rate or 0:.2%} of other words were tagged. On other notes this is unverified until "
            "they are audited."
        )
    if not options["patients"]:
        return Tagging(tagger, budget)
    from apps.formats.core.people import read_patients

    records = read_patients(options["patients"])
    return Tagging(tagger, budget, {record.id: record for record in records})


def _kinds_as_spelt(scheme: Scheme, models: Scheme) -> dict[str, Any]:
    return {models.find(label) or label: kind for label, kind in scheme.kinds.items()}


def _rate(value: str) -> float:
    try:
        rate = float(value[:-1]) / 100 if value.endswith("%") else float(value)
    except ValueError:
        rate = 0.0
    if not 0 < rate < 1:
        raise ArgumentTypeError("give a share between 0 and 1, such as 0.01 for 1%")
    return rate


def _count(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise ArgumentTypeError("give a whole number, 1 or more")
    return int(value)
