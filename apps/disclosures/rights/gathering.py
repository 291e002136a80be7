"""Working out a patient's traces, while their notes are still there."""

from collections.abc import Iterator
from typing import Any

from apps.base.core.progress import Progress
from apps.base.models import in_batches
from apps.corpora.core.folding import fold
from apps.corpora.core.kinds import NAME_KINDS
from apps.corpora.identity import originals_of
from apps.corpora.models import Entry, PatientRow, StaffRow
from apps.corpora.schemes import scheme_of
from apps.disclosures.core.traces import Belongings, Traces
from apps.disclosures.rights.persons import Person
from apps.taggers.core.wordlists import is_ordinary


def traces_of(person: Person, progress: Progress) -> Traces:
    project = person.patient.project
    traces = Traces(_belongings(person), lambda word: is_ordinary(word, project.language))
    others = originals_of(project).only("folded", "external_id", "patient_ref", "meta")
    done, total = 0, others.count()
    for notes in in_batches(others):
        progress("Telling their words from other patients'", done, total)
        done += len(notes)
        for note in (note for note in notes if note.id not in person.note_ids):
            traces.strike_out(f"{note.folded} {_folded([note.external_id, note.patient_ref, note.meta])}")
    for rows in in_batches(PatientRow.with_drafts.filter(project=project).exclude(patient__in=person.patients)):
        for row in rows:
            traces.strike_out(_folded([row.names, row.record_numbers, row.attributes, row.study_id]))
    for name in (*StaffRow.objects.filter(project=project).values_list("name", flat=True), *scheme_of(project).kinds):
        traces.strike_out(fold(name))
    return traces


def _belongings(person: Person) -> Belongings:
    found, scheme = Belongings(ids={*person.ids, *person.record_numbers}), scheme_of(person.patient.project)
    texts = {}
    for note in person.originals.defer("folded"):
        texts[note.id] = note.text
        found.details.update([note.external_id, *_values(note.meta)])
    found.texts.extend(texts.values())
    # A passage may have been quoted from a release.
    found.texts.extend(person.notes.exclude(source=None).values_list("text", flat=True))
    for entry in Entry.with_drafts.filter(note__in=person.originals):
        for span in entry.spans:
            is_name = scheme.kind_of(span.label) in NAME_KINDS
            (found.names if is_name else found.details).add(texts[entry.note_id][span.start : span.end])
    for row in PatientRow.with_drafts.filter(patient__in=person.patients):
        found.names.update(row.names)
        found.details.update(_values([row.attributes, row.study_id, row.birth_date]))
    return found


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _values(one)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _folded(value: Any) -> str:
    return fold(" ".join(_values(value)))
