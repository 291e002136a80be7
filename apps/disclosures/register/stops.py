"""Why downloads or a study have stopped, beyond what an approval's standing says, and the guards that hold to it."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.urls import reverse

from apps.base.core.errors import Remedy
from apps.corpora.consent import withheld
from apps.corpora.models import Note
from apps.disclosures.models import Copy, Disclosure, Incident, Link
from apps.disclosures.register import comparisons, reach
from apps.disclosures.register.entering import CopyExport
from apps.exports.services import Content, Export, ExportRefused
from apps.oversight.approvals import standings
from apps.readers.admission import NotAdmitted, Showing
from apps.releases.models import Release

ONLY_AS_A_COPY = (
    "In a project with a privacy officer, a release leaves only as its recipient's own registered copy. Make the copy "
    "in the register, and download it there. By the API: POST to register/ID/copies/, then GET copies/ID/download/."
)


@dataclass(frozen=True, slots=True)
class Stop:
    caption: str
    sentence: str
    remedy: Remedy | None = None

    def refusal(self) -> ExportRefused:
        refusal = ExportRefused(self.sentence)
        refusal.remedies = (self.remedy,) if self.remedy else ()
        return refusal


_OPTED_OUT = Stop("Patient opted out", "A patient in this release has opted out. Its next version leaves them out.")
_SUSPENDED: dict[str, str] = {
    Content.RELEASE: "Downloads are suspended while an incident is looked into.",
    Content.STUDY: "Its external readers are shown nothing while an incident is looked into.",
}
_CONFIRMED: dict[str, str] = {
    Content.RELEASE: "An incident has confirmed a real identifier in one of its notes. Fix it in a new version.",
    Content.STUDY: "An incident has confirmed a real identifier in one of its notes. To go on needs an exception.",
}


def stops_of(disclosures: Iterable[Disclosure]) -> dict[UUID, Stop]:
    """For a list of one project's, at a fixed number of queries. Those that are not stopped are left out."""
    rows = list(disclosures)
    now = standings(one.approval for one in rows)
    found = _of_subjects(rows)
    corpora = [one.approval.subject_id for one in rows if one.approval.content == Content.RELEASE]
    held_back = set(withheld(Note.with_drafts.filter(corpus__in=corpora)).values_list("corpus", flat=True).distinct())
    for one in rows:
        if one.approval.content == Content.RELEASE and one.approval.subject_id in held_back:
            found.setdefault(one.id, _OPTED_OUT)  # Only for the pages: the patients' own guard holds to it.
        if not (standing := now[one.approval_id]).valid:
            remedy = Remedy("Open the approval", one.approval.get_absolute_url())
            found[one.id] = Stop(standing.caption, standing.sentence, remedy)
    return found


def stop_of(disclosure: Disclosure) -> Stop | None:
    return stops_of([disclosure]).get(disclosure.id) or of_comparing(disclosure)


def _of_subjects(disclosures: list[Disclosure]) -> dict[UUID, Stop]:
    rows = [one for one in disclosures if one.approval.content in reach.CONTENTS]
    if not rows:
        return {}
    corrections = Release.objects.filter(corrects__corpus__in=[one.approval.subject_id for one in rows])
    corrected = dict(corrections.values_list("corrects__corpus", "id"))
    incidents, found = reach.unresolved(rows[0].project_id), {}
    for one in rows:
        if newer := corrected.get(one.approval.subject_id):
            remedy = Remedy("Open the new version", reverse("releases:release", args=[one.project_id, newer]))
            sentence = "This release has been corrected, which stops its downloads. Ask for the new version."
            found[one.id] = Stop("Corrected since", sentence, remedy)
        elif stop := _of_incidents(one, incidents.get(one.approval.subject_id, [])):
            found[one.id] = stop
    return found


def _of_incidents(disclosure: Disclosure, incidents: list[Incident]) -> Stop | None:
    content = disclosure.approval.content
    for incident in incidents:
        if incident.closed_at and reach.key_of(incident) not in comparisons.exceptions_of(disclosure):
            return Stop("Leak confirmed", _CONFIRMED[content], _open(incident))
    return _suspension(content, incidents)


def _suspension(content: str, incidents: list[Incident]) -> Stop | None:
    suspending = (one for one in incidents if one.closed_at is None and one.suspends)
    return next((Stop("Suspended", _SUSPENDED[content], _open(one)) for one in suspending), None)


def _open(incident: Incident) -> Remedy:
    return Remedy("Open the incident", incident.get_absolute_url())


def of_comparing(disclosure: Disclosure) -> Stop | None:
    for conflict in comparisons.unexcepted(disclosure):
        sentence = f"{conflict.objection.sentence} No exception covers that. An officer can make one by renewing this."
        return Stop("Needs an exception", sentence, Remedy("Open the entry", disclosure.get_absolute_url()))
    return None


def check_release(disclosure: Disclosure) -> None:
    if stop := _of_subjects([disclosure]).get(disclosure.id) or of_comparing(disclosure):
        raise stop.refusal()


def check_export(export: Export) -> None:
    if isinstance(export, CopyExport) and export.copy:
        _check_copy(export.copy, export.link)
    if export.content != Content.RELEASE:
        return
    project = export.access.project
    if not project.is_governed():  # It has no register, but a manager can open an incident.
        if stop := _suspension(export.content, reach.unresolved(project.id).get(export.subject.pk, [])):
            raise stop.refusal()
        return
    disclosure = Disclosure.objects.filter(project=project, approval=export.approval).first()
    if disclosure:
        check_release(disclosure)
    if not isinstance(export, CopyExport):
        url = (disclosure and disclosure.get_absolute_url()) or reverse("disclosures:register", args=[project.id])
        raise Stop("", ONLY_AS_A_COPY, Remedy("Get the recipient's copy", url)).refusal()


def check_showing(showing: Showing) -> None:
    """Internal readers go on, since nothing leaves by them. One approval that is not stopped is enough."""
    study = showing.study
    if showing.internal or showing.seating or not (incidents := reach.unresolved(study.project_id).get(study.id)):
        return
    entries = Disclosure.objects.filter(approval__content=Content.STUDY, approval__subject_id=study.id)
    rows = list(entries.select_related("approval"))
    if _suspension(Content.STUDY, incidents) or (rows and len(stops_of(rows)) == len(rows)):
        raise NotAdmitted("This study is on hold for readers from outside the institution. What you had saved is kept.")


def _check_copy(copy: Copy, link: Link | None) -> None:
    """From the database, since it is asked again just before the file leaves."""
    copy = Copy.objects.get(id=copy.id)
    again = Remedy("Open the entry", copy.disclosure.get_absolute_url())
    if copy.withdrawn_at:
        raise Stop("", f"This copy has been withdrawn. {copy.withdrawn_because}", again).refusal()
    if not copy.sha256:
        raise Stop("", "This copy is still being made.", again).refusal()
    if not copy.is_available:
        raise Stop("", "The time for downloading this copy has ended. Make another.", again).refusal()
    if link and not Link.objects.get(id=link.id).is_open:
        raise ExportRefused("This link has expired or was revoked.")
