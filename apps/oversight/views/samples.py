"""A release's audit, drawing a sample, and each sample's page."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.annotation.reports.progress import progress_of
from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted, refusals_on
from apps.base.templatetags.figures import counted
from apps.corpora.core.kinds import Kind
from apps.corpora.schemes import labels_of
from apps.oversight.core.audit_bounds import Figures, Share
from apps.oversight.core.policy import TIERS
from apps.oversight.forms.samples import SampleForm, wish_from
from apps.oversight.samples import bounds_of, goals, spending
from apps.oversight.samples.access import leaking_notes, sample_for, samples_for
from apps.oversight.samples.describing import own_figures, shown
from apps.oversight.samples.drawing import draw_sample
from apps.oversight.samples.planning import MOST_NOTES, Wish, outlook_of
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.releases.access import releases_for


def _kinds(figures: Figures | None) -> list[tuple[str, Share]]:
    return [(kind.caption, figures.by_kind[kind]) for kind in Kind if figures and kind in figures.by_kind]


@project_view(get=OVERSEERS)
def audit(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    bounds = bounds_of(release)
    context = {
        "release": release,
        "bounds": bounds,
        "kinds": _kinds(bounds.figures if bounds else None),
        "samples": samples_for(access).filter(id__in=bounds.samples if bounds else ()),
    }
    return render(request, "oversight/samples/audit.html", context)


@project_view(get=MANAGERS, post=MANAGERS)
def new_sample(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    """While the form is being filled in, htmx posts it to get the cost."""
    release = get_object_or_404(releases_for(access), id=release_id)
    tier = request.GET["tier"] if request.GET.get("tier") in TIERS else goals.usual_tier(access.project)
    evaluation = goals.evaluation_for(release)
    goal = goals.goal_for(access.project, tier, evaluation)
    form, estimating = SampleForm(access, posted(request), goal), "HX-Request" in request.headers
    context: dict[str, Any] = {"form": form, "release": release, "tier": tier, "tiers": TIERS, "most": MOST_NOTES}
    if form.is_valid() and not estimating:
        with refusals_on(form):
            wish, annotators = wish_from(form.cleaned_data), list(form.cleaned_data["annotators"])
            return redirect(draw_sample(actor=access.user, release=release, wish=wish, annotators=annotators))
    elif not form.errors:
        wish = wish_from(form.cleaned_data) if form.is_bound else Wish(goal)
        try:
            context["outlook"] = outlook_of(release, wish)
        except ClinSynthError as error:
            context["refusal"] = str(error)
        if evaluation and not goals.is_within(wish.goal, *goals.shares_in(evaluation)):
            context["poor_evaluation"] = evaluation
    return render(request, f"oversight/samples/{'cost' if estimating else 'new'}.html", context)


@project_view(get=OVERSEERS)
def sample_page(request: HttpRequest, access: Access, sample_id: UUID) -> HttpResponse:
    sample = sample_for(access, sample_id)
    page = Paginator(leaking_notes(access, sample), 20).get_page(request.GET.get("page"))
    figures = own_figures(sample)
    context = {
        "sample": sample,
        "release": sample.release,
        "progress": progress_of(sample.batch),
        "figures": figures,
        "kinds": _kinds(figures),
        "page": page,
        "leaking": shown(access, sample, list(page)),
        "labels": labels_of(access.project),
    }
    return render(request, "oversight/samples/sample.html", context)


@project_view(post=MANAGERS)
def train(request: HttpRequest, access: Access, sample_id: UUID) -> HttpResponse:
    batch = spending.spend_on_training(actor=access.user, sample=sample_for(access, sample_id))
    messages.success(request, f"{counted(batch.size, 'note')} joined the training gold. Freeze it, and train again.")
    return redirect("annotation:gold", access.project.id)


@project_view(post=MANAGERS)
def fix(request: HttpRequest, access: Access, sample_id: UUID) -> HttpResponse:
    sample = sample_for(access, sample_id)
    fixes = spending.spend_on_fixes(access, sample)
    messages.success(request, f"Added {counted(len(fixes), 'fix,fixes')}. The next version needs a sample of its own.")
    return redirect("releases:fixes", access.project.id, sample.release_id)
