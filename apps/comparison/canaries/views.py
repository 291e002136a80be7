from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.middleware import polled
from apps.base.forms import posted
from apps.comparison.canaries import charts, summaries
from apps.comparison.canaries.access import trials_for
from apps.comparison.canaries.evidence import evidence_of
from apps.comparison.canaries.forms import AuditForm, GridForm, TrialForm
from apps.comparison.canaries.services import Outlook, outlook_of, start_trial
from apps.comparison.core.canaries import reading
from apps.jobs.services import cancel_job
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.synthesis.access import generators_for
from apps.synthesis.proposals import offered
from apps.taggers.confined import model_folders

_FORMS: dict[str, type[TrialForm]] = {"grid": GridForm, "audit": AuditForm}


@project_view(get=OVERSEERS)
def trial_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(trials_for(access), 25).get_page(request.GET.get("page"))
    return render(request, "comparison/canaries/list.html", {"page": page})


@project_view(get=MANAGERS, post=MANAGERS)
def new_trial(request: HttpRequest, access: Access, kind: str) -> HttpResponse:
    form = _FORMS[kind](access, posted(request))
    if outlook := _outlook(form):
        given = {name: form.cleaned_data[name] for name in ("name", "key")}
        return redirect(start_trial(actor=access.user, outlook=outlook, **given))
    if request.GET.get("generator"):
        try:
            form.follow(get_object_or_404(generators_for(access), id=request.GET["generator"]))
        except forms.ValidationError:
            raise Http404 from None
    context = {"form": form, "estimate": f"comparison:estimate-{kind}", "model_folders": model_folders()}
    return render(request, f"comparison/canaries/new_{kind}.html", context)


@project_view(post=MANAGERS)
def estimate(request: HttpRequest, access: Access, kind: str) -> HttpResponse:
    form = _FORMS[kind](access, request.POST)
    return render(request, "comparison/canaries/outlook.html", {"outlook": _outlook(form), "form": form})


@project_view(get=OVERSEERS)
def trial_page(request: HttpRequest, access: Access, trial_id: UUID) -> HttpResponse:
    trial = get_object_or_404(trials_for(access), id=trial_id)
    shown = [*offered(trial.engine), *(trial.engine.sampling if trial.is_grid else ())]
    context = {
        "trial": trial,
        "cautions": [*trial.staleness, *summaries.cautions(trial)],
        "settings": [(one.title, one.as_text(trial.plan.settings[one.name])) for one in shown if one.name != "unit"],
    }
    if trial.is_grid:
        sections = [(one, charts.arrangement_charts(one.cells, trial)) for one in summaries.sections(trial)]
        own = {"sections": sections, "reasons": reading.reasons(trial.cells)}
    else:
        own = {"sentence": summaries.sentence(trial), "chart": charts.bounds_chart(trial)}
    return render(request, f"comparison/canaries/{trial.kind}.html", context | own)


@polled
@project_view(get=OVERSEERS)
def progress(request: HttpRequest, access: Access, trial_id: UUID) -> HttpResponse:
    """The page is drawn again whenever a run has ended."""
    trial = get_object_or_404(trials_for(access), id=trial_id)
    if trial.job.is_finished or request.GET.get("shown") != str(len(trial.outcomes)):
        return HttpResponseClientRefresh()
    return render(request, "comparison/canaries/progress.html", {"trial": trial})


@project_view(post=MANAGERS)
def cancel(request: HttpRequest, access: Access, trial_id: UUID) -> HttpResponse:
    trial = get_object_or_404(trials_for(access), id=trial_id)
    if not trial.job.is_finished:
        cancel_job(actor=access.user, job=trial.job)
    return redirect(trial)


@project_view(get=OVERSEERS)
def table(request: HttpRequest, access: Access, trial_id: UUID) -> FileResponse:
    return summaries.download(access, get_object_or_404(trials_for(access), id=trial_id))


@project_view(get=OVERSEERS)
def of_generator(request: HttpRequest, access: Access, generator_id: UUID) -> HttpResponse:
    generator = get_object_or_404(generators_for(access), id=generator_id)
    context = {"generator": generator, "evidence": evidence_of(generator)}
    return render(request, "comparison/canaries/of_generator.html", context)


def _outlook(form: TrialForm) -> Outlook | None:
    if form.is_valid():
        with form.refusals(form.cleaned_data["engine"]):
            return outlook_of(form.cleaned_data["source"], form.design())
    return None
