"""A reader's pages. They are built from the released text and the reader's own marks, and never from the key."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID, uuid4

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted
from apps.corpora.core.notes import Span
from apps.projects.access import Access, project_view
from apps.readers import feedback, finding, progress
from apps.readers.access import READERS, Desk, WrongStage, desk_for, desks_of, reader_for
from apps.readers.core.marks import CONFIDENCES, LONGEST_REASON, USUAL_CONFIDENCE, Mark
from apps.readers.forms.readers import AgreementForm, ClosingForm, MarkForm
from apps.readers.models import Phase
from apps.readers.services import reading
from apps.readers.wording import TIPS, agreement_of

_FORMS = {Phase.AGREEMENT.value: AgreementForm, Phase.CLOSING.value: ClosingForm}


@project_view(get=READERS, post=READERS)
def task(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    """Whatever the reader has to do next."""
    reader = reader_for(access, study_id)
    if request.method == "POST" and request.POST.get("phase") != reader.phase:
        return redirect(reader)  # A second click, or a page from before.
    form = _FORMS[reader.phase](posted(request)) if reader.phase in _FORMS else None
    if request.method == "POST" and (form is None or form.is_valid()):
        try:
            reading.complete(reader=reader, phase=reader.phase, answers=form.cleaned_data if form else None)
        except ClinSynthError as refusal:
            messages.error(request, str(refusal))
        return redirect(reader)
    standings = [progress.Standing(desk) for desk in desks_of(reader)]
    kinds = [kind for kind in reader.study.kinds if any(kind in one.corpus.kinds for one in reader.readings.all())]
    context = {
        "reader": reader,
        "study": reader.study,
        "phases": [(title, reader.has_passed(phase), phase == reader.phase) for phase, title in Phase.choices[:-1]],
        "form": form,
        "agreement": reader.agreement or agreement_of(reader.study),
        "standings": standings,
        "unread": sum(one.unread for one in standings),
        "ready": not any(kind.to_do for one in standings for kind in one.kinds),
        **_lesson(kinds),
    }
    return render(request, f"readers/reading/{'stage' if standings else reader.phase}.html", context)


def _lesson(kinds: list[str]) -> dict[str, Any]:
    labels = progress.labels_for(kinds)
    return {"labels": labels, "tips": [(label, TIPS.get(kind, TIPS[""])) for kind, label in labels.items()]}


def at_desk(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Give a view its `Desk`. An address from another stage leads to the reader's current task."""

    @wraps(view)
    def guarded(
        request: HttpRequest, access: Access, study_id: UUID, stage: int, position: int, **arguments: Any
    ) -> HttpResponse:
        try:
            return view(request, desk_for(access, study_id, stage, position), **arguments)
        except WrongStage as refusal:
            messages.info(request, str(refusal))
            return redirect("readers:task", access.project.id, study_id)

    return guarded


def _context(desk: Desk) -> dict[str, Any]:
    return {
        "desk": desk,
        "reader": desk.reader,
        "study": desk.reader.study,
        "standing": progress.Standing(desk),
        "confidences": CONFIDENCES,
        "longest_reason": LONGEST_REASON,
        "time_url": reverse("api:reading-time", args=desk.arguments[:-1]),
        **_lesson(desk.kinds),
    }


@project_view(get=READERS)
@at_desk
def editor(request: HttpRequest, desk: Desk, number: int) -> HttpResponse:
    context = _context(desk)
    labels = context["labels"].values()
    setup = {
        "user": str(desk.reader.user_id),
        "draft": desk.note(number).number,
        "api": reverse("api:reading-notes", args=desk.arguments),
        "search": reverse("api:reading-search", args=desk.arguments),
        "home": context["standing"].addresses["notes"],
        "patients": context["standing"].addresses["patients"],
        "exit": desk.reader.get_absolute_url(),
        "name": desk.name,
        "stage": desk.stage,
        "labels": [{name: getattr(label, name) for name in ("name", "title", "colour", "key")} for label in labels],
        "confidences": CONFIDENCES,
        "usualConfidence": USUAL_CONFIDENCE,
    }
    return render(request, "readers/reading/editor.html", context | {"setup": setup})


@project_view(get=READERS)
@at_desk
def patient(request: HttpRequest, desk: Desk, number: int) -> HttpResponse:
    context = _context(desk)
    marks = {line.number: line.marks for line in context["standing"].lines}
    if not (notes := list(desk.notes().filter(patient=number))):
        raise Http404
    reading.record_showing(desk, [note.number for note in notes])
    shown = [(note, [Span(mark.start, mark.end, mark.label) for mark in marks[note.number]]) for note in notes]
    return render(request, "readers/reading/patient.html", context | {"patient": number, "notes": shown})


@project_view(get=READERS, post=READERS)
@at_desk
def marks(request: HttpRequest, desk: Desk) -> HttpResponse:
    form = MarkForm(posted(request))
    if form.is_valid():
        given = form.cleaned_data
        mark = Mark(*(given[name] for name in ("start", "end", "label", "confidence", "reason")))
        edit = reading.Edit(uuid4().hex, given["revision"], add=[] if given["remove"] else [mark], remove=[mark])
        try:
            reading.save_marks(desk=desk, note=desk.note(given["number"]), edit=edit)
        except reading.StaleError as refusal:
            messages.error(request, str(refusal))
        else:
            messages.success(request, "The mark is removed." if given["remove"] else "The mark is saved.")
        return redirect(request.get_full_path())
    context, kind, order = _context(desk), request.GET.get("kind", ""), request.GET.get("order", "")
    own = [one for one in finding.own_marks(desk) if kind not in desk.kinds or one.mark.label == kind]
    if order == "doubt":
        own.sort(key=lambda one: list(CONFIDENCES).index(one.mark.confidence))
    return render(
        request, "readers/reading/marks.html", context | {"marks": own, "kind": kind, "order": order, "form": form}
    )


@project_view(get=READERS)
@at_desk
def practice_feedback(request: HttpRequest, desk: Desk, number: int) -> HttpResponse:
    note = desk.note(number)
    answers = feedback.answers_for(desk, note)
    reading.record_showing(desk, [number])
    leaks = [one for one in answers if one.outcome in ("found", "missed")]
    context = {
        "note": note,
        "answers": answers,
        "leaks": [Span(one.passage.start, one.passage.end, one.kind) for one in leaks],
        "found": sum(one.outcome == "found" for one in leaks),
        "wrong": len(answers) - len(leaks),
    }
    return render(request, "readers/reading/feedback.html", _context(desk) | context)
