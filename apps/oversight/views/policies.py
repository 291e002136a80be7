from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.base.forms import posted, refusals_on
from apps.oversight.approvals import policies
from apps.oversight.approvals.access import OFFICERS
from apps.oversight.core.dossier import MEASURES
from apps.oversight.core.policy import CONTENTS, STARTING_POINTS, TIERS
from apps.oversight.forms.policies import TierForm
from apps.projects.access import OVERSEERS, Access, project_view


@project_view(get=OVERSEERS)
def policy(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    tiers = [policies.tier_of(project, key) for key in TIERS]
    newest = [policies.newest_change(project, key) for key in TIERS]
    context = {
        "tiers": list(zip(tiers, newest, strict=True)),
        "starting_points": "" if all(newest) else STARTING_POINTS,
        "contents": [(title, [key in tier.contents for tier in tiers]) for key, title in CONTENTS.items()],
        "measures": [
            (measure, [tier.rules[key].in_words(measure) if key in tier.rules else "" for tier in tiers])
            for key, measure in MEASURES.items()
        ],
        "page": Paginator(project.policy_changes.select_related("created_by"), 20).get_page(request.GET.get("page")),
        "is_officer": access.holds(OFFICERS),
    }
    return render(request, "oversight/approvals/policy.html", context)


@project_view(get=OFFICERS, post=OFFICERS)
def tier(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    if key not in TIERS:
        raise Http404
    project, newest = access.project, policies.newest_change(access.project, key)
    form = TierForm(policies.tier_of(project, key), newest.number if newest else 0, posted(request))
    if form.is_valid():
        with refusals_on(form):
            given = {name: form.cleaned_data[name] for name in ("reason", "after")}
            policies.change_tier(actor=access.user, project=project, tier=form.tier(), **given)
            messages.success(request, "The policy is changed. Approvals that were already given stay as they are.")
            return redirect("oversight:policy", project.id)
    context = {"form": form, "title": TIERS[key], "starting_points": "" if newest else STARTING_POINTS}
    return render(request, "oversight/approvals/tier.html", context)
