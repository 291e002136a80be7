"""Taking a patient's traces out of what stays: typed text, lists, rules and figures. Each step can be run twice."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from django.apps import apps
from django.db import IntegrityError, models, transaction
from django.db.models import QuerySet

from apps.attacks.models import Attack
from apps.base.models import in_batches
from apps.corpora.core.people import loosely
from apps.corpora.identity import originals_of
from apps.corpora.models import Note
from apps.disclosures.core.traces import ERASED, Traces, words_of
from apps.disclosures.rights import holders
from apps.disclosures.rights.fields import scrubbed_fields
from apps.disclosures.rights.persons import Person
from apps.disclosures.rights.scope import rows_of
from apps.jobs.run import Run
from apps.projects.models import Project
from apps.releases.models import Fix, Plan, Release
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.rule_sets import rule_set_of, save_site_rules

_ESCAPE = re.compile(r"\\[A-Za-z]")


def scrub_text(run: Run, traces: Traces) -> None:
    for model in apps.get_models():
        if fields := scrubbed_fields(model):
            run.progress("Looking through comments, names and reports")
            for rows in in_batches(rows_of(model, run.project).only(*(field.name for field in fields))):
                for row in rows:
                    _scrub_row(run, row, fields, traces)


def _scrub_row(run: Run, row: models.Model, fields: list["models.Field[Any, Any]"], traces: Traces) -> None:
    def changes(of: models.Model) -> dict[str, Any]:
        return {
            field.name: new[: field.max_length] if isinstance(new, str) else new
            for field in fields
            if (old := getattr(of, field.name))
            and (new := traces.scrubbed_json(old) if isinstance(field, models.JSONField) else traces.scrubbed(old))
            != old
        }

    if not changes(row):
        return
    stored = type(row)._base_manager.filter(pk=row.pk)
    with run.write():
        # Read again, so that what someone has saved in the meantime is not written over.
        for current in stored.select_for_update():
            try:
                with transaction.atomic():
                    stored.update(**changes(current))
            except IntegrityError:  # Two names that must differ have become the same.
                stored.update(**dict.fromkeys(changes(current), f"{ERASED} {str(row.pk)[:8]}"))


def scrub_lists(project: Project, traces: Traces, own_ids: set[str]) -> None:
    """`own_ids` are loosely written, and no other patient goes by them."""

    def without(ids: list[str]) -> list[str]:
        return [ERASED if loosely(one) in own_ids else one for one in ids]

    for model in (Release, Plan):
        for pk, cohort in rows_of(model, project).values_list("pk", "cohort"):
            new = {**cohort, "patients": cohort["patients"] and without(cohort["patients"])}
            new["only"] = {name: traces.scrubbed_json(values) for name, values in cohort["only"].items()}
            # An excluded note type must stay excluded, though only this patient has had one so far.
            new["without"] = {
                name: [ERASED if traces.is_id(one) or traces.is_name(one) else one for one in values]
                for name, values in cohort["without"].items()
            }
            if new != cohort:
                rows_of(model, project).filter(pk=pk).update(cohort=new)
    for pk, selection in rows_of(Release, project).values_list("pk", "selection"):
        if (unknown := without(selection["unknown_ids"])) != selection["unknown_ids"]:
            Release.with_drafts.filter(pk=pk).update(selection={**selection, "unknown_ids": unknown})
    for attack in rows_of(Attack, project).filter(method=Attack.Method.LINKAGE).only("figures"):
        for value in (value for one in attack.figures["attributes"] for value in one["words"]):
            value["words"] = [clue for clue in value["words"] if not traces.found_in(clue["word"])]
        attack.save(update_fields=["figures"])


def only_theirs(person: Person, traces: Traces) -> Callable[[str], bool]:
    """A fix or a rule that another patient's notes need must stay, or the next release would leak there."""
    others = originals_of(person.patient.project).exclude(id__in=person.note_ids)

    def holds(text: str) -> bool:
        if not traces.is_from_them(text):
            return False
        likely, sought = others.filter(folded__contains=max(words_of(text), key=len)).only("folded"), _spaced(text)
        return not any(sought in _spaced(note.folded) for notes in in_batches(likely) for note in notes)

    return holds


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


def scrub_fixes(run: Run, person: Person, is_theirs: Callable[[str], bool]) -> None:
    """A fix's row stays: that a version was fixed by hand bears on its figures."""
    for fix in rows_of(Fix, run.project).exclude(text__in=["", ERASED]):
        if (fix.scope != Fix.Scope.EVERYWHERE and fix.note_id in person.note_ids) or is_theirs(fix.text):
            with run.write():
                Fix.objects.filter(id=fix.id).update(text=ERASED)


def rules_without_them(project: Project, traces: Traces, is_theirs: Callable[[str], bool]) -> SiteRules:
    rules = rule_set_of(project).rules
    return SiteRules(
        {label: tuple(term for term in terms if not is_theirs(term)) for label, terms in rules.terms.items()},
        # A backslash and its letter, as in \bRuiz\b, would run into the word.
        {
            label: tuple(one for one in some if not traces.found_in(_ESCAPE.sub(" ", one)))
            for label, some in rules.patterns.items()
        },
        tuple(term for term in rules.allowed if not is_theirs(term)),
    )


def replace_rules(run: Run, rules: SiteRules) -> tuple[int, list[str]]:
    """How many rules went, and the taggers that have a copy of the site rules among their files."""
    removed = _size(rule_set_of(run.project).rules) - _size(rules)
    if removed <= 0:
        return 0, []
    save_site_rules(actor=run.actor, project=run.project, rules=rules)
    made_with = {
        str(tagger): {one["id"] for one in inputs if one["fingerprint"] != SiteRules().fingerprint}
        for tagger, inputs in run.project.taggers.order_by("created_at").values_list("id", "provenance__inputs")
    }
    holding = {str(rule_set_of(run.project).id)}
    for tagger, inputs in made_with.items():  # An ensemble has copies of its members, which are older.
        holding.update([tagger] if inputs & holding else [])
    return removed, [tagger for tagger in made_with if tagger in holding]


def _size(rules: SiteRules) -> int:
    return sum(map(len, (*rules.terms.values(), *rules.patterns.values(), rules.allowed)))


def synthetic_copies(project: Project, notes: QuerySet[Note], traces: Traces) -> Iterator[int]:
    """Private notes are left alone: choosing among them by real notes would itself tell of those."""
    written = Note.objects.filter(corpus__in=holders.unguaranteed_corpora(project, notes)).only("text", "meta")
    for batch in in_batches(written):
        yield from (one.id for one in batch if traces.found_in(one.text) or traces.scrubbed_json(one.meta) != one.meta)
