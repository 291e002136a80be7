"""The spans of an import, as a layer."""

from collections.abc import Collection, Sequence

from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora.core.notes import Span
from apps.corpora.models import Corpus, Entry, Layer, Note
from apps.corpora.storing import new_entry
from apps.corpora.summaries import LayerSummary, summarise_layer
from apps.formats.importing.conflicts import Conflicts
from apps.jobs.run import Run
from apps.jobs.tidying import delete_in_batches

Annotated = tuple[Note, tuple[Span, ...]]


class LayerImport:
    """Drafts a new layer, or further entries of `layer`. A new one that says nothing new is not kept."""

    def __init__(self, run: Run, corpus: Corpus, layer: Layer | None, name: str) -> None:
        self.layer, self.entry_count, self.span_count = layer, 0, 0
        self._run, self._corpus, self._name, self._is_new = run, corpus, name, layer is None
        self._alike = [] if layer else list(corpus.layers.filter(origin=Layer.Origin.IMPORTED))
        self._conflicts = Conflicts()
        self._has_spans = False
        self._summary = (
            None if layer else LayerSummary()
        )  # For as long as the entries come in the order of their notes.

    def write(self, annotated: Sequence[Annotated]) -> None:
        """Call it inside `Run.write`."""
        if not annotated:
            return
        self._has_spans = True
        self._alike = [layer for layer in self._alike if _says_the_same(layer, annotated)]
        if self.layer is None:
            name = unused_name(self._name, set(self._corpus.layers.values_list("name", flat=True)))
            self.layer = self._corpus.layers.create(
                job=self._run.job, name=name, origin=Layer.Origin.IMPORTED, created_by=self._run.actor
            )
        if not self._is_new:
            stored = _spans(self.layer, annotated)
            for note, spans in annotated:
                if stored.get(note.id, spans) != spans:
                    self._conflicts.add(note.external_id)
            annotated = [(note, spans) for note, spans in annotated if note.id not in stored]
        entries = [new_entry(self._run.job, self.layer, note, spans) for note, spans in annotated]
        for entry in Entry.objects.bulk_create(entries):
            if self._summary and entry.note_id > self._summary.last_note_id:
                self._summary.add(entry)
            else:
                self._summary = None
        self.entry_count += len(annotated)
        self.span_count += sum(len(spans) for _, spans in annotated)

    def settle(self) -> str:
        """Ready the layer for publishing, and say what became of the spans."""
        if self.layer is None or not self._has_spans:
            return ""
        if self._conflicts.count:
            raise ClinSynthError(
                f"Conflict: the layer “{self.layer.name}” has other spans for "
                f"{counted(self._conflicts.count, 'note')}: {self._conflicts}. Import the spans as a new layer."
            )
        if self._alike:
            delete_in_batches(Entry.with_drafts.filter(layer=self.layer), self._run.write)
            with self._run.write():
                self.layer.delete()
            self.layer, self.entry_count, self.span_count = self._alike[0], 0, 0
        if not self.entry_count:
            return f"The layer “{self.layer.name}” already has these spans."
        if self._summary:
            self._summary.apply_to(self.layer)
        else:
            summarise_layer(self.layer, self._run.job)
        where = "went into the new layer" if self._is_new else "joined the layer"
        return f"{counted(self.span_count, 'span')} {where} “{self.layer.name}”."

    def publish(self) -> None:
        if self.layer and self.entry_count:
            self.layer.save(update_fields=["note_count", "label_counts", "fingerprint"])


def unused_name(name: str, taken: Collection[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name[:190]} ({number})"
    return candidate


def _spans(layer: Layer, annotated: Sequence[Annotated]) -> dict[int, tuple[Span, ...]]:
    entries = layer.entries.filter(note__in=[note.id for note, _ in annotated])
    return {entry.note_id: entry.spans for entry in entries}


def _says_the_same(layer: Layer, annotated: Sequence[Annotated]) -> bool:
    return _spans(layer, annotated) == {note.id: spans for note, spans in annotated}
