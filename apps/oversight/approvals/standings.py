"""Whether an approval holds now. It is worked out when it is read, so nothing has to remember to void it."""

from collections.abc import Iterable
from enum import StrEnum
from uuid import UUID

from django.utils import timezone

from apps.corpora.models import Corpus
from apps.exports.services import content_of
from apps.oversight.approvals.subjects import Subject, subjects_of
from apps.oversight.models.requests import Request


class Standing(StrEnum):
    VALID = "valid"
    WAITING = "waiting"
    RETURNED = "returned"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"
    REVOKED = "revoked"
    EXPIRED = "expired"
    CHANGED = "changed"
    DELETED = "deleted"

    @property
    def valid(self) -> bool:
        return self == Standing.VALID

    @property
    def caption(self) -> str:
        return _WORDS[self][0]

    @property
    def tone(self) -> str:
        """The class of its badge."""
        return _WORDS[self][1]

    @property
    def sentence(self) -> str:
        return _WORDS[self][2]


_WORDS = {
    Standing.VALID: ("Approved", "success", "It is approved."),
    Standing.WAITING: ("Waiting", "warning", "It is waiting for a privacy officer."),
    Standing.RETURNED: ("Changes asked for", "warning", "A privacy officer has asked for changes."),
    Standing.REJECTED: ("Rejected", "error", "A privacy officer rejected it."),
    Standing.WITHDRAWN: ("Withdrawn", "", "It was withdrawn."),
    Standing.REVOKED: ("Revoked", "error", "A privacy officer revoked the approval."),
    Standing.EXPIRED: ("Term ended", "", "The approval's term has ended."),
    Standing.CHANGED: ("Void: data changed", "error", "The data has changed since it was asked for, which voids it."),
    Standing.DELETED: ("Void: data deleted", "", "What it was for has been deleted."),
}


def standing(request: Request, *, thorough: bool = False) -> Standing:
    """`thorough` checks every stored note and span against its fingerprint, as is done before a file leaves."""
    subject = subjects_of([request]).get(request.id)
    found = standing_of(request, subject)
    if thorough and subject and found in (Standing.VALID, Standing.WAITING) and not subject.is_intact():
        return Standing.CHANGED
    return found


def standings(requests: Iterable[Request]) -> dict[UUID, Standing]:
    """By the request's id. The number of queries depends on their kinds, and not on how many they are."""
    requests = list(requests)
    subjects = subjects_of(one for one in requests if one.is_open or one.state == Request.State.APPROVED)
    return {one.id: standing_of(one, subjects.get(one.id)) for one in requests}


def standing_of(request: Request, subject: Subject | None) -> Standing:
    approved = request.state == Request.State.APPROVED
    if not approved and not request.is_open:
        return Standing(request.state)
    if request.expires_at and request.expires_at <= timezone.now():
        return Standing.EXPIRED
    if subject is None:
        return Standing.DELETED
    if subject.version != request.version_hash and request.state != Request.State.RETURNED:
        return Standing.CHANGED
    return Standing.VALID if approved else Standing(request.state)


def requests_by_corpus(corpora: Iterable[Corpus]) -> dict[UUID, list[tuple[Request, Standing]]]:
    """The requests for each corpus's own notes, not for its answer key or crosswalk, newest first."""
    contents = {corpus.id: content_of(corpus) for corpus in corpora}
    requests = list(Request.objects.filter(corpus__in=list(contents)).select_related("recipient"))
    now = standings(requests)
    found: dict[UUID, list[tuple[Request, Standing]]] = {corpus: [] for corpus in contents}
    for request in requests:
        if request.content == contents[request.subject_id]:
            found[request.subject_id].append((request, now[request.id]))
    return found
