"""Making a copy, and getting it to its recipient."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted, refusals_on
from apps.disclosures.forms.register import LinkForm
from apps.disclosures.register import copies, links, withdrawing
from apps.disclosures.register.access import copies_for, disclosures_for, links_for
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view


@project_view(post=MANAGERS)
def make_copy(request: HttpRequest, access: Access, disclosure_id: UUID) -> HttpResponse:
    entry = get_object_or_404(disclosures_for(access), id=disclosure_id)
    return redirect(copies.start_copy(access, entry, request.POST.get("format", "jsonl")))


@project_view(get=MANAGERS)
def download(request: HttpRequest, access: Access, copy_id: UUID) -> FileResponse:
    return copies.send_copy(access, get_object_or_404(copies_for(access), id=copy_id))


@project_view(post=OVERSEERS)
def withdraw(request: HttpRequest, access: Access, copy_id: UUID) -> HttpResponse:
    copy = get_object_or_404(copies_for(access), id=copy_id)
    withdrawing.withdraw(copy, withdrawing.BY_HAND, actor=access.user)
    messages.success(request, "The copy's file is deleted, and its links no longer work.")
    return redirect(copy.disclosure)


@project_view(get=MANAGERS, post=MANAGERS)
def make_link(request: HttpRequest, access: Access, copy_id: UUID) -> HttpResponse:
    copy, form = get_object_or_404(copies_for(access), id=copy_id), LinkForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            link, path = links.make_link(access, copy, form.cleaned_data["days"])
            context = {"copy": copy, "link": link, "address": request.build_absolute_uri(path)}
            return render(request, "disclosures/register/link.html", context)
    return render(request, "disclosures/register/new_link.html", {"copy": copy, "form": form})


@project_view(post=OVERSEERS)
def revoke_link(request: HttpRequest, access: Access, link_id: UUID) -> HttpResponse:
    link = get_object_or_404(links_for(access), id=link_id)
    links.revoke_link(actor=access.user, link=link)
    messages.success(request, "The link no longer works.")
    return redirect(link.copy.disclosure)


@login_not_required
@csrf_exempt  # The secret is the only credential, and a recipient may fetch the file with a script.
@require_http_methods(["GET", "HEAD", "POST"])
def collect(request: HttpRequest, secret: str) -> HttpResponseBase:
    """Opening the link downloads nothing, since mail scanners open links too."""
    if link := links.find(secret):
        if request.method != "POST":
            return render(request, "disclosures/register/collect.html", {"link": link, "copy": link.copy})
        try:
            return links.send_by_link(link)
        except ClinSynthError:
            pass
    return render(request, "disclosures/register/closed.html", {"reason": links.CLOSED}, status=410)
