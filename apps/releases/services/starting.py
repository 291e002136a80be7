"""Planning a release, a new version or the next delivery, and starting its job."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus, Layer
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.releases.core.cohort import EVERY_NOTE, Cohort
from apps.releases.core.metadata import SHIFT_FIELD
from apps.releases.making.corrections import fields_to_drop
from apps.releases.making.measuring import gold_for
from apps.releases.making.patients import opted_out_since
from apps.releases.models import Plan, Release
from apps.surrogates.core.policies import DEFAULT_POLICY, Policy
from apps.taggers.models import Tagger
from apps.taggers.services import tagging_settings

RELEASE, PREVIEW, MEASURE = "release", "preview-release", "measure-release"
PREVIEW_LIFETIME = timedelta(hours=1)

LEFT_OUT = Action("release.leave-out", "Left notes that failed out of a release")
DISCARDED = Action("release.discard", "Discarded a release that had stopped")


def start_release(
    *,
    actor: User,
    source: Corpus,
    tagger: Tagger | None = None,
    layer: Layer | None = None,
    policy: Policy = DEFAULT_POLICY,
    max_leak_rate: float | None = None,
    keep_meta: Sequence[str] = (),
    name: str = "",
    cohort: Cohort = EVERY_NOTE,
    use_table: bool = True,
) -> Job:
    """Replace the spans of `layer`, or else those that `tagger` finds, or else those that the built-in rules find."""
    plan = plan_release(source, tagger, layer, policy, max_leak_rate, keep_meta, name, cohort, use_table)
    return start_plan(actor=actor, plan=plan)


def plan_release(
    source: Corpus,
    tagger: Tagger | None,
    layer: Layer | None,
    policy: Policy,
    max_leak_rate: float | None,
    keep_meta: Sequence[str],
    name: str,
    cohort: Cohort,
    use_table: bool,
) -> Plan:
    """The first release of a new series, unsaved."""
    if SHIFT_FIELD in keep_meta:
        raise ClinSynthError(f"{SHIFT_FIELD} is never released: it would give every real date away.")
    _check_fields(source, keep_meta)
    number = source.project.releases.filter(source=source, delivery=1, version=1).count() + 1
    plan = Plan(project=source.project, source=source, tagger=tagger, layer=layer, max_leak_rate=max_leak_rate)
    plan.policy, plan.keep_meta, plan.cohort = policy.as_dict(), list(dict.fromkeys(keep_meta)), cohort.as_dict()
    plan.title, plan.use_table = name or f"{source.name[:150]}, release {number}", use_table
    return _checked(plan)


def plan_delivery(
    release: Release,
    source: Corpus | None = None,
    layer: Layer | None = None,
    last_day: date | None = None,
    date_field: str = "",
) -> Plan:
    """The notes that the series has not yet released, with its settings. Only the window's last day moves."""
    newest = release.in_series().last() or release
    source, before = source or next_source(newest), newest.criteria
    plan = Plan(project=release.project, follows=newest, **{**newest.settings(), "source": source})
    if layer and not newest.layer:
        raise ClinSynthError("This series finds identifiers with a tagger, so it takes no layer.")
    if newest.layer and (layer or source != newest.source):
        plan.layer = layer or source.layers.filter(origin=newest.layer.origin).last()
        if plan.layer is None:
            raise ClinSynthError(f"This series replaces a layer's spans, and {source.name} has no such layer.")
    last_day = last_day or next_last_day(newest)
    plan.cohort = replace(before, last_day=last_day, date_field=date_field or before.date_field).as_dict()
    plan.left_out = sorted({note for one in newest.in_series().values_list("left_out", flat=True) for note in one})
    return _checked(plan)


def next_source(release: Release) -> Corpus:
    """The release's own corpus, unless that is as it was and all released, and another has been imported since."""
    source, tally = release.source, release.selection
    if source.note_count != tally["total"] or release.criteria.last_day:
        return source
    later = release.project.corpora.filter(origin=source.origin, created_at__gt=release.created_at)
    return later.last() or source


def next_last_day(release: Release) -> date | None:
    """A month on. The last day of a month leads to the last day of the next."""
    last = release.criteria.last_day
    if last is None or last.year == date.max.year:
        return last
    after = last + timedelta(days=1)
    month = (after.replace(day=1) + timedelta(days=32)).replace(day=1)
    month_after = (month + timedelta(days=32)).replace(day=1)
    return min(month + timedelta(days=after.day - 1), month_after) - timedelta(days=1)


@transaction.atomic
def start_version(*, actor: User, release: Release) -> Job:
    """Make the fixes that have gathered, and leave out patients who have opted out since."""
    check_open(release)
    if not release.fixes.exists() and not opted_out_since(release):
        raise ClinSynthError("No fix is waiting, so a new version would be the same as this one.")
    return start_plan(actor=actor, plan=_plan_version(release))


def _plan_version(release: Release) -> Plan:
    plan, dropped = Plan(project=release.project, corrects=release, **release.settings()), fields_to_drop(release)
    plan.keep_meta = [field for field in release.keep_meta if field not in dropped]
    return plan


def check_open(release: Release) -> None:
    """Refuse unless this is its delivery's newest version, with no other on the way. Call it in a transaction."""
    release.project.take_turn()
    if Release.objects.filter(corrects=release).exists():
        raise ClinSynthError("This release has a newer version. Work on that one.")
    if Plan.objects.filter(corrects=release, job__state__in=UNFINISHED).exists():
        raise ClinSynthError("A new version is being made. Wait until it is ready, and work on that one.")


@transaction.atomic
def start_plan(*, actor: User, plan: Plan) -> Job:
    plan.project.take_turn()
    if earlier := plan.earlier:
        running = plan.project.release_plans.filter(job__kind=RELEASE, job__state__in=UNFINISHED)
        if any(other.earlier and other.earlier.series == earlier.series for other in running):
            raise ClinSynthError("Another release of this series is being made. Wait until it is ready.")
        if earlier.in_series().filter(delivery=plan.delivery, version=plan.version).exists():
            raise ClinSynthError(f"{plan.name} has been made meanwhile.")
    return _queued(actor, plan, RELEASE, f"Make {plan.name}")


@transaction.atomic
def start_preview(*, actor: User, plan: Plan) -> Job:
    return _queued(actor, plan, PREVIEW, f"Preview {plan.name}")


@transaction.atomic
def leave_out_and_retry(*, actor: User, stopped: Plan) -> Job:
    if stopped.corrects:
        check_open(stopped.corrects)
        plan = _plan_version(stopped.corrects)
    else:
        plan = _checked(Plan(project=stopped.project, follows=stopped.follows, **stopped.settings()))
    plan.left_out = sorted({*stopped.left_out, *(note for note, _ in stopped.failures)})
    LEFT_OUT.record(actor=actor, project=plan.project, target=stopped, notes=len(stopped.failures))
    if not Plan.objects.filter(id=stopped.id).delete()[0]:
        raise ClinSynthError("This release has already been started again.")
    return start_plan(actor=actor, plan=plan)


@transaction.atomic
def discard(*, actor: User, stopped: Plan) -> None:
    DISCARDED.record(actor=actor, project=stopped.project, target=stopped)
    stopped.delete()


def start_measuring(*, actor: User, release: Release) -> Job:
    if gold_for(release) is None:
        raise ClinSynthError("None of this release's notes has gold, apart from any layer that it was made from.")
    title = f"Count the leaks of {release.name}"
    return start_job(actor=actor, project=release.project, kind=MEASURE, title=title, release=str(release.id))


def _queued(actor: User, plan: Plan, kind: str, title: str) -> Job:
    Plan.objects.filter(job__kind=PREVIEW, job__finished_at__lt=timezone.now() - PREVIEW_LIFETIME).delete()
    plan.job = start_job(actor=actor, project=plan.project, kind=kind, title=title, plan=str(plan.id))
    plan.save()
    return plan.job


def _checked(plan: Plan) -> Plan:
    source, layer, cohort = plan.source, plan.layer, plan.criteria
    if layer and (plan.tagger or plan.max_leak_rate is not None):
        raise ClinSynthError("A release from a layer's spans takes no tagger and no leak budget.")
    if layer and layer.corpus_id != source.id:
        raise ClinSynthError(f"That layer's spans are over {layer.corpus.name}, not {source.name}.")
    # Without this, an excluded note type would leave as soon as its column was renamed.
    _check_fields(source, cohort.fields)
    tagging_settings(plan.tagger, plan.max_leak_rate, budget_kinds=plan.rules.replaced_kinds)
    return plan


def _check_fields(source: Corpus, fields: Sequence[str]) -> None:
    if unknown := [field for field in fields if field not in source.meta_fields]:
        raise ClinSynthError(f"{source.name} has no metadata field {unknown[0]}.")
