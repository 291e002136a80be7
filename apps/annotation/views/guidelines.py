from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.annotation.access import GUIDED
from apps.annotation.forms import GuidelinesForm
from apps.annotation.services.guidelines import changes_in, current_number, edit_guidelines, guide_of
from apps.base.forms import posted, refusals_on
from apps.projects.access import MANAGERS, Access, project_view


@project_view(get=GUIDED)
def guidelines(request: HttpRequest, access: Access, number: int | None = None) -> HttpResponse:
    project = access.project
    guide = guide_of(project, number)
    context = {
        "guide": guide,
        "current": current_number(project),
        "history": project.guidelines.select_related("created_by"),
        "changes": changes_in(guide, guide_of(project, number - 1)) if number else None,
    }
    return render(request, "annotation/guidelines.html", context)


@project_view(get=MANAGERS, post=MANAGERS)
def edit(request: HttpRequest, access: Access, number: int | None = None) -> HttpResponse:
    """With a `number`, the form starts from that version, which is how one is restored."""
    current = current_number(access.project)
    form = GuidelinesForm(guide_of(access.project, number), posted(request), initial={"based_on": current})
    if form.is_valid():
        with refusals_on(form):
            saved = edit_guidelines(actor=access.user, project=access.project, **form.edits())
            messages.success(request, f"Version {saved.number} is in force.")
            return redirect("annotation:guidelines", access.project.id)
        # They have been told of the other edit, and keep what they typed: saving again is their decision.
        form.data = {**request.POST.dict(), "based_on": current}
    return render(request, "annotation/edit_guidelines.html", {"form": form})
