"""From a recipient's report of a real identifier to the closing of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus, Note
from apps.disclosures.core.reported import Place
from apps.disclosures.models import CopyNote, Disclosure, Event, Incident
from apps.disclosures.register import reach, terms
from apps.notices.models import Notice
from apps.notices.services import mark_read, notify
from apps.oversight.approvals import deciding
from apps.oversight.approvals.policies import require_officer
from apps.oversight.models.requests import Request
from apps.projects.models import Project, Role
from apps.releases.models import Release

OPENED = Action("incident.open", "Opened an incident")
LOCATED = Action("incident.locate", "Gave the words that an incident is about")
SUSPENDED = Action("incident.suspend", "Suspended downloads for an incident")
RESUMED = Action("incident.resume", "Let downloads resume during an incident")
CLOSED = Action("incident.close", "Closed an incident")


@dataclass(frozen=True, slots=True)
class Holder:
    """One disclosure of the note, and what has been done about it in this incident."""

    disclosure: Disclosure
    notices: list[Event]
    destruction: Event | None

    @property
    def awaits_notice(self) -> bool:
        return self.disclosure.is_held and not self.notices

    @property
    def can_be_revoked(self) -> bool:
        return self.disclosure.approval.state == Request.State.APPROVED


def released_note(project: Project, released_id: str) -> Note:
    """By its id or by the name of its file in a package. Of several versions, the newest that has left."""
    typed = released_id.strip().strip("\"'").lower()
    stem = PurePosixPath(typed.replace("\\", "/")).stem
    corpora = project.corpora.filter(origin=Corpus.Origin.RELEASED)
    notes = Note.with_drafts.filter(corpus__in=corpora, external_id__in={typed, stem, stem.rpartition("-")[2]})
    left = Disclosure.objects.filter(project=project, first_sent_at__isnull=False).values("approval__corpus")
    note: Note | None = notes.filter(corpus__in=left).order_by("-pk").first() or notes.order_by("-pk").first()
    if note is None:
        raise ClinSynthError("No release of this project has a note with that id. With only its text, trace it.")
    return note


@transaction.atomic
def open_incident(
    *, actor: User, project: Project, released_id: str, report: str, words: str = "", suspend: bool = True
) -> Incident:
    if not report.strip():
        raise ClinSynthError("Say what was reported, and by whom.")
    project.take_turn()
    note = released_note(project, released_id)
    places = _places_of(words, note) if words.strip() else None
    incident = project.incidents.create(
        note=note, report=report.strip(), places=places, suspends=suspend, created_by=actor
    )
    OPENED.record(actor=actor, project=project, target=incident, note=note.uid, suspends=suspend)
    _tell(actor, incident, "opened an incident" + (", which suspends downloads" if suspend else ""))
    return incident


@transaction.atomic
def locate(*, actor: User, incident: Incident, words: str) -> None:
    """Says which words were reported, in place of any that were given before."""
    _taken_up(actor, incident).places = places = _places_of(words, incident.note)
    incident.save(update_fields=["places"])
    LOCATED.record(actor=actor, project=incident.project, target=incident, places=len(places))


def _places_of(words: str, note: Note) -> list[Place]:
    """The words themselves are stored nowhere, and no error repeats them."""
    if not (form := reach.rewritten([note.pk]).get(note.pk)):
        raise ClinSynthError("This note has been erased, so no words can be found in it.")
    copies = [one.marks for one in CopyNote.objects.filter(answer_key=note.pk)]
    places = form.real_places(words.strip().strip("\"'“”‘’«»"), copies)
    if places is None:
        raise ClinSynthError(
            "The text of that note does not have those words. Check the id and the spelling, or go on without them."
        )
    return places


def holders_of(incident: Incident) -> list[Holder]:
    holders = []
    for one in reach.affected(incident).prefetch_related("events__created_by", "copies"):
        events = list(one.events.all())
        notices = [event for event in events if event.kind == Event.Kind.NOTICE and event.incident_id == incident.id]
        destroyed = [event for event in events if event.kind == Event.Kind.DESTRUCTION and one.destroyed_at]
        holders.append(Holder(one, notices, destroyed[-1] if destroyed else None))
    return holders


def fix_url(incident: Incident) -> str | None:
    """The note beside its original, in the newest version of its delivery, where a fix can be added."""
    return fix_urls([incident]).get(incident)


def fix_urls(incidents: Iterable[Incident]) -> dict[Incident, str]:
    """Of those that are still to be fixed, in the order given."""
    leaking = reach.corpora_of(incidents)
    series = Release.objects.filter(corpus__in=[one.note.corpus_id for one in leaking]).values("series")
    versions = list(Release.objects.filter(series__in=series).order_by("version").only("corpus", "series", "delivery"))
    last = {(one.series, one.delivery): one for one in versions}
    newest = {one.corpus_id: last[one.series, one.delivery] for one in versions}
    notes = Note.objects.filter(
        corpus__in=[one.corpus_id for one in last.values()], source__in=[one.note.source_id for one in leaking]
    )
    uids = {(note.corpus_id, note.source_id): note.uid for note in notes.only("corpus", "source", "uid")}
    return {
        incident: reverse("releases:compare", args=[incident.project_id, release.id, uid])
        for incident, corpora in leaking.items()
        if (release := newest.get(incident.note.corpus_id))
        and release.corpus_id in corpora
        and (uid := uids.get((release.corpus_id, incident.note.source_id)))
    }


@transaction.atomic
def set_suspension(*, actor: User, incident: Incident, suspends: bool) -> None:
    if _taken_up(actor, incident).suspends != suspends:
        incident.suspends = suspends
        incident.save(update_fields=["suspends"])
        (SUSPENDED if suspends else RESUMED).record(actor=actor, project=incident.project, target=incident)
        _tell(actor, incident, f"{'suspended' if suspends else 'resumed'} downloads during an incident")


def record(*, actor: User, incident: Incident, disclosure: Disclosure, kind: str, day: date, details: str) -> Event:
    """Also once it is closed, since a confirmation may come late."""
    if not reach.affected(incident).filter(id=disclosure.id).exists():
        raise ClinSynthError("That disclosure does not hold this incident's note.")
    return terms.record(actor=actor, disclosure=disclosure, kind=kind, day=day, details=details, incident=incident)


@transaction.atomic
def revoke_all(*, actor: User, incident: Incident, reason: str) -> int:
    """Every approval under which the note can leave. The caller has asked for the password again."""
    require_officer(actor, incident.project)
    incident.project.take_turn()
    approvals = [holder.disclosure.approval for holder in holders_of(incident) if holder.can_be_revoked]
    if not approvals:
        raise ClinSynthError("No approval is left that holds this note.")
    for approval in approvals:
        deciding.revoke(actor=actor, request=approval, reason=reason)
    return len(approvals)


@transaction.atomic
def close(*, actor: User, incident: Incident, outcome: str, conclusion: str) -> None:
    """If it is unfounded, downloads resume. If it is confirmed, the releases with that note stay stopped."""
    _taken_up(actor, incident)
    if not conclusion.strip():
        raise ClinSynthError("Say what was found, and what was done.")
    unaware = [holder.disclosure.approval.recipient.name for holder in holders_of(incident) if holder.awaits_notice]
    if unaware and outcome == Incident.Outcome.CONFIRMED:
        raise ClinSynthError(
            f"No notice is recorded for: {', '.join(dict.fromkeys(unaware))}. Record each holder's notice or "
            "destruction before you close a confirmed incident."
        )
    incident.outcome, incident.conclusion = outcome, conclusion.strip()
    incident.closed_at, incident.closed_by = timezone.now(), actor
    incident.save()
    CLOSED.record(actor=actor, project=incident.project, target=incident, outcome=str(outcome))
    _tell(actor, incident, f"closed an incident as {outcome}")


def _taken_up(actor: User, incident: Incident) -> Incident:
    require_officer(actor, incident.project)
    incident.project.take_turn()
    incident.refresh_from_db(fields=["suspends", "closed_at"])
    if incident.closed_at:
        raise ClinSynthError("This incident has been closed.")
    return incident


def _tell(actor: User, incident: Incident, did: str) -> None:
    project, url = incident.project, incident.get_absolute_url()
    mark_read(Notice.objects.filter(project=project, url=url))
    people = [one for role in (Role.OFFICER, Role.MANAGER) for one in project.people(role) if one != actor]
    notify(people=people, project=project, title=f"{actor.name} {did}", url=url)
