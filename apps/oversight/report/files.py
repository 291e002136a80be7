"""The report as a file, which leaves like any other."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import FileResponse
from django.template.loader import render_to_string

from apps.exports.services import Content, Export, send
from apps.oversight.core.report.document import Document
from apps.oversight.report.building import document_of
from apps.oversight.report.matters import Matter
from apps.projects.access import Access


def _html(document: Document) -> bytes:
    style = Path(finders.find("css/report.css") or "").read_text(encoding="utf-8")
    return render_to_string("oversight/report/file.html", {"document": document, "style": style}).encode()


def _pdf(document: Document) -> bytes:
    from apps.oversight.core.report.pdf import pdf_of  # ReportLab is slow to import.

    return pdf_of(document)


WRITERS = {"pdf": _pdf, "html": _html}


def send_report(access: Access, matter: Matter, to: str) -> FileResponse:
    def write(path: Path) -> None:
        path.write_bytes(WRITERS[to](document_of(matter)))

    # Named by the hash, since a name that someone typed may hold an identifier.
    name = f"{'risk' if matter.signature else 'draft risk'} report {matter.version_hash[:12]}"
    subject = matter.request or matter.corpus
    assert subject is not None
    return send(Export(access, Content.FIGURES, subject), name=name, suffix=f".{to}", write=write)
