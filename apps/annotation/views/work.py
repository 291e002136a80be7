"""An annotator's pages."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.annotation.access import ANNOTATORS, own_assignments, questions_for, record_items
from apps.annotation.reports.practice import feedback_on
from apps.annotation.reports.progress import own_progress, own_work
from apps.annotation.services.queue import next_assignment
from apps.annotation.views.editor import editor_page
from apps.corpora.access import record_reading
from apps.corpora.schemes import labels_of
from apps.projects.access import Access, project_view


@project_view(get=ANNOTATORS)
def work(request: HttpRequest, access: Access) -> HttpResponse:
    own = own_assignments(access).select_related("item__batch")
    latest_first = own.order_by(F("finished_at").desc(nulls_first=True), "created_at", "id")
    asked = list(questions_for(access).filter(assignment__in=own).order_by("-unread", "-created_at")[:10])
    record_items(access, [question.assignment.item for question in asked])
    followed = own.done().order_by("-finished_at").values_list("guidelines", flat=True).first()
    context = {
        "batches": own_work(access),
        "new_guidelines": None if followed is None else access.project.guidelines.filter(number__gt=followed).first(),
        "questions": asked,
        "page": Paginator(latest_first, 20).get_page(request.GET.get("page")),
    }
    return render(request, "annotation/work.html", context)


@project_view(post=ANNOTATORS)
def start(request: HttpRequest, access: Access, batch_id: UUID) -> HttpResponse:
    if assignment := next_assignment(access, get_object_or_404(access.project.batches, id=batch_id)):
        return redirect("annotation:annotate", access.project.id, assignment.id)
    messages.info(request, "This batch has nothing for you just now. A note that you asked about waits for its answer.")
    return redirect("annotation:work", access.project.id)


@project_view(get=ANNOTATORS)
def annotate(request: HttpRequest, access: Access, assignment_id: UUID) -> HttpResponse:
    assignment = get_object_or_404(own_assignments(access), id=assignment_id)
    return editor_page(request, access, assignment.id, adjudicating=False)


@project_view(get=ANNOTATORS)
def feedback(request: HttpRequest, access: Access, assignment_id: UUID) -> HttpResponse:
    assignment = get_object_or_404(own_assignments(access), id=assignment_id)
    result, item = feedback_on(access, assignment), assignment.item
    record_reading(access, item.note)
    rows = [
        (one, *(item.note.text[span.start : span.end] if span else "" for span in (one.expected, one.given)))
        for one in result.differences
    ]
    context = {
        "item": item,
        "feedback": result,
        "rows": rows,
        "progress": own_progress(access, item.batch),
        "labels": labels_of(access.project),
    }
    return render(request, "annotation/feedback.html", context)
