from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora.models import Corpus
from apps.jobs.kinds import job_kind
from apps.jobs.models import Job, State
from apps.jobs.run import Run
from apps.projects.access import MANAGERS, access_to
from apps.releases.making import measuring, previews, running
from apps.releases.making.parts import ReleaseParts
from apps.releases.models import Plan, Release
from apps.releases.services.starting import MEASURE, PREVIEW, RELEASE

MEASURED = Action("release.measure", "Counted a release's leaks against gold")


def _plan_of(run: Run) -> Plan:
    if plan := Plan.objects.filter(job=run.job).first():
        return plan
    raise ClinSynthError("The corpus, layer or tagger that this was to use has been deleted.")


def _forget_plan(job: Job) -> None:
    for plan in Plan.objects.filter(job=job):
        if not (plan.failures if job.state == State.FAILED else plan.outlook):
            plan.delete()


def _join_release(run: Run) -> ReleaseParts:
    return ReleaseParts(run, _plan_of(run), Corpus.with_drafts.get(job=run.job))


@job_kind(RELEASE, tidy=_forget_plan, parts=_join_release)
def make_release(run: Run) -> None:
    running.make_release(run, _plan_of(run))


@job_kind(PREVIEW, tidy=_forget_plan)
def preview_release(run: Run) -> None:
    plan = _plan_of(run)
    plan.outlook = previews.outlook_of(access_to(run.actor, run.project.id, MANAGERS), plan, run.progress)
    with run.finish(summary="The preview is ready, on the page that asked for it.", preview=str(plan.id)):
        plan.save(update_fields=["outlook"])


@job_kind(MEASURE)
def measure_release(run: Run) -> None:
    release = Release.objects.get(id=run.arguments["release"])
    gold = measuring.gold_for(release)
    if gold is None:
        raise ClinSynthError("None of this release's notes has gold any more.")
    figures = measuring.measure(run, release, gold).figures
    summary = f"{counted(figures['leaks'], 'leak')} among {counted(figures['spans'], 'identifier')}."
    with run.finish(summary=summary, link=release.get_absolute_url(), release=str(release.id)):
        MEASURED.record(actor=run.actor, project=run.project, target=release, leaks=figures["leaks"])
