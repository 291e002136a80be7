from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseStopPolling

from apps.accounts.middleware import polled
from apps.base.core.errors import ClinSynthError
from apps.corpora.schemes import labels_of
from apps.formats import services, uploads
from apps.formats.api.settings import changed
from apps.formats.forms.preview import PreviewForm, posted_choices
from apps.formats.previews import preview_of
from apps.formats.surveys import NOUNS
from apps.projects.access import MANAGERS, Access, project_view


@project_view(get=MANAGERS, post=MANAGERS)
def preview(request: HttpRequest, access: Access, upload_id: UUID) -> HttpResponse:
    upload = get_object_or_404(uploads.uploads_for(access), id=upload_id)
    if upload.job and upload.is_importing:
        return HttpResponse(status=204) if request.headers.get("HX-Request") else redirect(upload.job)
    refusal = None
    if request.method == "POST":
        try:
            choices = changed(upload.choices, upload.holds, posted_choices(upload, request.POST))
            uploads.choose(upload=upload, choices=choices)
            if "import" in request.POST:
                return redirect(services.start_import(actor=access.user, upload=upload))
        except ClinSynthError as error:
            refusal = str(error)
    shown = preview_of(access, upload)
    context = {
        "upload": upload,
        "preview": shown,
        "form": PreviewForm(shown),
        "refusal": refusal,
        "labels": labels_of(access.project),
        "noun": NOUNS[upload.holds],
    }
    return render(request, "formats/preview.html", context)


@polled
@project_view(get=MANAGERS)
def checking(request: HttpRequest, access: Access, upload_id: UUID) -> HttpResponse:
    """The progress of the job that reads a large upload to its end. When it has ended, the preview is made again."""
    job = get_object_or_404(uploads.uploads_for(access), id=upload_id).survey_job
    if job is None or job.is_finished:
        return HttpResponseStopPolling(headers={"HX-Trigger": "checked"})
    return render(request, "jobs/bar.html", {"job": job})


@project_view(post=MANAGERS)
def discard(request: HttpRequest, access: Access, upload_id: UUID) -> HttpResponse:
    upload = get_object_or_404(uploads.uploads_for(access), id=upload_id)
    uploads.discard_upload(actor=access.user, upload=upload)
    messages.success(request, "The upload and its files are removed.")
    return redirect("formats:upload", access.project.id)
