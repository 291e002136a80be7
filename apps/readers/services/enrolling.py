"""Giving people a place in a study, and taking it back."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.projects import invitations
from apps.projects.models import Invitation, Role
from apps.projects.services import grant_role
from apps.readers import exposure
from apps.readers.admission import pass_gates, ways_seen
from apps.readers.models import Arm, Phase, Reader, Study, StudyCorpus

ENROLLED = Action("study.enrol", "Gave a reader a place in a study")
JOINED = Action("study.join", "Took a reader's place in a study")
ADMITTED = Action("study.admit", "Admitted a reader who has seen the originals")
WITHDRAWN = Action("study.withdraw", "Withdrew a reader from a study")


@dataclass(frozen=True, slots=True)
class Place:
    """The corpora to read, by whether the reader belongs to each one's institution.

    Someone who has seen the originals must be `admitted`, and is then marked so in the results.
    """

    internal: Sequence[StudyCorpus] = ()
    external: Sequence[StudyCorpus] = ()
    arm: str = Arm.RELEASE
    admitted: bool = False


@dataclass(frozen=True, slots=True)
class JudgesPlace:
    """A judge gets all of their study's notes, and belongs to the institution or does not."""

    internal: bool
    admitted: bool = False


@transaction.atomic
def invite(*, actor: User, study: Study, place: Place | JudgesPlace, invitee: str = "") -> tuple[Reader, str]:
    """The reader's place, and the path of the link that leads to it."""
    invitation, path = invitations.invite(actor=actor, project=study.project, role=Role.READER, invitee=invitee)
    return _seat(actor, Reader(study=study, invitation=invitation), place), path


@transaction.atomic
def enrol(*, actor: User, study: Study, user: User, place: Place | JudgesPlace) -> Reader:
    if study.readers.filter(user=user).exists():
        raise ClinSynthError(f"{user.name} has a place in this study already.")
    reader = _seat(actor, Reader(study=study, user=user), place)
    if not place.admitted and (ways := ways_seen(reader)):
        raise ClinSynthError(
            f"{user.name} has had sight of these patients' notes {exposure.in_words(ways)}, and would know some "
            "answers. Choose someone else, or admit them all the same: the results will then say so."
        )
    grant_role(actor=actor, project=study.project, user=user, role=Role.READER)
    return reader


def _seat(actor: User, reader: Reader, place: Place | JudgesPlace) -> Reader:
    study, reader.admitted = reader.study, place.admitted
    if study.closed_at:
        raise ClinSynthError("This study is closed. Reopen it to add readers.")
    if isinstance(place, JudgesPlace):
        reader.internal = place.internal
        reader.save()
        details: dict[str, int | str] = {"internal": int(place.internal), "external": int(not place.internal)}
    else:
        _give_corpora(reader, place)
        details = {"internal": len(place.internal), "external": len(place.external), "arm": str(place.arm)}
    pass_gates(reader, seating=True)
    ENROLLED.record(
        actor=actor, project=study.project, target=reader, study=study.id, admitted=place.admitted, **details
    )
    return reader


def _give_corpora(reader: Reader, place: Place) -> None:
    study, corpora = reader.study, [*place.internal, *place.external]
    if not corpora or any(corpus.study_id != study.id for corpus in corpora):
        raise ClinSynthError("Give the reader at least one of this study's corpora.")
    if len(set(corpora)) < len(corpora):
        raise ClinSynthError("A reader is either internal or external to a corpus, and reads it once.")
    reader.arm = place.arm
    reader.save()
    for position, corpus in enumerate(sorted(corpora, key=lambda corpus: corpus.created_at), 1):
        reader.readings.create(corpus=corpus, position=position, internal=corpus in place.internal)


def take_place(invitation: Invitation, user: User) -> None:
    """Someone who has seen the originals gets the place too, and is held at its door until a manager decides."""
    if reader := Reader.objects.filter(invitation=invitation).first():
        if reader.study.readers.filter(user=user).exists():
            raise ClinSynthError("You have a place in this study already. This link is for someone else.")
        reader.user = user
        reader.save(update_fields=["user"])
        JOINED.record(actor=user, project=invitation.project, target=reader)


@transaction.atomic
def admit(*, actor: User, reader: Reader) -> None:
    reader.admitted = True
    reader.save(update_fields=["admitted"])
    ADMITTED.record(actor=actor, project=reader.study.project, target=reader)


@transaction.atomic
def withdraw(*, actor: User, reader: Reader) -> None:
    """Someone who has begun stays in the results, as not having finished: nobody is dropped for what they found."""
    reader = Reader.objects.select_for_update().get(id=reader.id)
    if reader.finished:
        work = "their answers" if reader.study.is_judging else "both stages"
        raise ClinSynthError(f"This reader has handed in {work}, so their results stand.")
    WITHDRAWN.record(actor=actor, project=reader.study.project, target=reader)
    if reader.invitation and reader.link_is_open:
        invitations.withdraw(actor=actor, invitation=reader.invitation)
    if reader.phase == Phase.AGREEMENT:
        reader.delete()
    else:
        reader.withdrawn = True
        reader.save(update_fields=["withdrawn"])
