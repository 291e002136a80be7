"""What a new sample of a release would be, and what it would cost."""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db.models import Avg, Count
from django.db.models.functions import Coalesce, Length

from apps.annotation.core.effort import Estimate, estimate
from apps.annotation.core.sampling import share_of
from apps.annotation.services.plans import timings_of
from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import withheld
from apps.corpora.models import Corpus, Note
from apps.oversight.core.audit_bounds import Frame, confidence_at
from apps.oversight.core.audit_design import Design, Designer, Goal, best_of
from apps.oversight.models import AuditSample, SampledNote
from apps.oversight.samples.bearing import bearing_on, patients_in
from apps.oversight.samples.results import current_samples
from apps.releases.models import Release

MOST_NOTES = 10_000
_NOTES_MEASURED = 2000


@dataclass(frozen=True, slots=True)
class Wish:
    """Without `patients`, as many as the goal needs. Without `cap`, the one that is the least work."""

    goal: Goal
    cap: int | None = None
    patients: int | None = None
    double_share: float = 0


@dataclass(frozen=True, slots=True)
class Option:
    design: Design
    effort: Estimate


@dataclass(frozen=True, slots=True)
class Outlook:
    chosen: Option
    options: list[Option]  # The other caps, where there is a choice.
    frame: Frame
    look: int
    earlier: list[AuditSample]  # Those that it is pooled with, whose patients are not drawn again.

    @property
    def is_census(self) -> bool:
        design = self.chosen.design
        return design.patients == self.frame.patients and design.cap >= max(self.frame.sizes)

    @property
    def confidence(self) -> float:
        return confidence_at(self.look)


@dataclass(frozen=True, slots=True)
class Shape:
    frame: Frame
    note_length: float

    def effort(self, corpus: Corpus, notes: int, double_share: float = 0) -> Estimate:
        annotations = notes + share_of(notes, double_share)
        return estimate(notes, annotations, annotations * self.note_length, timings_of(corpus.project))


def shape_of(corpus: Corpus) -> Shape:
    return _shape(corpus.id, corpus.fingerprint)


@lru_cache(maxsize=64)
def _shape(corpus: UUID, _fingerprint: str) -> Shape:
    """Kept for as long as the corpus is unchanged, since it reads a row for each patient."""
    notes = Note.objects.filter(corpus=corpus)
    sizes = notes.order_by().values("patient").annotate(notes=Count("id")).values_list("notes", flat=True)
    measured = Note.with_drafts.filter(id__in=notes.order_by("uid").values("id")[:_NOTES_MEASURED])
    return Shape(Frame.of(sizes), measured.aggregate(mean=Avg(Length(Coalesce("source__text", "text"))))["mean"] or 0)


def outlook_of(release: Release, wish: Wish) -> Outlook:
    bearing = bearing_on(release, current_samples(release.project))
    if unfinished := bearing.unfinished:
        raise ClinSynthError(f"{unfinished.name} was drawn from some of these notes, and is not finished. Finish it.")
    if withheld(Note.with_drafts.filter(corpus=release.corpus_id)).exists():
        raise ClinSynthError(
            "Patients of this release have opted out. Make a new version without them, and audit that."
        )
    if wish.goal.expected >= wish.goal.patients or wish.goal.expected_leak_rate >= (wish.goal.leak_rate or 1):
        raise ClinSynthError("No sample can show a bound below the share that you expect. Ask for a higher bound.")
    shape, look = shape_of(release.corpus), bearing.next_look()
    live = [sample for sample in bearing.own if sample.vouches_for(release)]
    if live and wish.cap not in (None, live[0].cap):
        raise ClinSynthError(f"This sample is pooled with {live[0].name.lower()}, so it has its cap: {live[0].cap}.")
    before = SampledNote.objects.filter(sample__in=live, note__derived__corpus=release.corpus_id)
    designer = Designer(
        frame=shape.frame,
        goal=wish.goal,
        identifiers=max(1.0, release.replaced / max(shape.frame.patients, 1)),
        confidence=confidence_at(look),
        pooled=patients_in(SampledNote.objects.filter(sample__in=live).defer("spans", "leaks")),
        drawn=before.order_by().values("note__patient").distinct().count(),
    )
    if designer.available < 1:
        raise ClinSynthError("No patient of this release is left to draw.")
    cap = live[0].cap if live else wish.cap
    designs = [] if live else designer.options()
    design = designer.smallest(cap) if cap else best_of([one for one in designs if one.notes <= MOST_NOTES] or designs)
    if wish.patients:
        design = designer.with_size(design.cap, wish.patients)
    chosen, *options = (
        Option(one, shape.effort(release.corpus, one.notes, wish.double_share)) for one in [design, *designs]
    )
    return Outlook(chosen, options if len(options) > 1 else [], shape.frame, look, live)
