"""The import of a patient table or a staff roster: all of it or nothing, and a second import updates the first."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace

from django.contrib.humanize.templatetags.humanize import ordinal
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.urls import reverse

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora import consent, people
from apps.corpora.core.folding import fold
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.models import Patient, PatientRow, StaffRow, Tombstone
from apps.corpora.storing import digest_of, forget_patients_without_notes
from apps.formats.choices import Choices, without_flags
from apps.formats.core.people import read_patients, read_staff
from apps.formats.core.reading import ReadReport
from apps.formats.importing.batches import batches
from apps.formats.importing.progress import bytes_read
from apps.formats.models import Holds, Upload
from apps.jobs.models import UNFINISHED
from apps.jobs.run import Run
from apps.jobs.tidying import delete_in_batches
from apps.projects.models import Project

PATIENTS_IMPORTED = Action("patients.import", "Imported a patient table")
STAFF_IMPORTED = Action("staff.import", "Imported a staff roster")
TABLE_REMOVED = Action("people.remove", "Removed the patient table or the staff roster")


def import_patients(run: Run, upload: Upload, choices: Choices) -> None:
    path, name = upload.source
    report = ReadReport()
    counts: Counter[str] = Counter()
    refusals = consent.Refusals(run.project)
    for batch in batches(read_patients(path, choices.for_people(name), report, bytes_read(run))):
        with run.write():
            _store_patients(run, _unerased(run.project, refusals, batch, counts), counts)
    _require_distinct_study_ids(run, lambda: read_patients(path, choices.for_people(name)))
    consent.apply(run.project)  # The table may be the first to say whose record number is on the opt-out list.
    notices = list(map(without_flags, report.notices))
    if counts["erased"]:
        notices.append(f"Rows left out, since their patient has been erased: {counts['erased']:,}.")
    if counts["moved"]:
        notices.append(
            f"Patients whose study id or date shift changed: {counts['moved']:,}. "
            "Releases made from now on will not agree with earlier ones for them."
        )
    result = {state: counts[state] for state in ("added", "updated", "unchanged")}
    summary = (
        f"Read {counted(report.count, 'patient')}: " + "{added:,} new, {updated:,} updated, {unchanged:,} unchanged."
    )
    link = reverse("formats:patients", args=[run.project.id])
    with run.finish(summary=summary.format(**result), link=link, notices=notices, **result):
        PATIENTS_IMPORTED.record(actor=run.actor, project=run.project, target=upload, **result)


def import_staff(run: Run, upload: Upload, choices: Choices) -> None:
    path, name = upload.source
    report, known = ReadReport(), 0
    for batch in batches(read_staff(path, choices.for_people(name), report, bytes_read(run))):
        rows = [_staff_row(run, record) for record in batch]
        stored = StaffRow.objects.filter(person__in=[row.person for row in rows]).order_by("id")
        earlier = dict(stored.values_list("person", "attributes"))
        for row in rows:
            known += row.person in earlier
            row.attributes = {**earlier.get(row.person, {}), **row.attributes}
        with run.write():
            StaffRow.objects.bulk_create(rows)
    result = {"added": report.count - known, "updated": known}
    summary = f"Read {counted(report.count, 'name')}: {result['added']:,} new, {known:,} of people already listed."
    link = reverse("formats:staff", args=[run.project.id])
    with run.finish(summary=summary, link=link, notices=list(map(without_flags, report.notices)), **result):
        STAFF_IMPORTED.record(actor=run.actor, project=run.project, target=upload, **result)


def remove_older_rows(project: Project) -> None:
    delete_in_batches(PatientRow.objects.filter(people.newer_patient_row(), project=project))
    delete_in_batches(StaffRow.objects.filter(people.newer_staff_row(), project=project))


def remove_table(*, actor: User, project: Project, holds: str) -> None:
    with transaction.atomic():
        if project.jobs.filter(state__in=UNFINISHED).exists():
            raise ClinSynthError("Wait until this project's jobs have ended: one of them may be using the table.")
        model = PatientRow if holds == Holds.PATIENTS else StaffRow
        count, _ = model.with_drafts.filter(project=project).delete()
        TABLE_REMOVED.record(actor=actor, project=project, table=str(holds), rows=count)
    forget_patients_without_notes(project)


def _unerased(
    project: Project, refusals: consent.Refusals, records: Sequence[PatientRecord], counts: Counter[str]
) -> list[PatientRecord]:
    """An erased patient may come back under a new id, with an old record number. Then that id is left out too."""
    erased = {one.id for one in records if any(map(refusals.is_erased, (one.id, *one.record_numbers)))}
    tombstones = (Tombstone(project=project, digest=consent.name_digest(project, one, exact=True)) for one in erased)
    Tombstone.objects.bulk_create(tombstones, ignore_conflicts=True)
    counts["erased"] += len(erased)
    return [one for one in records if one.id not in erased]


def _store_patients(run: Run, records: Sequence[PatientRecord], counts: Counter[str]) -> None:
    project, names = run.project, [record.id for record in records]
    Patient.objects.bulk_create((Patient(project=project, external_id=name) for name in names), ignore_conflicts=True)
    ids = dict(project.patients.filter(external_id__in=names).values_list("external_id", "id"))
    stored = people.patient_records(ids.values())
    rows = []
    for record in records:
        old = stored.get(ids[record.id])
        new = _updated(old, record) if old else record
        counts["added" if old is None else "unchanged" if new == old else "updated"] += 1
        if old and (old.study_id not in (None, new.study_id) or old.shift_days not in (None, new.shift_days)):
            counts["moved"] += 1
        if new != old:
            values = {field: value for field, value in asdict(new).items() if field != "id"}
            rows.append(PatientRow(job=run.job, project=project, patient_id=ids[record.id], **values))
    PatientRow.objects.bulk_create(rows)


def _updated(old: PatientRecord, new: PatientRecord) -> PatientRecord:
    """What the file gives replaces what is stored. What it leaves out stays, as study ids often come by themselves."""
    given = {field: value for field, value in asdict(new).items() if value not in (None, ())}
    return replace(old, **{**given, "attributes": {**old.attributes, **new.attributes}})


def _require_distinct_study_ids(run: Run, read_again: Callable[[], Iterable[PatientRecord]]) -> None:
    """The reader has checked the file by itself. Two patients under one study id would be released as one."""
    drafts = PatientRow.with_drafts.filter(job=run.job)
    replaced = Exists(PatientRow.seen_by(run.job).filter(patient=OuterRef("patient"), id__gt=OuterRef("id")))
    namesakes = PatientRow.objects.filter(study_id=OuterRef("study_id"), patient__project=run.project).exclude(replaced)
    if clash := drafts.exclude(study_id=None).filter(Exists(namesakes)).select_related("patient").first():
        # By place, since a patient's id is often their record number, and the job's record keeps this sentence.
        place = next(at for at, one in enumerate(read_again(), 1) if one.id == clash.patient.external_id)
        raise ClinSynthError(f"Conflict: the file gives its {ordinal(place)} patient a study id that another one has.")


def _staff_row(run: Run, record: StaffRecord) -> StaffRow:
    who = f"id {record.id}" if record.id else f"name {fold(record.name)}"
    return StaffRow(
        job=run.job,
        project=run.project,
        person=digest_of(f"{run.project.id} {who}"),
        external_id=record.id,
        name=record.name,
        attributes=dict(record.attributes),
    )
