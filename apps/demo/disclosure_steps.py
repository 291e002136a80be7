"""The demo's one disclosure, whose copy can be downloaded, traced and made the subject of an incident."""

from django.db import transaction

from apps.accounts.models import User
from apps.demo.waiting import completed
from apps.disclosures.models import Disclosure
from apps.disclosures.register import copies
from apps.exports.services import Content
from apps.oversight.approvals import asking, deciding
from apps.oversight.approvals.reviews import review
from apps.oversight.approvals.subjects import Subject
from apps.oversight.core.bases import Basis
from apps.oversight.core.policy import INTERNAL
from apps.projects.access import MANAGERS, access_to
from apps.releases.models import Release

RECIPIENT = "Demo hospital's quality unit"
MADE_UP = "The demo made this decision itself, about invented patients, so that the register has an entry to show."


def play(release: Release) -> Disclosure:
    """A second call carries on from the first one's."""
    entry = release.project.disclosures.filter(approval__recipient__name=RECIPIENT).first() or _approved(release)
    if entry.first_sent_at is None:
        access = access_to(release.created_by, release.project_id, MANAGERS)
        if not entry.copies.exclude(sha256="").exists():
            completed(copies.start_copy(access, entry, "jsonl"))
        response = copies.send_copy(access, entry.copies.exclude(sha256="")[0])
        # Closing the response itself would tell Django that a request has ended.
        response.file_to_stream.close()  # type: ignore[union-attr]
    return entry


@transaction.atomic
def _approved(release: Release) -> Disclosure:
    project, manager, subject = release.project, release.created_by, Subject(Content.RELEASE, release.corpus)
    recipient = asking.add_recipient(actor=manager, project=project, name=RECIPIENT, contact="An invented recipient")
    terms = asking.Terms(recipient, "To review how discharge notes are written.", INTERNAL, Basis.EXPERT_DETERMINATION)
    request = asking.ask(actor=manager, project=project, subject=subject, terms=terms)
    officer, seen = User.objects.get(username="officer"), review(request, subject).seen
    deciding.approve(actor=officer, request=request, reason=MADE_UP, seen=seen, justification=MADE_UP)
    return project.disclosures.get(approval=request)
