"""What an import would do with an upload's present settings. The page and the API show the same."""

from dataclasses import dataclass, field, replace

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.people import count_with_notes
from apps.formats import uploads
from apps.formats.choices import NOTE_COLUMNS, without_flags
from apps.formats.core import people, reading
from apps.formats.core.scratch import scratch
from apps.formats.importing import matching
from apps.formats.importing.conflicts import Conflicts
from apps.formats.importing.labels import Destination, How, LabelMapper
from apps.formats.importing.notes import conflict_message
from apps.formats.models import Holds, Upload
from apps.formats.surveys import Survey, survey_of
from apps.projects.access import Access

PREVIEWED = Action("upload.preview", "Previewed an upload")

SHOWN = 5
ROLES = {
    Holds.NOTES.value: NOTE_COLUMNS,
    Holds.PATIENTS.value: people.PATIENT_ROLES,
    Holds.STAFF.value: people.STAFF_ROLES,
}


@dataclass(frozen=True, slots=True)
class FileLabel:
    name: str
    count: int
    destination: Destination


@dataclass
class Preview:
    upload: Upload
    survey: Survey
    report: reading.ReadReport  # Of the first rows.
    error: str | None
    notes: list[Note] = field(default_factory=list)  # With their labels mapped.
    patients: list[PatientRecord] = field(default_factory=list)
    staff: list[StaffRecord] = field(default_factory=list)
    labels: list[FileLabel] = field(default_factory=list)
    target: matching.Target = field(default_factory=lambda: matching.Target(None))
    sampled: int = 0
    known: int = 0  # Of the sampled notes, those that the target already has; of the patients, those with notes.
    better_id: str | None = None  # A column of a patient table that agrees with the notes better than its id does.

    @property
    def span_count(self) -> int:
        return sum(label.count for label in self.labels)

    @property
    def labels_all_agree(self) -> bool:
        return all(label.destination.how == How.SAME_NAME for label in self.labels)

    @property
    def fields(self) -> list[str]:
        """What could be kept as metadata, or as a person's attributes."""
        if self.survey.is_complete:
            return self.survey.fields
        columns = [name.removeprefix("meta.") for name in self.report.meta_columns if name != "meta"]
        return list(dict.fromkeys([*self.survey.fields, *columns]))


def preview_of(access: Access, upload: Upload) -> Preview:
    """The audit trail records this as a reading of the upload."""
    uploads.require_ready(upload)
    uploads.mark_used(upload)
    survey = survey_of(upload, access.user)
    (path, name), choices = upload.source, upload.choices
    if upload.holds == Holds.NOTES:
        first = reading.preview(path, choices.for_notes(name), matching.SAMPLE)
        preview = Preview(upload, survey, first.report, first.error)
        _add_notes(preview, first.notes)
    elif upload.holds == Holds.PATIENTS:
        patients = people.preview_patients(path, choices.for_people(name), matching.SAMPLE)
        preview = Preview(upload, survey, patients.report, patients.error, patients=patients.people[:SHOWN])
        _add_coverage(preview, patients.people)
    else:
        staff = people.preview_staff(path, choices.for_people(name), SHOWN)
        preview = Preview(upload, survey, staff.report, staff.error, staff=staff.people)
    preview.error = without_flags(preview.error) if preview.error else survey.error
    PREVIEWED.record(actor=access.user, project=access.project, target=upload)
    return preview


def _add_coverage(preview: Preview, sample: list[PatientRecord]) -> None:
    project = preview.upload.project
    if not sample or not project.corpora.exists():
        return
    preview.sampled, preview.known = len(sample), count_with_notes(project, [patient.id for patient in sample])
    others = {name: [one.attributes.get(name, "") for one in sample] for name in preview.report.meta_columns[:30]}
    if number := preview.report.chosen.get("record_number"):
        others[number] = [each for one in sample for each in one.record_numbers[:1]]
    counts = {name: count_with_notes(project, values) for name, values in others.items()}
    if counts and max(counts.values()) > max(2 * preview.known, len(sample) // 2):
        preview.better_id = max(counts, key=counts.__getitem__)


def _add_notes(preview: Preview, sample: list[Note]) -> None:
    project, choices = preview.upload.project, preview.upload.choices
    mapper = LabelMapper(project, choices.label_map)
    counts = {**preview.report.labels, **preview.survey.labels}
    preview.labels = [
        FileLabel(name, count, mapper.destination(name)) for name, count in sorted(counts.items(), key=lambda c: -c[1])
    ]
    preview.sampled = len(sample)
    try:
        preview.notes = [replace(note, spans=note.spans and mapper.mapped(note.spans)) for note in sample[:SHOWN]]
        preview.target = matching.find_target(project, choices, sample)
    except ClinSynthError as error:
        preview.error = preview.error or str(error)
    conflicts = Conflicts()
    with scratch(matching.SCRATCH) as database:
        for match in matching.Matcher(preview.target, database).match(sample):
            preview.known += match.stored is not None
            if match.is_conflict:
                conflicts.add(match.note.id)
    if conflicts.count and preview.target.corpus:
        preview.error = preview.error or conflict_message(preview.target.corpus, conflicts)
