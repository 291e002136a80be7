"""A project's site rules: reading, saving and trying them."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.coverage import covered
from apps.corpora.core.notes import Span
from apps.corpora.models import Provenance
from apps.corpora.schemes import scheme_of
from apps.projects.access import OVERSEERS, Access
from apps.projects.models import Project
from apps.taggers.core import engines
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.models import RuleSet

CHANGED = Action("rules.change", "Changed the site rules")
READ = Action("rules.read", "Read the site rules")

LONGEST_SAMPLE = 20_000


@dataclass(frozen=True, slots=True)
class Trial:
    """`spans` is the outcome. The site's rules `added` some of them, and `spared` some that the built-in rules find."""

    spans: list[Span]
    added: list[Span]
    spared: list[Span]


def rule_set_of(project: Project) -> RuleSet:
    """An empty one is stored too, so that what was made without site rules is out of date once there are some."""
    empty = SiteRules()
    defaults = {"data": empty.as_dict(), "fingerprint": empty.fingerprint}
    return RuleSet.objects.get_or_create(project=project, defaults=defaults)[0]


def site_rules_used(provenance: Provenance) -> str:
    """The fingerprint of the site rules that a result was made with, if there were any."""
    used = (one["fingerprint"] for one in provenance.inputs if one["model"] == RuleSet._meta.label)
    return next((fingerprint for fingerprint in used if fingerprint != SiteRules().fingerprint), "")


def read_rule_set(access: Access) -> RuleSet:
    """Its terms may be people's names, so reading them is recorded."""
    access.require(OVERSEERS)
    row = rule_set_of(access.project)
    if row.changed_at:
        READ.record(actor=access.user, project=access.project, target=row)
    return row


@transaction.atomic
def save_site_rules(*, actor: User, project: Project, rules: SiteRules, replaces: str = "") -> RuleSet:
    """`replaces` is the fingerprint of the rules that were edited, so that nobody's change is overwritten unseen."""
    rules = in_scheme(project, rules)
    row = RuleSet.objects.select_for_update().get(id=rule_set_of(project).id)
    if rules.fingerprint == row.fingerprint:
        return row
    if replaces and replaces != row.fingerprint:
        raise ClinSynthError(
            "Somebody has changed the site rules since you opened them. Copy your changes, and open the rules again."
        )
    row.data, row.fingerprint, row.changed_by, row.changed_at = (
        rules.as_dict(),
        rules.fingerprint,
        actor,
        timezone.now(),
    )
    row.save()
    CHANGED.record(actor=actor, project=project, target=row, fingerprint=row.fingerprint)
    return row


def in_scheme(project: Project, rules: SiteRules) -> SiteRules:
    """The same rules under the project's spelling of each label."""
    scheme, fields = scheme_of(project), rules.as_dict()
    for part in ("terms", "patterns"):
        merged: dict[str, list[str]] = {}
        for label, entries in fields[part].items():
            if not (own := scheme.find(label)):
                raise ClinSynthError(f"This project has no label {label[:100]}. Its labels: {', '.join(scheme.kinds)}.")
            merged.setdefault(own, []).extend(entries)
        fields[part] = merged
    return SiteRules.from_dict(fields)


def try_rules(project: Project, rules: SiteRules, text: str) -> Trial:
    """Nothing is stored, neither the rules nor the text."""
    rules = in_scheme(project, rules)
    built_in = engines.rule_tagger(project.language, scheme_of(project)).find(text)
    spans = list(rules.apply(text, built_in).spans)
    own, tagged = set(rules.finds_in(text)), covered(text, spans)
    spared = [span for span in built_in.spans if tagged.find(1, span.start, span.end) < 0]
    return Trial(spans, [span for span in spans if span in own], spared)
