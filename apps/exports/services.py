"""The one way out: every file that leaves the app is checked by the guards, hashed and audited here."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from django.conf import settings
from django.db import models
from django.http import FileResponse
from django.utils.text import slugify

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.projects.access import Access

SENT = Action("export.send", "Downloaded a file")
REFUSED = Action("export.refuse", "Was refused a download")

SEALED = "This comes from a sealed run, which was never charged to the privacy budget. It cannot be exported."


class Content(StrEnum):
    """What a file holds, which is what guards decide by."""

    ORIGINALS = "originals"
    RELEASE = "release"
    SYNTHETIC = "synthetic"
    ANSWER_KEY = "answer-key"
    CROSSWALK = "crosswalk"
    KEY = "key"
    MODEL = "model"
    FIGURES = "figures"


@dataclass(frozen=True, slots=True)
class Export:
    access: Access
    content: Content
    subject: models.Model


class ExportRefused(ClinSynthError):
    """Raised by a guard, with its reason."""


Guard = Callable[[Export], None]

GUARDS: list[Guard] = []


def guard(check: Guard) -> Guard:
    """Register a check that every export must pass. Higher apps do so in their `hooks`."""
    GUARDS.append(check)
    return check


def send(export: Export, *, name: str, suffix: str, write: Callable[[Path], Sequence[str] | None]) -> FileResponse:
    """Answer with the file that `write` puts at the path it is given. `write` may return notices of what it dropped.

    The file is whole before its first byte leaves, so a failure is an error page and never half a download.
    """
    user, project = export.access.user, export.access.project
    try:
        for check in GUARDS:
            check(export)
    except ExportRefused:
        REFUSED.record(actor=user, project=project, target=export.subject, content=export.content)
        raise
    filename = f"{slugify(name)[:80] or export.content}{suffix}"
    with tempfile.TemporaryDirectory(dir=Path(settings.HOME) / "tmp") as folder:
        path = Path(folder) / filename
        notices = write(path)
        file = path.open("rb")  # Readable until the response closes it, though its folder is gone.
    digest, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    file.seek(0)
    SENT.record(actor=user, project=project, target=export.subject, content=export.content, bytes=size, sha256=digest)
    response = FileResponse(file, as_attachment=True, filename=filename)
    response["X-Content-SHA256"] = digest
    if notices:
        response["X-ClinSynth-Dropped"] = " ".join(" ".join(notices).split()).encode("ascii", "replace")[:2000]
    return response
