"""What each measurement rests on, and whether that is still so. The queries do not grow with the measurements."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from uuid import UUID

from apps.comparison.core.groups import METHOD_VERSION
from apps.comparison.models import Candidate, Comparison, Measurement
from apps.corpora.models import Corpus, Layer
from apps.projects.models import Project
from apps.taggers.known import known_people
from apps.taggers.models import RuleSet, Tagger

GRID = "crossed"
USE_A_TAGGER = frozenset({"entities", "tagger"})

Input = Corpus | Layer | Tagger | RuleSet


class Present:
    """A project's corpora, gold and taggers as they are when each is first asked for."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def corpora(self) -> dict[UUID, Corpus]:
        return self.project.corpora.in_bulk()

    @cached_property
    def layers(self) -> list[Layer]:
        """From the least trusted up: imported spans and then settled gold, each with the newest last."""
        origins = [Layer.Origin.GOLD, Layer.Origin.IMPORTED]
        layers = Layer.objects.filter(corpus__project=self.project, origin__in=origins, note_count__gt=0)
        return sorted(layers, key=lambda layer: (layer.origin == Layer.Origin.GOLD, layer.created_at))

    @cached_property
    def gold(self) -> dict[UUID, Layer]:
        """By corpus: its newest settled gold, or else its newest imported spans."""
        return {layer.corpus_id: layer for layer in self.layers}

    @cached_property
    def known(self) -> Any:
        return known_people(self.project)["known"]["patients"]

    @cached_property
    def _sources(self) -> dict[UUID, UUID]:
        return dict(self.project.releases.values_list("corpus", "source"))

    @cached_property
    def _taggers(self) -> dict[UUID | None, Tagger | RuleSet | None]:
        rules = RuleSet.objects.filter(project=self.project).first()
        return {None: rules, **{tagger.id: tagger for tagger in self.project.taggers.defer("curve")}}

    def originals_of(self, corpus_id: UUID) -> UUID:
        """A release's source, or else the corpus itself."""
        return self._sources.get(corpus_id, corpus_id)

    def originals_behind(self, candidate: Candidate) -> UUID:
        """The corpus that its notes were made from. Of notes from elsewhere, that is taken to be the real notes."""
        if candidate.generator:
            return self.originals_of(candidate.generator.source_id)
        return self._sources.get(candidate.corpus_id, candidate.comparison.real_id)

    def inputs(self, comparison: Comparison, candidates: Sequence[Candidate], group: str) -> list[Input]:
        ids = [comparison.real_id, comparison.holdout_id]
        ids += [own for one in candidates for own in (one.corpus_id, self.originals_behind(one))]
        corpora = [self.corpora[one] for one in dict.fromkeys(ids) if one in self.corpora]
        gold = [self.gold.get(corpus.id) for corpus in corpora if group == "tagger"]
        gold += [layer for layer in self.layers if group == "identifiers" and layer.corpus_id in ids]
        tagger = self._taggers.get(comparison.tagger_id) if group in USE_A_TAGGER else None
        return [row for row in (*corpora, *gold, tagger) if row]

    def settings(self, comparison: Comparison, group: str) -> dict[str, Any]:
        known = {"patient_table": self.known} if group == "identifiers" else {}
        return {**comparison.chosen, "held_out_share": comparison.held_out_share, **known}

    def staleness(self, measurement: Measurement, comparison: Comparison, candidates: Sequence[Candidate]) -> list[str]:
        """`candidates` are those that it would be made from now. Empty while it still holds."""
        made, group = measurement.provenance, measurement.group
        reasons = ["The method has changed since."] if made.version != METHOD_VERSION else []
        before = {one["id"]: one["fingerprint"] for one in made.inputs}
        for row in self.inputs(comparison, candidates, group):
            fingerprint, name = before.pop(str(row.pk), None), f"The {row._meta.verbose_name} “{row.name}”"
            if fingerprint != row.fingerprint:
                reasons.append(f"{name} has changed since." if fingerprint else f"{name} has been added since.")
        if before:
            reasons.append("Something that it was made from has been deleted or replaced.")
        if made.settings.get("patient_table") != self.settings(comparison, group).get("patient_table"):
            reasons.append("The patient table has changed since.")
        return reasons
