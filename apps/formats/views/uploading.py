from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from apps.base.core.errors import ClinSynthError
from apps.formats import uploads
from apps.formats.core.reading import Limits
from apps.formats.models import Holds, Upload
from apps.formats.receiving import Receiver, TooLargeError, receiving
from apps.projects.access import MANAGERS, Access, View, project_view


def _checks_its_own_token(view: View) -> View:
    """Put the CSRF check off until `_receive`. It reads the body, and so the files, which must wait until the caller's
    role and the upload's size are known. Django's error pages would make the check too, unless it counts as done."""

    @csrf_exempt
    @wraps(view)
    def deferring(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        request.csrf_processing_done = request.method == "POST"  # type: ignore[attr-defined]
        return view(request, **arguments)

    return deferring


@_checks_its_own_token
@project_view(get=MANAGERS, post=MANAGERS)
def upload(request: HttpRequest, access: Access) -> HttpResponseBase:
    holds = request.GET["holds"] if request.GET.get("holds") in Holds.values else Holds.NOTES.value

    def keep(receiver: Receiver) -> Upload:
        is_whole = "more" not in request.POST
        return uploads.keep_upload(
            actor=access.user, project=access.project, receiver=receiver, holds=holds, is_whole=is_whole
        )

    if request.method != "POST":
        return _page(request, access, holds)
    try:
        return _receive(request, keep)
    except ClinSynthError as error:
        return _refusal(error) if _is_scripted(request) else _page(request, access, holds, error)


@_checks_its_own_token
@project_view(post=MANAGERS)
def add_files(request: HttpRequest, access: Access, upload_id: UUID) -> HttpResponseBase:
    started = get_object_or_404(uploads.uploads_for(access), id=upload_id)

    def keep(receiver: Receiver) -> Upload:
        is_whole = "more" not in request.POST
        uploads.add_files(actor=access.user, upload=started, receiver=receiver, is_whole=is_whole)
        return started

    try:
        return _receive(request, keep, started.size)
    except ClinSynthError as error:
        if not started.is_whole:
            uploads.discard_upload(actor=access.user, upload=started)
        return _refusal(error)


def _receive(request: HttpRequest, keep: Callable[[Receiver], Upload], size_so_far: int = 0) -> HttpResponseBase:
    @csrf_protect
    def checked(request: HttpRequest) -> HttpResponse:
        kept = keep(receiver)
        if not _is_scripted(request):
            return redirect(kept)
        ids = [kept.project_id, kept.id]
        return JsonResponse({name: reverse(f"formats:{name}", args=ids) for name in ("preview", "add", "discard")})

    with receiving(request, Receiver(encoded=_is_scripted(request), size_so_far=size_so_far)) as receiver:
        request.csrf_processing_done = False  # type: ignore[attr-defined]
        return checked(request)


def _is_scripted(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json"


def _status(error: ClinSynthError) -> int:
    return 413 if isinstance(error, TooLargeError) else 400


def _refusal(error: ClinSynthError) -> HttpResponse:
    return JsonResponse({"detail": str(error)}, status=_status(error))


def _page(request: HttpRequest, access: Access, holds: str, error: ClinSynthError | None = None) -> HttpResponse:
    context = {
        "holds": holds,
        "error": error,
        "limits": Limits(),
        "files_at_once": settings.DATA_UPLOAD_MAX_NUMBER_FILES // 2,
        "waiting": uploads.uploads_for(access),
    }
    return render(request, "formats/upload.html", context, status=_status(error) if error else 200)
