"""How the register is kept: an approval opens an entry, and each file that leaves under it is added."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from apps.disclosures.models import Copy, Disclosure, Link, Transfer
from apps.disclosures.models.register import RENEWAL_DUE
from apps.exports.services import Content, Export, ExportRefused
from apps.oversight.models.requests import Request


@dataclass(frozen=True, slots=True)
class CopyExport(Export):
    """The export of a recipient's own copy, which is `None` until it is made. By a `link`, they fetch it."""

    copy: Copy | None = None
    link: Link | None = None


def renewal_due(until: datetime) -> datetime:
    """A short term is not up for renewal from its first day."""
    return until - min(RENEWAL_DUE, (until - timezone.now()) / 3)


def entry_of(approval: Request) -> Disclosure:
    assert approval.expires_at is not None
    # No file leaves for a study: its readers can see it from the approval on.
    shown = timezone.now() if approval.content == Content.STUDY else None
    new = {"project": approval.project, "renewal_due_at": renewal_due(approval.expires_at), "first_sent_at": shown}
    return Disclosure.objects.get_or_create(approval=approval, defaults=new)[0]


def entry_for(approval_id: UUID) -> Disclosure:
    return entry_of(Request.objects.get(id=approval_id))


def enter_transfer(export: Export, sha256: str, size: int) -> Disclosure:
    assert export.approval is not None
    export.access.project.take_turn()
    disclosure = entry_for(export.approval)
    copy, link = (export.copy, export.link) if isinstance(export, CopyExport) else (None, None)
    if copy and copy.sha256 != sha256:
        raise ExportRefused("This copy's file is not the one that was registered. Withdraw it, and make another.")
    transfer = Transfer(disclosure=disclosure, copy=copy, link=link, sha256=sha256, size=size)
    transfer.created_by = export.access.user
    transfer.save()
    # Whatever they destroyed, they hold it again.
    disclosure.first_sent_at, disclosure.destroyed_at = disclosure.first_sent_at or transfer.created_at, None
    disclosure.save(update_fields=["first_sent_at", "destroyed_at"])
    return disclosure
