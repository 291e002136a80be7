"""An adjudicator's pages."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.annotation.access import ADJUDICATORS, adjudicable, items_for, to_adjudicate
from apps.annotation.models import Item
from apps.annotation.services.adjudication import next_to_adjudicate
from apps.annotation.views.editor import editor_page
from apps.projects.access import Access, project_view


@project_view(get=ADJUDICATORS, post=ADJUDICATORS)
def adjudications(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        if item := next_to_adjudicate(access):
            return redirect("annotation:adjudicate", access.project.id, item.id)
        messages.info(request, "No note is waiting.")
    items = adjudicable(access).select_related("batch", "adjudication__settled_by")
    waiting_first = items.alias(gold_=Q(state=Item.State.GOLD)).order_by("gold_", "batch__created_at", "number")
    context = {
        "waiting": to_adjudicate(access).count(),
        "page": Paginator(waiting_first, 30).get_page(request.GET.get("page")),
    }
    return render(request, "annotation/adjudications.html", context)


@project_view(get=ADJUDICATORS)
def adjudicate(request: HttpRequest, access: Access, item_id: UUID) -> HttpResponse:
    return editor_page(request, access, get_object_or_404(items_for(access), id=item_id).id, adjudicating=True)
