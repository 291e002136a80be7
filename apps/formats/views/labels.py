from uuid import UUID

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted, refusals_on
from apps.corpora import labels
from apps.formats.forms.labels import LabelForm
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view


@project_view(get=OVERSEERS)
def scheme(request: HttpRequest, access: Access) -> HttpResponse:
    uses = labels.uses_of_labels(access.project)
    rows = [(label, uses.get(label.name, [])) for label in access.project.labels.all()]
    return render(request, "formats/labels.html", {"rows": rows})


@project_view(get=MANAGERS, post=MANAGERS)
def add(request: HttpRequest, access: Access) -> HttpResponse:
    colour, key = labels.free_looks(list(access.project.labels.all()))
    form = LabelForm(posted(request), initial={"colour": colour, "key": key})
    if form.is_valid():
        with refusals_on(form):
            label = labels.add_label(actor=access.user, project=access.project, **form.cleaned_data)
            messages.success(request, f"Added {label.title}.")
            return redirect("formats:labels", access.project.id)
    return render(request, "formats/label.html", {"form": form})


@project_view(get=MANAGERS, post=MANAGERS)
def edit(request: HttpRequest, access: Access, label_id: UUID) -> HttpResponse:
    label = get_object_or_404(access.project.labels, id=label_id)
    title, uses = label.title, labels.uses_of_labels(access.project).get(label.name)
    form = LabelForm(posted(request), initial=model_to_dict(label))
    if uses:
        form.fields["name"].widget.attrs["readonly"] = True
        form.fields["name"].help_text = f"It is used by {' and '.join(uses)}, so it cannot be renamed or removed."
    if form.is_valid():
        with refusals_on(form):
            labels.change_label(actor=access.user, label=label, **form.cleaned_data)
            messages.success(request, f"Saved {label.title}.")
            return redirect("formats:labels", access.project.id)
    return render(request, "formats/label.html", {"form": form, "label": label, "title": title, "uses": uses})


@project_view(post=MANAGERS)
def move(request: HttpRequest, access: Access, label_id: UUID) -> HttpResponse:
    label = get_object_or_404(access.project.labels, id=label_id)
    labels.move_label(actor=access.user, label=label, by=-1 if request.POST.get("to") == "up" else 1)
    return redirect("formats:labels", access.project.id)


@project_view(post=MANAGERS)
def remove(request: HttpRequest, access: Access, label_id: UUID) -> HttpResponse:
    label = get_object_or_404(access.project.labels, id=label_id)
    labels.remove_label(actor=access.user, label=label)
    messages.success(request, f"Removed {label.title}.")
    return redirect("formats:labels", access.project.id)
