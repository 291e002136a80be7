"""The demo's request for approval, which its officer finds waiting."""

from django.core.files.base import ContentFile
from django.db import transaction

from apps.exports.services import Content
from apps.oversight.approvals import asking
from apps.oversight.approvals.subjects import Subject
from apps.oversight.core.bases import Basis
from apps.oversight.core.policy import PARTNER
from apps.oversight.models import Request
from apps.releases.models import Release

RECIPIENT = "Demo university's research group"
AGREEMENT = f"""A model-written sample for the demo. It binds nobody, and is no template for a real agreement.

Data use agreement between Demo hospital and {RECIPIENT}

The recipient uses the notes only for the purpose in the request, passes them to nobody, tries to identify no patient,
reports any real identifier that it comes across, and destroys its copies when its access ends.
"""


@transaction.atomic
def play(release: Release) -> Request:
    """A second call finds the first one's."""
    project, manager = release.project, release.created_by
    if made := project.requests.filter(corpus=release.corpus, recipient__name=RECIPIENT).first():
        return made
    recipient = project.recipients.filter(name=RECIPIENT).first() or asking.add_recipient(
        actor=manager, project=project, name=RECIPIENT, contact="An invented recipient"
    )
    terms = asking.Terms(
        recipient,
        purpose="To test a program that finds medicines and their doses in clinical notes.",
        tier=PARTNER,
        basis=Basis.EXPERT_DETERMINATION,
        irb_number="DEMO-001",
        agreement=ContentFile(AGREEMENT.encode(), name="Sample agreement.txt"),
    )
    return asking.ask(actor=manager, project=project, subject=Subject(Content.RELEASE, release.corpus), terms=terms)
