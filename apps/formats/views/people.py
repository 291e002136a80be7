from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.corpora.people import coverage
from apps.formats import rosters
from apps.formats.importing.people import remove_table
from apps.formats.models import Holds
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view

_ROWS = 50


@project_view(get=OVERSEERS)
def patients(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(rosters.patients_for(access), _ROWS).get_page(request.GET.get("page"))
    listed, with_notes = coverage(access.project)
    context = {"page": page, "listed": listed, "with_notes": with_notes, "missing": with_notes - listed}
    return render(request, "formats/patients.html", {**context, "patients": rosters.shown_patients(access, page)})


@project_view(get=OVERSEERS)
def staff(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(rosters.staff_for(access), _ROWS).get_page(request.GET.get("page"))
    return render(request, "formats/staff.html", {"page": page, "staff": rosters.shown_staff(access, page)})


@project_view(post=MANAGERS)
def remove(request: HttpRequest, access: Access, holds: Holds) -> HttpResponse:
    remove_table(actor=access.user, project=access.project, holds=holds)
    messages.success(request, "Removed. The notes are as they were.")
    return redirect(f"formats:{holds}", access.project.id)
