from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django_htmx.http import reswap, retarget

from apps.accounts.middleware import polled
from apps.base.forms import posted, refusals_on
from apps.comparison import downloads, sections, services
from apps.comparison.access import comparisons_for
from apps.comparison.board import Board
from apps.comparison.forms import ComparisonForm, MoreCorporaForm, suggested
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view

_PLACE = ("group", "corpus", "plot")


@project_view(get=OVERSEERS)
def comparison_list(request: HttpRequest, access: Access) -> HttpResponse:
    rows = comparisons_for(access).select_related("sweep").annotate(corpora=Count("candidates")).order_by("-created_at")
    return render(request, "comparison/list.html", {"page": Paginator(rows, 25).get_page(request.GET.get("page"))})


@project_view(get=MANAGERS, post=MANAGERS)
def new_comparison(request: HttpRequest, access: Access) -> HttpResponse:
    form = ComparisonForm(access, posted(request), initial=suggested(access, request.GET.getlist("corpus")))
    if form.is_valid():
        with form.refusals(""):
            given = {"corpora": list(form.cleaned_data["corpora"]), "name": form.cleaned_data["name"]}
            return redirect(services.start_comparison(actor=access.user, terms=form.terms(), **given))
    return render(request, "comparison/new.html", {"form": form})


@project_view(get=OVERSEERS)
def dashboard(request: HttpRequest, access: Access, comparison_id: UUID) -> HttpResponse:
    return render(request, "comparison/dashboard.html", _shown(request, access, board_of(access, comparison_id)))


@polled
@project_view(get=OVERSEERS)
def progress(request: HttpRequest, access: Access, comparison_id: UUID) -> HttpResponse:
    """The jobs' progress or, once there is more than the page has `seen`, all of its figures anew."""
    board = board_of(access, comparison_id)
    if request.GET.get("seen") == (stamp := board.stamp):
        return render(request, "comparison/progress.html", {"board": board, "stamp": stamp, "place": _place(request)})
    whole = render(request, "comparison/board.html", _shown(request, access, board))
    return reswap(retarget(whole, "#board"), "innerHTML")


@project_view(post=MANAGERS)
def measure(request: HttpRequest, access: Access, comparison_id: UUID) -> HttpResponse:
    """The group that is named, or else the quick ones and all that have been made before."""
    comparison = get_object_or_404(comparisons_for(access), id=comparison_id)
    made = comparison.measurements.filter(failed=False).values_list("group", flat=True)
    groups = request.POST.getlist("groups") or list(dict.fromkeys([*services.AT_FIRST, *made]))
    services.start_measuring(actor=access.user, comparison=comparison, groups=groups)
    place = urlencode(_place(request))
    return redirect(f"{comparison.get_absolute_url()}?{place}#measures" if place else comparison)


@project_view(get=MANAGERS, post=MANAGERS)
def add_corpora(request: HttpRequest, access: Access, comparison_id: UUID) -> HttpResponse:
    comparison = get_object_or_404(comparisons_for(access), id=comparison_id)
    form = MoreCorporaForm(access, comparison, posted(request))
    if form.is_valid():
        with refusals_on(form):
            services.add_corpora(actor=access.user, comparison=comparison, corpora=list(form.cleaned_data["corpora"]))
            return redirect(comparison)
    return render(request, "comparison/add.html", {"form": form, "comparison": comparison})


@project_view(post=MANAGERS)
def delete(request: HttpRequest, access: Access, comparison_id: UUID) -> HttpResponse:
    comparison = get_object_or_404(comparisons_for(access), id=comparison_id)
    services.delete_comparison(actor=access.user, comparison=comparison)
    messages.success(request, "The comparison is deleted. Its corpora stay.")
    return redirect("comparison:list", access.project.id)


@project_view(get=OVERSEERS)
def table(request: HttpRequest, access: Access, comparison_id: UUID, table: str) -> HttpResponseBase:
    return downloads.send_table(access, board_of(access, comparison_id), table)


def board_of(access: Access, comparison_id: UUID) -> Board:
    return Board(get_object_or_404(comparisons_for(access), id=comparison_id))


def _place(request: HttpRequest) -> dict[str, str]:
    """Where the reader is on the page, which its links and its updates keep."""
    return {name: value for name in _PLACE if (value := request.GET.get(name))}


def _shown(request: HttpRequest, access: Access, board: Board) -> dict[str, Any]:
    place = _place(request)
    context = {"board": board, "comparison": board.comparison, "stamp": board.stamp, "place": place}
    if not board.columns:
        return context
    asked = (column for column in board.columns if str(column.corpus.id) == place.get("corpus"))
    focus = next(asked, board.chosen or board.columns[-1])
    return context | {
        "focus": focus,
        "is_due": not board.is_running and any(map(board.is_due, services.AT_FIRST)),
        "overview": sections.overview(board, place.get("plot", "")),
        "menu": sections.menu(board),
        "section": sections.section(access, board, place.get("group", ""), focus),
        "downloads": downloads.listed(board),
    }
