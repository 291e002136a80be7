"""Tagging a corpus into a layer, a part at a time, on any worker."""

from apps.corpora.models import Entry, Layer
from apps.corpora.reading import between
from apps.corpora.storing import new_entry
from apps.jobs.claims import Claim, basis_of
from apps.jobs.run import Run
from apps.taggers.core import engines
from apps.taggers.models import Tagger
from apps.taggers.tagging import NoteTagger, chosen_tagger, load_tagger, tagging_basis, uses_torch


class TaggingParts:
    def __init__(self, run: Run, layer: Layer, tagger: Tagger | None, engine: engines.Tagger) -> None:
        self._run, self._layer = run, layer
        self._tag = NoteTagger(run.project, engine, run.arguments["max_leak_rate"])
        self.basis, self.takes_machine = basis_of(tagging_basis(run.project, tagger, engine)), uses_torch(engine)

    @classmethod
    def joining(cls, run: Run) -> "TaggingParts":
        tagger = chosen_tagger(run.arguments)
        return cls(run, Layer.with_drafts.get(job=run.job), tagger, load_tagger(run.project, tagger))

    def __call__(self, claim: Claim) -> None:
        notes = self._layer.corpus.notes.filter(between(*claim.range))
        self._tag.spread(notes, claim.part.left, claim.crew)
        entries = [
            new_entry(self._run.job, self._layer, row, note.spans or ())
            for patients in self._tag(notes, claim.progress)
            for one in patients
            for row, note in zip(one.rows, one.notes, strict=True)
        ]
        with claim.finish():
            Entry.objects.bulk_create(entries)

    def close(self) -> None:
        self._tag.close()
