"""A judge's pages. They are the same for a real note as for a synthetic one, but for its words."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted
from apps.projects.access import Access, project_view
from apps.readers.access import READERS, reader_for
from apps.readers.forms.judging import AnswersForm
from apps.readers.forms.readers import AgreementForm
from apps.readers.judging.desk import Docket, Exhibit
from apps.readers.models import Phase, Purpose, Reader
from apps.readers.services import judging
from apps.readers.wording import agreement_of

_PAGES = {Phase.AGREEMENT.value: "agreement", Phase.STAGE_1.value: "notes", Phase.DONE.value: "done"}


@project_view(get=READERS, post=READERS)
def task(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    """The agreement, the list of notes, or thanks."""
    reader = reader_for(access, study_id, Purpose.JUDGING)
    if request.method == "POST" and request.POST.get("phase") != reader.phase:
        return redirect(reader)  # A second click, or a page from before.
    form = AgreementForm(posted(request)) if reader.phase == Phase.AGREEMENT else None
    if request.method == "POST" and (form is None or form.is_valid()):
        try:
            reader = judging.advance(reader=reader, phase=reader.phase)
        except ClinSynthError as refusal:
            messages.error(request, str(refusal))
            return redirect(reader)
        return _onward(reader, Docket(reader).unanswered_after())
    agreement = reader.agreement or agreement_of(reader.study)
    context = {"reader": reader, "study": reader.study, "docket": Docket(reader), "form": form, "agreement": agreement}
    return render(request, f"readers/judging/{_PAGES[reader.phase]}.html", context)


@project_view(get=READERS, post=READERS)
def note(request: HttpRequest, access: Access, study_id: UUID, number: int) -> HttpResponse:
    """Its script posts each answer as it is given. The buttons post them all, and need no script."""
    reader = reader_for(access, study_id, Purpose.JUDGING)
    if reader.phase != Phase.STAGE_1:
        return redirect(reader)
    docket = Docket(reader)
    exhibit, before = docket.exhibit(number), docket.before(number)
    form = AnswersForm(posted(request), initial=exhibit.answers)
    if form.is_valid():
        judging.save_answers(exhibit=exhibit, answers=form.cleaned_data)
        if "go" not in request.POST:
            return HttpResponse(status=204)
        return _onward(reader, {"back": before, "next": docket.unanswered_after(number)}.get(request.POST["go"]))
    context = {"study": reader.study, "docket": docket, "number": number, "before": before, "form": form}
    return render(request, "readers/judging/note.html", context | {"text": judging.show(docket, exhibit)})


def _onward(reader: Reader, exhibit: Exhibit | None) -> HttpResponse:
    if exhibit is None:
        return redirect(reader)
    return redirect("readers:judged-note", reader.study.project_id, reader.study_id, exhibit.number)
