"""The notes that a run learns from, grouped by the real patient and without those who have opted out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Count, F, OuterRef, Subquery
from django.db.models.functions import Length

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress
from apps.base.models import in_batches
from apps.base.remembering import once_a_page
from apps.budget.balances import Payers
from apps.corpora.consent import withheld
from apps.corpora.core import notes as core
from apps.corpora.models import Corpus, Note
from apps.projects.models import Project
from apps.releases.making.patients import opted_out
from apps.synthesis.core.cohort import Census, LabelError
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.preflight import survey
from apps.synthesis.models import Generator
from apps.taggers.core.settings import SettingError


@dataclass(frozen=True, slots=True)
class Selection:
    payers: Payers
    census: Census
    last_note: int
    opted_out: int


def select(source: Corpus, plan: Plan, held_out: frozenset[int] = frozenset()) -> Selection:
    """Counts the notes and checks their labels, without fetching any text."""
    if source.is_synthetic:
        raise ClinSynthError("A generator learns from an imported corpus or a release, not from synthetic notes.")
    notes = source.notes.all()
    unwilling = opted_out(source.project, notes)
    fields = ["id", "patient_id", "patient_name", "digest", "length", *(["meta"] if plan.label_field else [])]
    described = notes.annotate(patient_name=F("patient__external_id"), length=Length("text")).values(*fields)
    rows = [row for row in described if row["patient_id"] not in unwilling and row["length"]]
    if unwilling and not rows:
        raise ClinSynthError("Every patient of this corpus has opted out, so there is nothing to learn from.")
    rows = [row for row in rows if row["patient_id"] not in held_out]
    if held_out and not rows:
        raise ClinSynthError("Every patient of this corpus is held out, so there is nothing to learn from.")
    # A digest stands in for its text, so that copies are still seen to be copies.
    stand_ins = (
        core.Note("", row["digest"], _unit(row["patient_id"], row["patient_name"]), meta=row.get("meta", {}))
        for row in rows
    )
    try:
        census = replace(survey(plan, stand_ins), characters=sum(row["length"] for row in rows))
    except LabelError as error:
        cause = f"a note's {error.field} is “{error.value[:60]}”, which is not among the public values"
        raise SettingError(cause, "label_values") from None
    payers = Payers({row["patient_id"] for row in rows}, unidentified=bool(census.notes_without_patient))
    return Selection(payers, census, max(row["id"] for row in rows), len(unwilling))


def opted_out_since(generator: Generator) -> frozenset[int]:
    """The primary keys of those of its patients who have opted out, or been erased."""
    patients = generator.charge.charged.values("patient")
    own = Note.with_drafts.filter(corpus=generator.source_id, id__lte=generator.last_note, patient__in=patients)
    return frozenset(withheld(own).values_list("patient", flat=True))


@once_a_page
def opted_out_counts(project: Project) -> dict[UUID, int]:
    """How many `opted_out_since` has for each generator that has any."""
    own = Note.with_drafts.filter(
        corpus=OuterRef("source"), id__lte=OuterRef("last_note"), patient__charged__charge=OuterRef("charge")
    )
    count = withheld(own).values("corpus").annotate(patients=Count("patient", distinct=True)).values("patients")
    return {one: patients for one, patients in project.generators.values_list("id", Subquery(count)) if patients}


def read(generator: Generator, progress: Progress) -> Iterator[core.Note]:
    """A release's own patient ids are not used: the unit of privacy is the patient who is charged."""
    notes = generator.training_notes().defer("folded").select_related("patient")
    done = 0
    for batch in in_batches(notes):
        progress("Reading the notes", done, generator.note_count)
        done += len(batch)
        for note in batch:
            patient = _unit(note.patient_id, note.patient.external_id)
            yield core.Note(note.external_id, note.text, patient, meta=note.meta)


def _unit(patient_id: int, name: str | None) -> str | None:
    return None if name is None else str(patient_id)
