"""What a request is about."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import models
from django.urls import reverse
from django.utils.http import urlencode

from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.corpora.consent import withheld
from apps.corpora.models import Corpus, Layer, Note
from apps.corpora.storing import digest_of
from apps.corpora.summaries import summarise_corpus, summarise_layer
from apps.exports.services import Content, content_of
from apps.oversight.approvals.versions import KINDS, Versions, hash_of
from apps.projects.models import Project
from apps.releases.models import Fix, Release
from apps.synthesis.models import Output
from apps.taggers.models import RuleSet

_WHOLE = {
    Content.RELEASE: "Release",
    Content.SYNTHETIC: "Synthetic notes",
    Content.ORIGINALS: "Original notes",
    Content.ANSWER_KEY: "Answer key",
    Content.CROSSWALK: "Crosswalk",
    Content.KEY: "Release key",
    Content.MODEL: "Model",
    Content.STUDY: "Study for external readers",
}
_TABLES = {
    Content.ORIGINALS: "Tables that quote originals",
    Content.ANSWER_KEY: "Tables that show the leaks",
    Content.CROSSWALK: "Tables that name patients",
}


@dataclass(frozen=True)
class Subject:
    """`layer` holds the spans, such as gold, that go with a corpus."""

    content: Content
    row: Any
    layer: Layer | None = None
    known_erased: int | None = None
    shared: Versions | None = field(default=None, compare=False)

    @cached_property
    def erased(self) -> int:
        """How many of its notes have been erased. That changes the data, but leaves its fingerprints as they were."""
        if self.known_erased is not None:
            return self.known_erased
        return _erased_in([self.row.id]).get(self.row.id, 0) if self.corpus else 0

    @property
    def type(self) -> str:
        return str(self.row._meta.label)

    @property
    def corpus(self) -> Corpus | None:
        return self.row if isinstance(self.row, Corpus) else None

    @property
    def is_patient_table(self) -> bool:
        """It links names to ids and shifts, so it counts as the project's crosswalk."""
        return isinstance(self.row, Project) and self.content == Content.CROSSWALK

    @property
    def measured_corpus(self) -> Corpus | None:
        """The corpus whose dossier speaks for this. A release's says nothing of its answer key."""
        corpus = self.corpus
        is_made = corpus and corpus.origin != Corpus.Origin.IMPORTED and self.content == content_of(corpus)
        return corpus if is_made else None

    @cached_property
    def release(self) -> Release | None:
        return Release.objects.filter(corpus=self.corpus).first() if self.corpus else None

    @property
    def name(self) -> str:
        what = _WHOLE[self.content] if self.corpus else _TABLES.get(self.content) or _WHOLE[self.content]
        if self.is_patient_table:
            what = "Patient table"
        elif self.corpus and self.corpus.is_synthetic and self.content == Content.ORIGINALS:
            what = "Synthetic notes with no guarantee"
        spans = f", with the spans of “{self.layer.name}”" if self.layer else ""
        return f"{what}: {KINDS[self.type].title(self.row)}{spans}"

    @property
    def url(self) -> str:
        if isinstance(self.row, Project):
            return reverse("formats:patients" if self.is_patient_table else "releases:key", args=[self.row.id])
        if isinstance(self.row, RuleSet):
            return reverse("taggers:site-rules", args=[self.row.project_id])
        return str((self.release or self.row).get_absolute_url())

    def ask_url(self, project: Project) -> str:
        query = {"content": str(self.content), "subject": str(self.row.id)}
        query |= {"layer": str(self.layer.id)} if self.layer else {}
        return f"{reverse('oversight:ask', args=[project.id])}?{urlencode(query)}"

    @cached_property
    def version(self) -> str:
        """For a corpus alone, its own fingerprint, so that one hash names it everywhere."""
        versions = self.shared or Versions([self.row])
        if self.is_patient_table:
            return versions.of_patient_tables[self.row.id]
        own = versions.by_id[self.row.id]
        own = hash_of("after erasures 1", own, self.erased) if self.erased else own
        return hash_of("with a layer 1", own, self.layer.id, self.layer.fingerprint) if self.layer else own

    def is_intact(self) -> bool:
        """Whether the stored notes and spans are still those that the fingerprints were taken of. It reads them all."""
        if (corpus := copy(self.corpus)) is None:
            return True
        notes = (note for batch in in_batches(corpus.notes.only("text", "digest", "corpus")) for note in batch)
        if any(digest_of(note.text) != note.digest for note in notes):
            return False
        if self.erased:  # What else the fingerprints were taken of is gone.
            return True
        summarise_corpus(corpus, None)
        if self.layer:
            summarise_layer(layer := copy(self.layer), None)
            if layer.fingerprint != self.layer.fingerprint:
                return False
        return bool(corpus.fingerprint == self.row.fingerprint)

    def makers(self) -> set[UUID]:
        """Everyone who had a hand in it: for a release, in any version that it corrects, too."""
        found = {getattr(row, name, None) for row in (self.row, self.layer) for name in _AUTHORS}
        if release := self.release:
            versions = release.in_series().filter(delivery=release.delivery, version__lte=release.version)
            found |= set(versions.values_list("created_by", flat=True))
            fixes = Fix.objects.filter(release__in=versions.exclude(id=release.id))
            found |= set(fixes.values_list("created_by", flat=True))
        if self.corpus:
            found |= set(Output.objects.filter(corpus=self.corpus).values_list("generator__created_by", flat=True))
        return {one for one in found if one}


def _erased_in(corpora: Iterable[UUID]) -> dict[UUID, int]:
    notes = withheld(Note.with_drafts.filter(corpus__in=corpora)).exclude(erased_at=None)
    return dict(notes.order_by().values_list("corpus").annotate(models.Count("id")))


_AUTHORS = ("created_by_id", "changed_by_id")


def find_subject(project: Project, content: str, subject_id: UUID, layer_id: UUID | None = None) -> Subject:
    """`subject_id` may be a release's own id in place of its corpus's."""
    subject_id = project.releases.filter(id=subject_id).values_list("corpus", flat=True).first() or subject_id
    for kind in KINDS.values():
        if row := kind.rows(project.id).filter(id=subject_id).first():
            if content not in (contents := list(kind.contents(row))):
                raise ClinSynthError(f"That cannot leave as “{content}”. It can as: {', '.join(contents)}.")
            layer = Layer.objects.filter(corpus=subject_id, id=layer_id).first() if layer_id else None
            if layer_id and (layer is None or content not in (Content.ORIGINALS, Content.SYNTHETIC)):
                raise ClinSynthError("Spans leave only with the original or synthetic notes that they belong to.")
            return Subject(Content(content), row, layer)
    raise ClinSynthError("This project has nothing with that id that can be asked for. It may have been deleted.")


def subjects_of(requests: Iterable[Any]) -> Mapping[UUID, Subject]:
    """By the request's id, with a query for each kind. A subject that has been deleted is left out."""
    requests = list(requests)
    layers = Layer.objects.in_bulk([one.layer_id for one in requests if one.layer_id])
    erased = _erased_in([one.corpus_id for one in requests if one.corpus_id])
    found: dict[UUID, Subject] = {}
    for label in {one.subject_type for one in requests}:
        own = [one for one in requests if one.subject_type == label]
        rows = KINDS[label].model.objects.in_bulk([one.subject_id for one in own])
        versions = Versions(rows.values())
        found |= {
            one.id: Subject(Content(one.content), row, layers.get(one.layer_id), erased.get(row.id, 0), versions)
            for one in own
            if (row := rows.get(one.subject_id))
        }
    return found
