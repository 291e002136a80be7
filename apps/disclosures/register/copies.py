"""Starting a recipient's copy, and handing it over."""

import shutil
from pathlib import Path

from django.db import transaction
from django.http import FileResponse

from apps.base.core.errors import ClinSynthError, Remedy
from apps.corpora.models import Corpus
from apps.disclosures.models import Copy, Disclosure, Link
from apps.disclosures.register.entering import CopyExport
from apps.exports.services import Content, clear, content_of, send
from apps.formats.core.writing import WRITERS
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.projects.access import Access

MAKE_COPY = "copy"


def corpus_of(disclosure: Disclosure) -> Corpus | None:
    """The release or synthetic notes that can be made into a copy under it."""
    corpus = disclosure.approval.corpus
    is_made = corpus and corpus.origin != Corpus.Origin.IMPORTED and disclosure.approval.content == content_of(corpus)
    return corpus if is_made else None


def export_of(access: Access, disclosure: Disclosure, copy: Copy | None = None, link: Link | None = None) -> CopyExport:
    if (corpus := corpus_of(disclosure)) is None:
        error = ClinSynthError("Only a release or synthetic notes that still exist can be made into a copy.")
        error.remedies = (Remedy("Open the approval", disclosure.approval.get_absolute_url()),)
        raise error
    approval = disclosure.approval
    return CopyExport(access, Content(approval.content), corpus, approval.id, copy=copy, link=link)


def start_copy(access: Access, disclosure: Disclosure, format: str) -> Job:
    if format not in WRITERS:
        raise ClinSynthError(f"There is no such format. Choose one of: {', '.join(WRITERS)}.")
    clear(export_of(access, disclosure))
    with transaction.atomic():
        access.project.take_turn()
        if disclosure.copies.filter(format=format, job__state__in=UNFINISHED).exists():
            raise ClinSynthError("That copy is being made already.")
        title = f"Make the copy for {disclosure.approval.recipient.name}"
        job = start_job(actor=access.user, project=access.project, kind=MAKE_COPY, title=title)
        disclosure.copies.create(job=job, format=format, created_by=access.user)
    return job


def send_copy(access: Access, copy: Copy, link: Link | None = None) -> FileResponse:
    def write(path: Path) -> None:
        try:
            path.hardlink_to(copy.path)
        except FileNotFoundError:
            raise ClinSynthError("This copy's file is missing from the server. Make another.") from None
        except OSError:  # The file system has no hard links.
            shutil.copyfile(copy.path, path)

    export = export_of(access, copy.disclosure, copy, link)
    what = {Content.RELEASE: "notes", Content.SYNTHETIC: "synthetic notes"}.get(export.content)
    name = f"{what or 'confidential synthetic notes'} {copy.id.hex[:8]} for {copy.disclosure.approval.recipient.name}"
    return send(export, name=name, suffix=".zip", write=write)
