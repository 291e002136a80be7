import json
from typing import Any

from django.core.exceptions import TooManyFilesSent
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.core.errors import ClinSynthError
from apps.formats import services, uploads
from apps.formats.api.previews import PreviewSerializer
from apps.formats.api.settings import SettingsSerializer, changed
from apps.formats.choices import Choices
from apps.formats.models import Holds, Upload
from apps.formats.previews import preview_of
from apps.formats.receiving import Receiver, TooLargeError, receiving, too_many_files
from apps.jobs.api import JobSerializer, accepted
from apps.projects.access import MANAGERS
from apps.projects.api_base import ProjectAPIView

_JSON_SETTINGS = ("columns", "meta_columns", "label_map")


class FilesSerializer(SettingsSerializer):
    """`columns`, `meta_columns` and `label_map` are sent as JSON text."""

    file = serializers.ListField(child=serializers.FileField(), help_text="One or several files, or a zip.")
    holds = serializers.ChoiceField(Holds.values, default=Holds.NOTES.value)


class UploadSerializer(serializers.ModelSerializer[Upload]):
    class Meta:
        model = Upload
        fields = ["id", "name", "holds", "file_count", "size", "job", "created_at"]


class UploadView(ProjectAPIView[Upload]):
    read_roles = MANAGERS
    serializer_class = UploadSerializer
    lookup_url_kwarg = "upload_id"

    def rows(self) -> QuerySet[Upload]:
        return uploads.uploads_for(self.access)

    def previewed(self, upload: Upload, status: int = 200) -> Response:
        return Response(PreviewSerializer(preview_of(self.access, upload)).data, status=status)


class ReceivingView(UploadView):
    parser_classes = [MultiPartParser]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with receiving(request, Receiver()) as self.receiver:
            return super().dispatch(request, *args, **kwargs)

    def handle_exception(self, exc: Exception) -> Response:
        exc = too_many_files() if isinstance(exc, TooManyFilesSent) else exc
        if isinstance(exc, TooLargeError):
            return Response({"detail": str(exc)}, status=413)
        return super().handle_exception(exc)

    def received(self) -> tuple[Upload, Choices]:
        data: Any = self.request.data
        given: dict[str, Any] = {name: data[name] for name in data if name not in self.request.FILES}
        self.receiver.require_files()
        given.pop("csrfmiddlewaretoken", None)
        holds = given.pop("holds", Holds.NOTES.value)
        if holds not in Holds.values:
            raise ClinSynthError(f"`holds` is one of: {', '.join(Holds.values)}.")
        given = {name: _parsed(name, value) for name, value in given.items() if value != ""}
        choices = changed(Choices(), holds, given)
        access = self.access
        return uploads.keep_upload(
            actor=access.user, project=access.project, receiver=self.receiver, holds=holds
        ), choices


class Imports(ReceivingView):
    @extend_schema(request=FilesSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Import files in one call, guessing what you do not set. For notes, the job's result names the `corpus` and
        the `layer`. To see the guesses first, use `uploads/`."""
        upload, choices = self.received()
        return accepted(services.import_at_once(actor=self.access.user, upload=upload, choices=choices))


class Uploads(ReceivingView, generics.ListAPIView[Upload]):
    """Your uploads that have not been imported yet."""

    @extend_schema(request=FilesSerializer, responses={201: PreviewSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Upload files and preview them. Nothing is imported yet."""
        upload, choices = self.received()
        uploads.choose(upload=upload, choices=choices)
        return self.previewed(upload, 201)


class UploadDetail(UploadView):
    @extend_schema(responses=PreviewSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """What importing this upload would do."""
        return self.previewed(self.get_object())

    @extend_schema(request=SettingsSerializer, responses=PreviewSerializer)
    def patch(self, request: Request, **_: Any) -> Response:
        """Change some settings, and preview again."""
        upload = self.get_object()
        uploads.choose(upload=upload, choices=changed(upload.choices, upload.holds, _plain(request.data)))
        return self.previewed(upload)

    def delete(self, request: Request, **_: Any) -> Response:
        """Discard the upload and its files."""
        uploads.discard_upload(actor=self.access.user, upload=self.get_object())
        return Response(status=204)


class StartImport(UploadView):
    @extend_schema(request=SettingsSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Import the upload, with any further settings. If the job fails, the upload stays for another try."""
        upload = self.get_object()
        uploads.choose(upload=upload, choices=changed(upload.choices, upload.holds, _plain(request.data)))
        return accepted(services.start_import(actor=self.access.user, upload=upload))


def _plain(data: Any) -> Any:
    """A body that was sent as a form, as if it had been JSON."""
    return {name: _parsed(name, value) for name, value in data.dict().items()} if hasattr(data, "getlist") else data


def _parsed(name: str, value: Any) -> Any:
    try:
        return json.loads(value) if name in _JSON_SETTINGS else value
    except (ValueError, TypeError, RecursionError):
        raise ClinSynthError(f"The setting {name} must be JSON text.") from None
