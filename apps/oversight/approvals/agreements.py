"""The agreement that is attached to a request. Each is kept under its hash, so none is ever overwritten."""

import hashlib
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.files import File
from django.http import FileResponse, Http404

from apps.base.core.errors import ClinSynthError
from apps.base.core.outputs import atomic_file
from apps.exports.services import Content, Export, send
from apps.oversight.models.requests import Request
from apps.projects.access import Access

LARGEST_MB = 20
SUFFIXES = (".pdf", ".docx", ".doc", ".odt", ".rtf", ".txt", ".png", ".jpg", ".jpeg", ".tif", ".tiff")


def attach(request: Request, file: "File[Any]") -> bytes:
    """Name the file on the request, which is not saved. Returns what `store` is to be given."""
    name = PurePosixPath("".join(one for one in (file.name or "") if one.isprintable()).replace("\\", "/"))
    if name.suffix.lower() not in SUFFIXES:
        raise ClinSynthError(f"The agreement must be a document or a scan: {', '.join(SUFFIXES)}.")
    file.seek(0)
    content: bytes = file.read(LARGEST_MB * 2**20 + 1)
    if len(content) > LARGEST_MB * 2**20:
        raise ClinSynthError(f"The agreement is larger than {LARGEST_MB} MB. Save or scan it at a lower resolution.")
    if not content:
        raise ClinSynthError("The agreement's file is empty.")
    request.agreement_name = name.stem[:190] + name.suffix
    request.agreement_sha256 = hashlib.sha256(content).hexdigest()
    return content


def store(request: Request, content: bytes) -> None:
    with atomic_file(request.agreement_path) as staged:
        staged.write_bytes(content)


def send_agreement(access: Access, request: Request) -> FileResponse:
    if not request.agreement_sha256:
        raise Http404
    stored, name = request.agreement_path, PurePosixPath(request.agreement_name)
    if not stored.is_file() or hashlib.sha256(stored.read_bytes()).hexdigest() != request.agreement_sha256:
        raise ClinSynthError("The agreement's file is missing from the server or was altered. Restore it.")

    def write(path: Path) -> None:
        shutil.copyfile(stored, path)

    response = send(Export(access, Content.RECORDS, request), name=name.stem, suffix=name.suffix.lower(), write=write)
    response["Content-Type"] = "application/octet-stream"  # Someone else's file: no browser is to interpret it.
    return response
