"""Writing notes and spans in bulk. Call these inside `Run.write`, a few hundred notes at a time."""

import hmac
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from apps.base.core.site_keys import site_key
from apps.corpora import consent
from apps.corpora.core import notes as core
from apps.corpora.core.folding import fold
from apps.corpora.models import Corpus, Entry, Layer, Note, Patient
from apps.jobs.models import Job
from apps.jobs.tidying import delete_in_batches
from apps.projects.models import Project


def digest_of(text: str) -> str:
    return hmac.digest(site_key(settings.HOME, "digest"), text.encode(errors="surrogatepass"), "sha256").hex()


def store_notes(
    job: Job | None, corpus: Corpus, notes: Sequence[core.Note], *, sources: Sequence[Note] | None = None
) -> list[Note]:
    """Store notes, without their spans. Notes made from `sources` keep a link to them, and belong to their patients."""
    patients = [source.patient_id for source in sources] if sources else _patient_ids(corpus.project_id, notes)
    # Asked afresh: a patient may have opted out since the sources were read.
    stopped = consent.withheld(Note.with_drafts.filter(id__in=[source.id for source in sources or ()]))
    withheld_at = dict(stopped.values_list("id", "withheld_at"))
    rows = Note.objects.bulk_create(
        Note(
            job_id=job.id if job else None,
            corpus_id=corpus.id,
            external_id=note.id,
            patient_id=patients[index],
            patient_ref=note.patient,
            source_id=sources[index].id if sources else None,
            text=note.text,
            folded=fold(note.text),
            digest=digest_of(note.text),
            meta=dict(note.meta),
            withheld_at=withheld_at.get(sources[index].id) if sources else None,
        )
        for index, note in enumerate(notes)
    )
    if job is None and not sources:  # They are visible at once. An import applies the lists when it ends.
        consent.apply(corpus.project)
    return rows


def _patient_ids(project_id: Any, notes: Sequence[core.Note]) -> list[int]:
    named = {note.patient for note in notes if note.patient is not None}
    Patient.objects.bulk_create(
        (Patient(project_id=project_id, external_id=name) for name in sorted(named)), ignore_conflicts=True
    )
    ids = dict(Patient.objects.filter(project_id=project_id, external_id__in=named).values_list("external_id", "id"))
    unnamed = iter(Patient.objects.bulk_create(Patient(project_id=project_id) for n in notes if n.patient is None))
    return [next(unnamed).id if note.patient is None else ids[note.patient] for note in notes]


def new_entry(
    job: Job | None, layer: Layer, note: Note, spans: Iterable[core.Span | Mapping[str, Any]], **fields: Any
) -> Entry:
    """An unsaved entry, for `Entry.objects.bulk_create`. A span given as a mapping keeps its further keys."""
    data = [span.as_dict() if isinstance(span, core.Span) else dict(span) for span in spans]
    data.sort(key=lambda span: (span["start"], span["end"], span["label"]))
    labels = "".join(f"\n{label}\n" for label in sorted({span["label"] for span in data}))
    return Entry(job_id=job.id if job else None, layer_id=layer.id, note_id=note.id, data=data, labels=labels, **fields)


def forget_patients_without_notes(project: Project) -> None:
    """After notes have gone: remove the patients that nothing refers to any more."""
    unused: QuerySet[Patient] = project.patients.filter(
        **{f"{relation.name}__isnull": True for relation in Patient._meta.related_objects}
    )
    delete_in_batches(unused)
