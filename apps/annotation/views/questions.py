"""The managers' inbox."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.annotation.access import questions_for, record_items
from apps.annotation.forms import AnswerForm
from apps.annotation.services.questions import answer_question
from apps.base.forms import posted, refusals_on
from apps.corpora.access import record_reading
from apps.corpora.core.notes import Span
from apps.corpora.schemes import labels_of
from apps.projects.access import MANAGERS, Access, project_view


@project_view(get=MANAGERS)
def inbox(request: HttpRequest, access: Access) -> HttpResponse:
    waiting_first = questions_for(access).order_by(F("answered_at").desc(nulls_first=True), "created_at")
    page = Paginator(waiting_first, 30).get_page(request.GET.get("page"))
    record_items(access, [question.assignment.item for question in page])
    return render(request, "annotation/inbox.html", {"page": page})


@project_view(get=MANAGERS, post=MANAGERS)
def question_page(request: HttpRequest, access: Access, question_id: UUID) -> HttpResponse:
    question = get_object_or_404(questions_for(access), id=question_id)
    form = AnswerForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            answer_question(actor=access.user, question=question, **form.cleaned_data)
            messages.success(request, f"Your answer is on its way to {question.assignment.annotator}.")
            return redirect("annotation:questions", access.project.id)
    record_reading(access, question.assignment.item.note)
    # A span with no label is shown as a search hit is, which here points out the passage.
    passage = [Span(question.start, question.end, "")] if question.start is not None and question.end else []
    spans = question.assignment.confirmed + passage
    context = {"question": question, "form": form, "spans": spans, "labels": labels_of(access.project)}
    return render(request, "annotation/question.html", context)
