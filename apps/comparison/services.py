from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.comparison.core.groups import GROUPS, QUICK
from apps.comparison.core.options import FEWEST_NOTES, Options
from apps.comparison.evidence import MEASURE_QUICKLY, MEASURE_SLOWLY, MEASURING
from apps.comparison.freshness import GRID
from apps.comparison.models import Comparison, Sweep
from apps.comparison.splitting import split_of
from apps.corpora.consent import willing
from apps.corpora.models import Corpus, Provenance
from apps.jobs.models import UNFINISHED, Job, State
from apps.jobs.services import start_job
from apps.synthesis.models import Output
from apps.taggers import confined
from apps.taggers.core.settings import SettingError
from apps.taggers.models import Tagger

STARTED = Action("comparison.start", "Set up a comparison")
EXTENDED = Action("comparison.extend", "Added corpora to a comparison")
DELETED = Action("comparison.delete", "Deleted a comparison")

MOST_CORPORA, MOST_NOTES = 24, 20_000
AT_FIRST = (*QUICK, GRID)


@dataclass(frozen=True, slots=True)
class Terms:
    """What corpora are measured against. With no `holdout`, a share of the real notes' patients is held out.

    With no `most_notes`, utility is measured on as many notes as the smallest corpus has, so all get the same number.
    """

    real: Corpus
    holdout: Corpus | None = None
    held_out_share: float = 0
    tagger: Tagger | None = None
    most_notes: int | None = None
    options: Options = field(default_factory=Options)


def located(model: str, option: str) -> str:
    """As for taggers, a model is a hub name or a folder under CLINSYNTH_MODELS."""
    try:
        return str(confined.located("transformer", {confined.MODEL: model})[confined.MODEL])
    except SettingError as error:
        raise SettingError(str(error), option) from None


def start_comparison(
    *, actor: User, terms: Terms, corpora: Sequence[Corpus], name: str = "", groups: Sequence[str] = AT_FIRST
) -> Comparison:
    if not corpora:
        raise SettingError("Choose at least one corpus to compare.", "corpora")
    split = split_of(terms.real, terms.holdout, terms.held_out_share)
    sizes = [len(split.real), *(_measurable(corpus, split.patients) for corpus in corpora)]
    with transaction.atomic():
        comparison = create(actor, terms, name or f"Against {terms.real.name}", sizes)
        _enter_within_limit(comparison, corpora)
        start_measuring(actor=actor, comparison=comparison, groups=groups)
    return comparison


def create(actor: User, terms: Terms, name: str, sizes: Sequence[int], **more: Any) -> Comparison:
    """Inside the caller's transaction. `sizes` are the numbers of notes that the sides will have."""
    real, options = terms.real, terms.options
    if options.label_values and not options.label_field:
        raise SettingError("Label values need the name of the label field.", "label_field")
    if options.label_field and options.label_field not in real.meta_fields:
        raise SettingError("The real notes have no metadata field of that name.", "label_field")
    for option in {group.model_option for group in GROUPS.values()} - {""}:
        located(getattr(options, option), option)
    most = terms.most_notes or min(Options().most_notes, *(size for size in sizes if size >= FEWEST_NOTES))
    comparison = real.project.comparisons.create(
        name=name[:200],
        real=real,
        holdout=terms.holdout,
        held_out_share=0 if terms.holdout else terms.held_out_share,
        tagger=terms.tagger,
        chosen=asdict(replace(options, most_notes=most, language=real.project.language)),
        created_by=actor,
        **more,
    )
    STARTED.record(actor=actor, project=real.project, target=comparison)
    return comparison


def enter(comparison: Comparison, corpora: Sequence[Corpus]) -> None:
    generators = dict(Output.objects.filter(corpus__in=corpora).values_list("corpus", "generator"))
    for corpus in corpora:
        comparison.candidates.get_or_create(corpus=corpus, defaults={"generator_id": generators.get(corpus.id)})


@transaction.atomic
def add_corpora(*, actor: User, comparison: Comparison, corpora: Sequence[Corpus]) -> None:
    _enter_within_limit(comparison, corpora)
    EXTENDED.record(actor=actor, project=comparison.project, target=comparison, corpora=[one.id for one in corpora])
    start_measuring(actor=actor, comparison=comparison, groups=AT_FIRST)


@transaction.atomic
def start_measuring(*, actor: User, comparison: Comparison, groups: Sequence[str]) -> list[Job]:
    """Make these groups' measurements that are missing, failed or stale. Slow groups get a job of their own."""
    if unknown := [name for name in groups if name not in (*GROUPS, GRID)]:
        raise ClinSynthError(f"There is no group of measures named {unknown[0][:40]!r}.")
    quick, slow = ([name for name in groups if (name in AT_FIRST) == is_quick] for is_quick in (True, False))
    jobs = []
    for kind, own in ((MEASURE_QUICKLY, quick), (MEASURE_SLOWLY, slow)):
        if own:
            given = {"comparison": str(comparison.id), "groups": own}
            # Locked, so that one which is waiting cannot start before the caller's new corpora are committed.
            queued = jobs_of(comparison).filter(state=State.QUEUED).select_for_update()
            waiting = (job for job in queued if job.arguments == given)
            title = f"Measure {comparison.name}" + (f": {', '.join(own)}" if kind == MEASURE_SLOWLY else "")
            jobs.append(
                next(waiting, None)
                or start_job(actor=actor, project=comparison.project, kind=kind, title=title, **given)
            )
    return jobs


def jobs_of(comparison: Comparison) -> QuerySet[Job]:
    return Job.objects.filter(
        project=comparison.project_id, kind__in=MEASURING, arguments__comparison=str(comparison.id)
    )


@transaction.atomic
def delete_comparison(*, actor: User, comparison: Comparison) -> None:
    """Its corpora and generators stay."""
    sweep = Sweep.objects.filter(comparison=comparison).first()
    is_sweeping = sweep is not None and any(run.is_running for run in sweep.in_order())
    if is_sweeping or jobs_of(comparison).filter(state__in=UNFINISHED).exists():
        raise ClinSynthError("A job is still working on this comparison. Wait for it, or cancel it.")
    made = list(comparison.measurements.select_related("candidate__corpus", "candidate__comparison"))
    for one in made:
        if (
            one.candidate
            and (one.result.flagged or one.earlier_flags)
            and not one.candidate.expects_flags_in(one.group)
        ):
            raise ClinSynthError(
                f"This comparison found signs of leakage in “{one.candidate.name}”, and stays as long as that does."
            )
    DELETED.record(actor=actor, project=comparison.project, target=comparison)
    comparison.delete()
    Provenance.objects.filter(id__in=[one.provenance_id for one in made]).delete()


def _enter_within_limit(comparison: Comparison, corpora: Sequence[Corpus]) -> None:
    enter(comparison, corpora)
    if comparison.candidates.count() > MOST_CORPORA:
        raise SettingError(f"A comparison takes at most {MOST_CORPORA} corpora.", "corpora")


def _measurable(corpus: Corpus, held_out: frozenset[int]) -> int:
    return sum(patient not in held_out for patient in willing(corpus.notes.all()).values_list("patient", flat=True))
