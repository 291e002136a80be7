from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from apps.accounts.authentication import signed_in
from apps.notices.services import mark_read, notices_of


@require_http_methods(["GET", "POST"])
def inbox(request: HttpRequest) -> HttpResponse:
    notices = notices_of(signed_in(request))
    if request.method == "POST":
        mark_read(notices)
        return redirect("notices:inbox")
    page = Paginator(notices.select_related("project"), 50).get_page(request.GET.get("page"))
    return render(request, "notices/inbox.html", {"page": page})


@require_safe
def open_notice(request: HttpRequest, notice_id: UUID) -> HttpResponse:
    notices = notices_of(signed_in(request)).filter(id=notice_id)
    url = get_object_or_404(notices).url
    mark_read(notices)
    return redirect(url)
