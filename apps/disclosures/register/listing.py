"""The register as a filtered list, and as a table to take away."""

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet
from django.http import FileResponse

from apps.disclosures.models import Disclosure, Transfer
from apps.disclosures.register.access import disclosures_for
from apps.disclosures.register.stops import stops_of
from apps.exports.services import Content, Export, send
from apps.formats.core.tables.writing import write_csv
from apps.projects.access import Access

COLUMNS = (
    *("id", "recipient", "contact", "what", "content", "version_hash", "purpose", "tier", "basis", "irb_number"),
    *("agreement", "agreement_sha256", "approved_by", "approved_at", "until", "stage", "downloads_stopped"),
    *("first_sent_at", "last_sent_at", "transfers", "sent_sha256", "destroyed_at"),
)

_AT_ONCE = 200


def entries(
    access: Access,
    *,
    recipient: UUID | None = None,
    approval: UUID | None = None,
    content: str = "",
    stage: str = "",
    since: date | None = None,
    until: date | None = None,
    sha256: str = "",
) -> QuerySet[Disclosure]:
    """`since` and `until` go by the day of approval. `sha256` is a file's hash, or its beginning."""
    wanted = {
        "approval__recipient": recipient,
        "approval": approval,
        "approval__content": content,
        "stage": stage,
        "created_at__date__gte": since,
        "created_at__date__lte": until,
    }
    rows = disclosures_for(access).filter(**{field: value for field, value in wanted.items() if value})
    if sha256 := sha256.strip().lower():
        known = Q(copies__sha256__startswith=sha256) | Q(transfers__sha256__startswith=sha256)
        rows = rows.filter(id__in=Disclosure.objects.filter(known, project=access.project))
    rows = rows.annotate(transfer_count=Count("transfers"), last_sent_at=Max("transfers__created_at"))
    return rows.order_by("-created_at", "id")


def send_register(access: Access, rows: QuerySet[Disclosure]) -> FileResponse:
    def write(path: Path) -> None:
        write_csv(path, COLUMNS, _lines(rows))

    export = Export(access, Content.RECORDS, access.project)
    return send(export, name=f"register of {access.project.name}", suffix=".csv", write=write)


def _lines(rows: QuerySet[Any]) -> Iterator[list[object]]:
    rows = rows.prefetch_related("approval__decisions__created_by")
    for start in range(0, rows.count(), _AT_ONCE):
        batch = list(rows[start : start + _AT_ONCE])
        stops = stops_of(batch)
        hashes: dict[UUID, list[str]] = {one.id: [] for one in batch}
        sent = Transfer.objects.filter(disclosure__in=list(hashes)).exclude(sha256="").order_by("sha256")
        for entry, digest in sent.values_list("disclosure", "sha256").distinct():
            hashes[entry].append(digest)
        for one in batch:
            asked, stop, signature = one.approval, stops.get(one.id), one.approval.signature
            cells = [
                *(one.id, asked.recipient.name, asked.recipient.contact, asked.subject_name, asked.content),
                *(asked.version_hash, asked.purpose, asked.get_tier_display(), asked.get_basis_display()),
                *(asked.irb_number, asked.agreement_name, asked.agreement_sha256),
                *(signature and signature.created_by.name, one.created_at, asked.expires_at, one.stage_caption),
                *(stop and stop.caption, one.first_sent_at, one.last_sent_at, one.transfer_count),
                *(" ".join(hashes[one.id]), one.destroyed_at),
            ]
            yield [cell.isoformat(timespec="seconds") if isinstance(cell, datetime) else cell for cell in cells]
