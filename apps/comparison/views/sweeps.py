from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted
from apps.comparison import sweeps
from apps.comparison.access import sweeps_for
from apps.comparison.forms import SweepForm, digest_of
from apps.comparison.sweep_plans import SweepOutlook, outlook_of_sweep
from apps.projects.access import MANAGERS, Access, project_view
from apps.taggers.confined import model_folders


@project_view(get=MANAGERS, post=MANAGERS)
def new_sweep(request: HttpRequest, access: Access) -> HttpResponse:
    form = SweepForm(access, posted(request))
    if outlook := _outlook(form):
        given = {name: form.cleaned_data[name] for name in ("name", "key")}
        # A second click finds less budget left, and so another cost than the one that was seen.
        if made := sweeps.launched(actor=access.user, plan=form.plan(), **given):
            return redirect(made)
        if request.POST.get("seen") != digest_of(outlook):
            form.add_error(None, "Nothing was started. Read what the sweep costs, and launch it again if you accept.")
        else:
            with form.refusals(""):
                return redirect(sweeps.start_sweep(actor=access.user, plan=form.plan(), **given))
    return render(request, "comparison/new_sweep.html", _described(form, outlook) | {"model_folders": model_folders()})


@project_view(post=MANAGERS)
def estimate(request: HttpRequest, access: Access) -> HttpResponse:
    form = SweepForm(access, request.POST)
    return render(request, "comparison/outlook.html", _described(form, _outlook(form)))


@project_view(post=MANAGERS)
def stop(request: HttpRequest, access: Access, comparison_id: UUID) -> HttpResponse:
    sweep = get_object_or_404(sweeps_for(access), comparison=comparison_id)
    sweeps.stop_sweep(actor=access.user, sweep=sweep)
    return redirect(sweep.comparison)


@project_view(post=MANAGERS)
def resume(request: HttpRequest, access: Access, comparison_id: UUID) -> HttpResponse:
    sweep = get_object_or_404(sweeps_for(access), comparison=comparison_id)
    sweeps.resume_sweep(actor=access.user, sweep=sweep)
    return redirect(sweep.comparison)


def _outlook(form: SweepForm) -> SweepOutlook | None:
    if form.is_valid():
        with form.refusals(""):
            return outlook_of_sweep(form.plan())
    return None


def _described(form: SweepForm, outlook: SweepOutlook | None) -> dict[str, object]:
    return {"form": form, "outlook": outlook, "seen": outlook and digest_of(outlook)}
