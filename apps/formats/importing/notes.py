"""The import of notes: streamed into drafts in short batches, and published by the job's last transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from uuid import UUID

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.models import refresh_statistics
from apps.base.templatetags.figures import counted
from apps.corpora import consent
from apps.corpora.core import notes as core
from apps.corpora.models import Corpus, Entry, Note, Patient
from apps.corpora.storing import digest_of, store_notes
from apps.corpora.summaries import summarise_corpus
from apps.formats.choices import Choices, without_flags
from apps.formats.core.reading import ReadReport, read_notes
from apps.formats.core.scratch import scratch
from apps.formats.importing import matching
from apps.formats.importing.batches import batches, rare_collections
from apps.formats.importing.conflicts import Conflicts
from apps.formats.importing.labels import LabelMapper
from apps.formats.importing.layers import LayerImport, unused_name
from apps.formats.importing.progress import bytes_read
from apps.formats.models import Shape, Upload
from apps.formats.services import default_name
from apps.jobs.run import Run

IMPORTED = Action("notes.import", "Imported notes")

LAYER_NAME = "Imported"

_STOCK = 50  # Notes of one text.
_SUMMARY = ["note_count", "patient_count", "notes_without_patient", "meta_fields", "fingerprint"]


def import_notes(run: Run, upload: Upload, choices: Choices) -> None:
    with rare_collections():
        _NoteImport(run, upload, choices).carry_out()


class _NoteImport:
    def __init__(self, run: Run, upload: Upload, choices: Choices) -> None:
        self._run, self._upload, self._choices = run, upload, choices
        self._report = ReadReport()
        self._labels = LabelMapper(run.project, choices.label_map)
        self._corpora = {corpus.id: corpus.name for corpus in matching.imported_corpora(run.project)}
        self._conflicts = Conflicts()
        self._other_patient = Conflicts()
        self._texts_in: Counter[UUID] = Counter()
        self._stock_texts: dict[str, set[UUID]] = {}  # The corpora that hold each, so as to look it up only once.
        self._added = self._known = self._known_by_text = self._refused = 0

    def carry_out(self) -> None:
        run, choices = self._run, self._choices
        path, name = self._upload.source
        notes = self._willing(read_notes(path, choices.for_notes(name), self._report, bytes_read(run)))
        sample = list(islice(notes, matching.SAMPLE))
        if self._refused and not sample:
            raise ClinSynthError("Every note of this file is about a patient who has opted out or been erased.")
        target = matching.find_target(run.project, choices, sample)
        corpus = target.corpus or self._new_corpus()
        spans = LayerImport(run, corpus, target.layer, choices.layer_name or LAYER_NAME)
        with scratch(matching.SCRATCH) as database:
            matcher = matching.Matcher(target, database)
            for batch in batches(chain(sample, notes), lambda note: len(note.text) + 20 * len(note.spans or ())):
                self._store(corpus, spans, matcher.match(batch))
        if self._conflicts.count:
            raise ClinSynthError(conflict_message(corpus, self._conflicts))
        run.progress("Counting")
        refresh_statistics(Patient, Note, Entry)
        about_spans = spans.settle()
        if self._added:
            summarise_corpus(corpus, run.job)
            consent.apply(run.project)  # Someone may have opted out while it ran.
        self._publish(corpus, spans, f"{self._about_notes(corpus)} {about_spans}".strip(), target.remark)

    def _willing(self, notes: Iterable[core.Note]) -> Iterator[core.Note]:
        refusals = consent.Refusals(self._run.project)
        for note in notes:
            if refusals and refusals.has_note(note.id if note.patient is None else note.patient, digest_of(note.text)):
                self._refused += 1
            else:
                yield note

    def _new_corpus(self) -> Corpus:
        run = self._run
        name = self._choices.name or unused_name(default_name(self._upload), self._corpora.values())
        with run.write():
            return run.project.corpora.create(job=run.job, name=name, created_by=run.actor)

    def _store(self, corpus: Corpus, spans: LayerImport, matches: Sequence[matching.Match]) -> None:
        for match in matches:
            if match.is_conflict:
                self._conflicts.add(match.note.id)
            elif match.stored:
                self._known += 1
                self._known_by_text += match.stored.external_id != match.note.id
                if match.note.patient not in (None, match.stored.patient_ref):
                    self._other_patient.add(match.note.id)
        if self._conflicts.count:  # The import is lost; read on only to count the conflicts.
            return
        new = [match for match in matches if match.stored is None]
        self._count_texts_elsewhere(new)
        marked = {
            match.note.id: self._labels.mapped(match.note.spans)
            for match in matches
            if match.note.spans is not None and not match.is_repeat
        }
        rows = {
            match.note.id: Note(id=match.stored.id, external_id=match.stored.external_id)
            for match in matches
            if match.stored
        }
        with self._run.write():
            rows |= {row.external_id: row for row in store_notes(self._run.job, corpus, [one.note for one in new])}
            spans.write([(rows[note_id], own) for note_id, own in marked.items()])
        self._added += len(new)

    def _count_texts_elsewhere(self, new: Sequence[matching.Match]) -> None:
        if not self._corpora:
            return
        digests = [match.digest for match in new if match.digest not in self._stock_texts]
        holders = {}
        for digest, rows in matching.with_the_same_text(digests).items():
            holders[digest] = {row.corpus_id for row in rows if row.job_id != self._run.job.id} & self._corpora.keys()
            if len(rows) > _STOCK:
                self._stock_texts[digest] = holders[digest]
        for match in new:
            self._texts_in.update(holders.get(match.digest) or self._stock_texts.get(match.digest, set()))

    def _about_notes(self, corpus: Corpus) -> str:
        if not self._known:
            return f"Imported {counted(self._added, 'note')} into {corpus.name}."
        if not self._added:
            return f"No notes were added: {corpus.name} already has {counted(self._known, 'note')} of this file."
        return f"Imported {counted(self._added, 'new note')} into {corpus.name}, which had the other {self._known:,}."

    def _notices(self) -> list[str]:
        notices = [*self._labels.notices(), *map(without_flags, self._report.notices)]
        if self._refused:
            notices.append(f"Notes left out, since their patient has opted out or been erased: {self._refused:,}.")
        for corpus_id, count in self._texts_in.most_common(5):
            notices.append(f"New notes with the same text as a note in {self._corpora[corpus_id]}: {count:,}.")
        if self._known_by_text:
            notices.append(f"Notes recognised by their text, which keep their stored ids: {self._known_by_text:,}.")
        if self._other_patient.count:
            notices.append(
                f"Stored notes keep their patient, though the file gives another for {self._other_patient}. "
                "To use the file's patients, import it as a new corpus."
            )
        return notices

    def _publish(self, corpus: Corpus, spans: LayerImport, summary: str, remark: str) -> None:
        run, report, layer = self._run, self._report, spans.layer
        counts = {"notes_added": self._added, "notes_known": self._known, "spans_added": spans.span_count}
        with run.finish(
            summary=summary,
            link=corpus.get_absolute_url() + (f"?layer={layer.id}" if layer else ""),
            notices=[*filter(None, [remark]), *self._notices()],
            corpus=str(corpus.id),
            layer=str(layer.id) if layer else None,
            format=report.format,
            duplicate_texts=report.duplicate_texts,
            notes_opted_out=self._refused,
            notes_without_patient=report.without_patient,
            **counts,
        ):
            if self._added:
                corpus.save(update_fields=_SUMMARY)
            spans.publish()
            self._labels.extend_scheme(run.actor)
            shape = {"format": report.format or "", "delimiter": report.delimiter or ""}
            Shape.objects.get_or_create(
                corpus=corpus, defaults={**shape, "headers": report.columns, "roles": report.chosen}
            )
            IMPORTED.record(
                actor=run.actor,
                project=run.project,
                target=corpus,
                upload=self._upload.id,
                layer=layer.id if layer else None,
                **counts,
            )


def conflict_message(corpus: Corpus, conflicts: Conflicts) -> str:
    return (
        f"Conflict: {corpus.name} has a different text for {counted(conflicts.count, 'note id')}: {conflicts}. "
        "A stored note never changes: give these notes other ids, or import them as a new corpus."
    )
