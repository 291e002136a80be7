"""The one way out: every file that leaves the app is checked by the guards, hashed and audited here."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import models, transaction
from django.http import FileResponse
from django.utils.text import slugify

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus, Layer, Protection
from apps.projects.access import Access

SENT = Action("export.send", "Downloaded a file")
FETCHED = Action("export.fetch", "Fetched confidential rows through the API")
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
    STUDY = "study"  # Never a file: the notes of a study, as external readers are shown them.
    FIGURES = "figures"
    RECORDS = "records"  # The project's own paperwork, such as an agreement or the audit trail.

    @property
    def is_about_patients(self) -> bool:
        return self not in (Content.FIGURES, Content.RECORDS)


def content_of(corpus: Corpus) -> Content:
    """Synthetic notes with no guarantee may repeat real ones word for word, so they count as originals."""
    if corpus.origin == Corpus.Origin.RELEASED:
        return Content.RELEASE
    return Content.SYNTHETIC if corpus.protection == Protection.PRIVATE else Content.ORIGINALS


@dataclass(frozen=True, slots=True)
class Export:
    """`approval` is the id of the request under which it leaves. Left out, it is looked up before the guards run.

    `layer` holds the spans that leave with a corpus. `as_file` is false for notes in an answer of the API.
    """

    access: Access
    content: Content
    subject: models.Model
    approval: UUID | None = None
    layer: Layer | None = None
    as_file: bool = True
    without_withheld: bool = False  # Whether the notes of patients who opted out are left out of it.


class ExportRefused(ClinSynthError):
    """Raised by a guard, with its reason."""

    export: Export | None = None  # Set by the gate, as it records the refusal.


Approver = Callable[[Export], UUID | None]
Guard = Callable[[Export], None]
Witness = Callable[[Export, str, int], None]

APPROVERS: list[Approver] = []
GUARDS: list[Guard] = []
WITNESSES: list[Witness] = []


def approver(find: Approver) -> Approver:
    """Register a search for the approval that an export is meant to leave under. A guard says whether it holds."""
    APPROVERS.append(find)
    return find


def guard(check: Guard) -> Guard:
    """Register a check that every export must pass. Higher apps do so in their `hooks`."""
    GUARDS.append(check)
    return check


def witness(note: Witness) -> Witness:
    """Register a call with each file's export, SHA-256 and size, in its audit entry's transaction. It may refuse.

    An answer of the API is witnessed too, with no hash and no size.
    """
    WITNESSES.append(note)
    return note


def clear(export: Export) -> Export:
    """The export with its approval, once every guard has passed it."""
    try:
        for find in APPROVERS:
            export = replace(export, approval=export.approval or find(export))
        for check in GUARDS:
            check(export)
    except ExportRefused as refusal:
        refusal.export = export
        _record(REFUSED, export)
        raise
    export.access.cleared.append(export.approval)
    return export


@contextmanager
def gated_transaction() -> Iterator[None]:
    """A transaction in which the gate is asked. A refusal rolls it back, and still stays in the audit trail."""
    try:
        with transaction.atomic():
            yield
    except ExportRefused as refusal:
        if refusal.export:
            _record(REFUSED, refusal.export)
        raise


def fetch(export: Export) -> None:
    """Let notes leave in an answer of the API, on the same terms as in a file."""
    _witness(FETCHED, clear(replace(export, as_file=False)))


def fetch_if_governed(export: Export) -> None:
    """For an answer of the API that counts as reading until its project has a privacy officer, and then as a file."""
    if export.access.project.is_governed():
        fetch(export)


def send(export: Export, *, name: str, suffix: str, write: Callable[[Path], Sequence[str] | None]) -> FileResponse:
    """Answer with the file that `write` puts at the path it is given. `write` may return notices of what it dropped.

    The file is whole before its first byte leaves, so a failure is an error page and never half a download.
    """
    export = clear(export)
    filename = f"{slugify(name)[:80] or export.content}{suffix}"
    with tempfile.TemporaryDirectory(dir=Path(settings.HOME) / "tmp") as folder:
        path = Path(folder) / filename
        notices = write(path)
        file = path.open("rb")  # Readable until the response closes it, though its folder is gone.
    digest, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    file.seek(0)
    try:
        # A large file takes a while, in which an approval may end, or an opt-out or an incident come in.
        if export.content.is_about_patients:
            export = clear(export)
        _witness(SENT, export, digest, size)
    except BaseException:
        file.close()
        raise
    response = FileResponse(file, as_attachment=True, filename=filename)
    response["X-Content-SHA256"] = digest
    if notices:
        response["X-ClinSynth-Dropped"] = " ".join(" ".join(notices).split()).encode("ascii", "replace")[:2000]
    return response


@gated_transaction()
def _witness(action: Action, export: Export, digest: str = "", size: int = 0) -> None:
    try:
        for note in WITNESSES:
            note(export, digest, size)
    except ExportRefused as refusal:
        refusal.export = export
        raise
    file: dict[str, int | str] = {"bytes": size, "sha256": digest} if digest else {}
    _record(action, export, **file)


def _record(action: Action, export: Export, **details: int | str) -> None:
    under = {"approval": export.approval} if export.approval else {}
    user, project = export.access.user, export.access.project
    action.record(actor=user, project=project, target=export.subject, content=export.content, **details, **under)
