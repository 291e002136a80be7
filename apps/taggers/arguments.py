"""The options that choose and run a tagger, shared by `train`, `tag` and `deidentify`."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import BUILTIN, DEFAULT_SCHEME, Scheme, load_scheme
from apps.formats.core.dates import DATE_ORDERS
from apps.taggers.core import store
from apps.taggers.core.engines import adjust_rules, rule_tagger
from apps.taggers.core.pipeline import Tagging, budget_point
from apps.taggers.core.protocol import Tagger
from apps.taggers.core.site_rules import SiteRules, load_site_rules

NO_RULES = "--site-rules is for the rules, alone or in an ensemble, and this model has none"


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
    add_site_rules_argument(parser)
    parser.add_argument("--patients", type=Path, metavar="FILE", help="a patient table, whose identifiers are tagged")
    parser.add_argument(
        "--patients-date-order", choices=DATE_ORDERS, help="of that table's birth dates, if none of them shows it"
    )
    add_workers_argument(parser)


def add_scheme_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--scheme", help=f"the labels and their kinds: {', '.join(BUILTIN)}, or a JSON file")


def add_site_rules_argument(parser: ArgumentParser) -> None:
    help = "your own terms, patterns and allow-list for the rules, as JSON"
    parser.add_argument("--site-rules", type=Path, metavar="FILE", help=help)


def site_rules_from(options: Mapping[str, Any]) -> SiteRules | None:
    return load_site_rules(options["site_rules"]) if options["site_rules"] else None


def add_workers_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=_count, metavar="N", help="processes to use (default: one for each core)")


def scheme_from(options: Mapping[str, Any]) -> Scheme:
    return load_scheme(options["scheme"]) if options["scheme"] else DEFAULT_SCHEME


def build_tagger(
    options: Mapping[str, Any], notice: Callable[[str], None], *, every_age: bool = False, bare_years: bool = False
) -> Tagger:
    """The model that the options name, or the rule tagger. Its `language` and `scheme` are the ones in force."""
    scheme, site = scheme_from(options), site_rules_from(options)
    if options["model"] is None:
        tagger = rule_tagger(options["language"] or "en", scheme, site=site, every_age=every_age, bare_years=bare_years)
    else:
        tagger = store.load(options["model"])
        if not adjust_rules(tagger, site=site, every_age=every_age, bare_years=bare_years) and site is not None:
            raise ClinSynthError(NO_RULES)
        if site is not None and options["max_leak_rate"] is not None:
            raise ClinSynthError("the model's leaks were measured without these --site-rules; train it with them")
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


def build_tagging(
    options: Mapping[str, Any],
    notice: Callable[[str], None],
    *,
    every_age: bool = False,
    bare_years: bool = False,
    budget_kinds: Collection[Kind] | None = None,
) -> Tagging:
    """What tags one patient's notes as the options ask. A budget that cannot be kept fails here, before any work."""
    tagger = build_tagger(options, notice, every_age=every_age, bare_years=bare_years)
    budget, kinds = options["max_leak_rate"], None if budget_kinds is None else frozenset(budget_kinds)
    if budget is not None:
        point = budget_point(tagger, budget, kinds=kinds)
        assert tagger.curve
        counted = "identifiers" if kinds is None else "the identifiers that the policy replaces"
        notice(
            f"Leak budget {budget * 100:g}%: at threshold {point.threshold:g}, {point.leak_rate:.2%} of {counted} "
            f"leaked out of fold (at most {point.upper_bound:.2%}, with 95% confidence) and "
            f"{point.over_scrub_rate or 0:.2%} of other words were tagged; "
            f"{point.patients_with_leak / tagger.curve.patients:.1%} of patients had a leak. "
            "On other notes this is unverified until they are audited."
        )
    return Tagging(tagger, budget, patients_from(options), kinds)


def patients_from(options: Mapping[str, Any]) -> dict[str, PatientRecord]:
    if not options["patients"]:
        return {}
    from apps.formats.core.people import PeopleOptions, read_patients

    records = read_patients(options["patients"], PeopleOptions(date_order=options["patients_date_order"]))
    return {record.id: record for record in records}


def _kinds_as_spelt(scheme: Scheme, models: Scheme) -> dict[str, Any]:
    return {models.find(label) or label: kind for label, kind in scheme.kinds.items()}


def setting_pair(typed: str) -> tuple[str, str]:
    name, equals, value = typed.partition("=")
    if not equals:
        raise ArgumentTypeError("give a name and a value, such as epochs=5")
    return name, value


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
