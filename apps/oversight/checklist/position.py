"""Where a project stands. Each fact is read once, and only if a step asks for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from apps.annotation.access import versions_for
from apps.annotation.models import GoldVersion
from apps.corpora.access import originals_for, reference_layers_for
from apps.corpora.models import Corpus, Layer
from apps.jobs.models import UNFINISHED, Job
from apps.oversight.approvals import Standing, requests_by_corpus
from apps.oversight.core.audit_design import Goal
from apps.oversight.core.audit_standing import Bounds, State
from apps.oversight.models import AuditSample, Request
from apps.oversight.samples import bounds_of, goals
from apps.oversight.samples.scoring import samples_of
from apps.projects.access import Access
from apps.projects.models import Project, Role
from apps.projects.steps import Step
from apps.releases.access import releases_for
from apps.releases.models import Release
from apps.taggers.models import Evaluation, Tagger, TrainingSet

_LIVE_FIRST = (Standing.VALID, Standing.RETURNED, Standing.WAITING)


@dataclass(frozen=True)
class Position:
    access: Access

    @property
    def project(self) -> Project:
        return self.access.project

    def url(self, name: str, *arguments: Any, **query: Any) -> str:
        return reverse(name, args=[self.project.id, *arguments]) + (f"?{urlencode(query)}" if query else "")

    @cached_property
    def corpus(self) -> Corpus | None:
        """The notes to release: the newest import, unless it is annotated and an earlier one has notes that are not."""
        whole = {layer.corpus_id for layer in self.imported if layer.note_count >= layer.corpus.note_count}
        corpora = originals_for(self.access).filter(note_count__gt=0)
        return corpora.exclude(id__in=whole).last() or corpora.last()

    @cached_property
    def imported(self) -> list[Layer]:
        """Imported gold of real notes, the largest first."""
        layers = reference_layers_for(self.access).filter(origin=Layer.Origin.IMPORTED)
        return list(layers.filter(corpus__origin=Corpus.Origin.IMPORTED).order_by("-note_count", "created_at"))

    @cached_property
    def _versions(self) -> list[GoldVersion]:
        return list(versions_for(self.access).select_related("layer__corpus"))

    def version(self, purpose: str) -> GoldVersion | None:
        return next((version for version in self._versions if version.purpose == purpose), None)

    @cached_property
    def _learnt(self) -> set[Any]:
        return set(TrainingSet.objects.filter(tagger=self.tagger).values_list("layer", flat=True))

    def has_learnt(self, layer: Layer) -> bool:
        return layer.id in self._learnt

    @cached_property
    def training_layer(self) -> Layer | None:
        if version := self.version("training"):
            return version.layer
        layers = [layer for layer in self.imported if layer.span_count]
        return next(filter(self.has_learnt, layers), next(iter(layers), None))

    @cached_property
    def test_layer(self) -> Layer | None:
        """Gold that was made blind, and that the tagger neither has learnt from nor is about to."""
        if (version := self.version("test")) and not version.layer.biases and not self.has_learnt(version.layer):
            return version.layer
        taught = self.training_layer.corpus_id if self.training_layer else None
        return next((one for one in self.imported if one.corpus_id != taught and not self.has_learnt(one)), None)

    @cached_property
    def tagger(self) -> Tagger | None:
        return self.project.taggers.first()

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """Of the newest tagger, on new patients if it has one."""
        scored = self.project.evaluations.filter(tagger=self.tagger).select_related("gold__corpus", "tagger")
        return scored.defer("first_leaks").order_by("seen_patients", "-created_at").first()

    @cached_property
    def release(self) -> Release | None:
        return releases_for(self.access).first()

    @cached_property
    def bounds(self) -> Bounds | None:
        return bounds_of(self.release) if self.release else None

    @cached_property
    def sample(self) -> AuditSample | None:
        """The latest that bears on the release, or one that is still being annotated."""
        samples = list(samples_of(self.project).filter(id__in=self.bounds.samples)) if self.bounds else []
        return max(samples, key=lambda one: (one.finished_at is None, one.number), default=None)

    @cached_property
    def tier(self) -> str:
        return goals.usual_tier(self.project)

    @cached_property
    def falls_short(self) -> bool:
        """Whether the audit missed the bounds that its sample was drawn for."""
        if not (self.bounds and self.bounds.is_measured and self.bounds.figures and self.sample):
            return False
        return not goals.meets(Goal(self.sample.wanted, self.sample.wanted_leak_rate), self.bounds.figures)

    @cached_property
    def is_improving(self) -> bool:
        """Whether the release is to be replaced. Until then, a newer tagger may be only an experiment."""
        if self.release is None or self.sample is None or self.bounds is None or self.is_asked_for:
            return False
        is_spent = self.bounds.state == State.SPENT and self.sample.created_at > self.release.created_at
        return is_spent or self.falls_short

    @cached_property
    def request(self) -> tuple[Request, Standing] | None:
        """For the release: the one that has come furthest, or else the latest."""
        found = requests_by_corpus([self.release.corpus])[self.release.corpus_id] if self.release else []
        return next((one for wanted in _LIVE_FIRST for one in found if one[1] == wanted), next(iter(found), None))

    @property
    def is_asked_for(self) -> bool:
        return self.request is not None and self.request[1] in _LIVE_FIRST

    @cached_property
    def _roles(self) -> list[str]:
        return list(self.project.memberships.filter(user__is_active=True).values_list("role", flat=True))

    def people(self, role: Role) -> int:
        return self._roles.count(role)

    @cached_property
    def _jobs(self) -> list[Job]:
        return list(self.project.jobs.filter(state__in=UNFINISHED))

    def running(self, title: str, *kinds: str, purpose: str | None = None) -> Step | None:
        """The step, while a job is doing it."""
        for job in self._jobs:
            if job.kind in kinds and (purpose is None or job.arguments["plan"]["purpose"] == purpose):
                return Step(title, f"Under way: {job.title}.", job.get_absolute_url(), "Watch")
        return None
