from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.base.forms import posted, refusals_on
from apps.budget import services
from apps.budget.access import OFFICERS, charges_for, limits_for
from apps.budget.balances import balance_of, patients_by_cost, total_of
from apps.budget.forms import LimitForm
from apps.corpora.models import Protection
from apps.projects.access import OVERSEERS, Access, project_view

_SUMS_SHOWN = 10


@project_view(get=OVERSEERS)
def ledger(request: HttpRequest, access: Access) -> HttpResponse:
    charges, sums = charges_for(access), patients_by_cost(access.project)
    context = {
        "balance": balance_of(access.project),
        "held": total_of(charges.filter(settled_at=None)),
        "page": Paginator(charges, 30).get_page(request.GET.get("page")),
        "limits": limits_for(access),
        "sums": sums[:_SUMS_SHOWN],
        "other_patients": sum(count for _, count in sums[_SUMS_SHOWN:]),
        "unidentified": total_of(charges.filter(unidentified=True)),
        "unprotected": charges.filter(protection=Protection.UNPROTECTED).exists(),
        "may_set": access.holds(OFFICERS),
    }
    return render(request, "budget/ledger.html", context)


@project_view(get=OFFICERS, post=OFFICERS)
def set_limit(request: HttpRequest, access: Access) -> HttpResponse:
    balance = balance_of(access.project)
    now = {name: getattr(balance.limit, name) for name in ("epsilon", "delta", "by_patient")} if balance.limit else {}
    form = LimitForm(posted(request), initial=now)
    if form.is_valid():
        with refusals_on(form):
            services.set_limit(actor=access.user, project=access.project, **form.cleaned_data)
            messages.success(request, "The budget is set.")
            return redirect("budget:ledger", access.project.id)
    return render(request, "budget/set_limit.html", {"form": form, "balance": balance})
