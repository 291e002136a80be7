"""Once a project has had a privacy officer, nothing about its patients leaves it without an approval that holds."""

from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID

from apps.annotation.access import own_assignments
from apps.base.core.errors import Remedy
from apps.corpora.access import Sight
from apps.corpora.consent import withheld
from apps.corpora.models import Corpus, Note
from apps.exports.services import Content, Export, ExportRefused, content_of, fetch
from apps.oversight.approvals.standings import Standing, standing, standing_of
from apps.oversight.approvals.subjects import Subject
from apps.oversight.approvals.versions import KINDS
from apps.oversight.models.requests import Recipient, Request
from apps.projects.access import Channel
from apps.projects.models import Project
from apps.readers.admission import NotAdmitted, Showing


@dataclass(frozen=True)
class Way:
    """The requests under which one thing could leave."""

    project: Project
    subject: Subject

    @cached_property
    def is_governed(self) -> bool:
        return self.project.is_governed()

    @cached_property
    def requests(self) -> list[tuple[Request, Standing]]:
        """An approval of notes with their spans covers the notes alone too."""
        subject = self.subject
        rows = self.project.requests.filter(content=subject.content, subject_id=subject.row.id)
        rows = rows.filter(layer=subject.layer) if subject.layer else rows
        listed = rows.select_related("recipient", "layer").defer("frozen_dossier", "frozen_verdict")
        own = {subject.layer: subject}
        return [
            (one, standing_of(one, own.setdefault(one.layer, Subject(subject.content, subject.row, one.layer))))
            for one in listed
        ]

    @property
    def approvals(self) -> list[Request]:
        return [one for one, now in self.requests if now.valid]

    @property
    def is_open(self) -> bool:
        return not self.is_governed or bool(self.approvals)

    @property
    def ask_url(self) -> str:
        return self.subject.ask_url(self.project)


def _way_of(export: Export) -> Way | None:
    """None where no approval is needed."""
    way = Way(export.access.project, Subject(export.content, export.subject, export.layer))
    return way if export.content.is_about_patients and way.is_governed else None


def find_approval(export: Export) -> UUID | None:
    """The one that the caller named, or else the only one that holds. An answer's parts all go to one recipient."""
    if (way := _way_of(export)) is None:
        return None
    if recipient := _answered_to(export):
        own = [one.id for one in way.approvals if one.recipient == recipient]
        return export.access.approval if export.access.approval in own else next(iter(own), None)
    return export.access.approval or (way.approvals[0].id if len(way.approvals) == 1 else None)


def _answered_to(export: Export) -> Recipient | None:
    """Whom an earlier part of this answer of the API was cleared for."""
    earlier = [] if export.as_file else [one for one in export.access.cleared if one]
    return Recipient.objects.filter(requests__in=earlier).first() if earlier else None


def require_approval(export: Export) -> None:
    if (way := _way_of(export)) is None:
        return
    if export.approval is None:
        raise _refusal(export, way, _why_none(export, way))
    request = next((one for one, _ in way.requests if one.id == export.approval), None)
    if request is None:
        raise _refusal(export, way, "The approval that you named is not for this.")
    # Read afresh, and in full only once: this runs again when the file has been written.
    now = standing(request, thorough=export.as_file and export.approval not in export.access.cleared)
    if not now.valid:
        raise _refusal(export, way, f"The request for {request.recipient.name} does not allow this. {now.sentence}")


def _why_none(export: Export, way: Way) -> str:
    if recipient := _answered_to(export):
        return f"This answer also holds “{way.subject.name}”, which is not approved for {recipient.name}."
    if len(way.approvals) > 1:
        named = "; ".join(f"{one.recipient.name}: {one.id}" for one in way.approvals)
        return f"This is approved more than once. Say which you mean with the parameter “approval” ({named})."
    if way.subject.layer and Way(way.project, Subject(export.content, export.subject)).approvals:
        return "These notes are approved, but not with these spans. Leave the spans out, or ask for them too."
    what = "This" if export.as_file else "What the API hands to a program has left ClinSynth, so it"
    why = f"{what} needs a privacy officer's approval."
    if way.requests:
        request, now = way.requests[0]
        why += f" The newest request is for {request.recipient.name}. {now.sentence}"
    return why if export.as_file else f"{why} Reading it on its page needs none."


def _refusal(export: Export, way: Way, why: str) -> ExportRefused:
    remedies = [Remedy(f"Approval for {one.recipient.name}", one.get_absolute_url()) for one in way.approvals]
    if not remedies and way.subject.type in KINDS:
        remedies = [Remedy("Ask for approval", way.ask_url)]
    error = ExportRefused(why if way.approvals else f"{why} A manager can ask for one under Approvals.")
    error.remedies = tuple(remedies) if export.access.manages else ()
    return error


def watch_notes(sight: Sight) -> None:
    """A person reads on a page. A token is a program's, and a list from the API is a file by another name."""
    access = sight.access
    is_taken = access.channel == Channel.TOKEN or (access.channel == Channel.API and sight.is_list)
    if not is_taken or any(access.cleared) or not access.project.is_governed() or _is_own_work(sight):
        return
    shown = Note.objects.filter(id__in=[note.id for note in sight.notes])
    all_willing = not withheld(shown).exists()
    for corpus in Corpus.objects.filter(id__in=shown.values("corpus")):
        # On a copy of the access, so that one corpus's approval does not clear the next list in this request.
        fetch(Export(replace(access), content_of(corpus), corpus, layer=sight.layer, without_withheld=all_willing))


def _is_own_work(sight: Sight) -> bool:
    """Notes that an annotator was given are work within the project. But a manager can give themselves any."""
    if sight.access.manages or sight.layer:
        return False
    shown = {note.id for note in sight.notes}
    return shown == set(own_assignments(sight.access).filter(item__note__in=shown).values_list("item__note", flat=True))


def admit_reader(showing: Showing) -> None:
    """Places are given first, since the approval binds them. Until it comes, their holders are shown nothing."""
    if showing.internal or showing.seating:
        return
    if not Way(showing.study.project, Subject(Content.STUDY, showing.study)).is_open:
        raise NotAdmitted(
            "Readers from outside the institution need a privacy officer's approval, and this study has none at "
            "present. Its manager can ask for one."
        )
