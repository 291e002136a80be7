"""What a manager asks of a new batch, which notes it could have, and what it would cost."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from django.db.models import Avg, Count, Q, QuerySet
from django.db.models.functions import Length

from apps.accounts.models import User
from apps.annotation.core.effort import Estimate, estimate
from apps.annotation.core.sampling import share_of
from apps.annotation.models import Assignment, Batch, Item
from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import willing
from apps.corpora.models import Corpus, Entry, Layer, Note
from apps.projects.models import Project, Role
from apps.taggers.models import Tagger

LARGEST_BATCH = 5000
PURPOSES = (Batch.Purpose.TRAINING.value, Batch.Purpose.TEST.value, Batch.Purpose.PRACTICE.value)
METHODS = {
    Entry.Picked.RANDOM.value: "Patients at random",
    Entry.Picked.STRATIFIED.value: "At random, stratified by a metadata field",
    Entry.Picked.UNCERTAINTY.value: "Those that the tagger is least sure of",
}

_RECENT_NOTES = 200
_NOTES_MEASURED = 2000


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    size: int
    name: str = ""
    purpose: str = Batch.Purpose.TRAINING.value
    picked: str = Entry.Picked.RANDOM.value
    cap: int = 2
    double_share: float = 0.2
    single_is_gold: bool = True
    suggestions: bool = False
    unassisted_share: float = 0.2
    tagger: Tagger | None = None
    answers: Layer | None = None
    annotators: Sequence[User] = ()
    seed: int = field(default_factory=lambda: secrets.randbelow(2**31))
    field: str = ""

    def settings(self) -> dict[str, Any]:
        """The fields that a `Batch` has too, and that are plain values."""
        rows = ("corpus", "tagger", "answers", "annotators")
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name not in rows}

    def as_arguments(self) -> dict[str, Any]:
        rows = {"corpus": self.corpus, "tagger": self.tagger, "answers": self.answers}
        ids = {name: str(row.id) if row else None for name, row in rows.items()}
        return self.settings() | ids | {"annotators": [str(user.id) for user in self.annotators]}

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "Plan":
        rows: dict[str, Any] = {
            "corpus": Corpus.objects.get(id=arguments["corpus"]),
            "tagger": arguments["tagger"] and Tagger.objects.get(id=arguments["tagger"]),
            "answers": arguments["answers"] and Layer.objects.get(id=arguments["answers"]),
            "annotators": list(User.objects.filter(id__in=arguments["annotators"])),
        }
        return cls(**(arguments | rows))


def check_plan(plan: Plan) -> None:
    if plan.purpose not in PURPOSES:
        raise ClinSynthError("An audit sample is drawn from its release's page.")
    if plan.purpose == Batch.Purpose.PRACTICE:
        if plan.answers is None or plan.answers.corpus_id != plan.corpus.id:
            raise ClinSynthError("A practice batch needs a layer of its corpus that holds the right answers.")
        if plan.suggestions or plan.picked == Entry.Picked.UNCERTAINTY:
            raise ClinSynthError("A practice batch is done without a tagger.")
    elif plan.answers:
        raise ClinSynthError("Only a practice batch has known answers.")
    if plan.picked == Entry.Picked.STRATIFIED:
        usable = [name for name, values in plan.corpus.meta_fields.items() if values]
        if plan.field not in usable:
            choice = f"Choose one of: {', '.join(usable)}." if usable else "This corpus has none."
            raise ClinSynthError(f"Stratifying needs a metadata field with up to 50 different values. {choice}")
    annotators = set(plan.corpus.project.people(Role.ANNOTATOR))
    if stranger := next((user for user in plan.annotators if user not in annotators), None):
        raise ClinSynthError(f"{stranger} is not an annotator of this project.")
    if len(plan.annotators) == 1 and plan.double_share and not plan.answers:
        raise ClinSynthError("One person cannot annotate a note twice. Choose another annotator too, or a share of 0.")
    if not eligible_notes(plan).exists():
        raise ClinSynthError(
            "No note is left to draw. A note is in one batch only, and test and training batches never share a "
            "patient or a text, with each other or with an audit sample."
        )


def eligible_notes(plan: Plan) -> QuerySet[Note]:
    notes = willing(plan.corpus.notes.all())
    taken = Item.objects.filter(batch__in=plan.corpus.project.batches.all())
    if plan.answers:
        # Its answer would give away the gold to someone who has yet to annotate the note.
        busy = taken.exclude(batch__purpose=Batch.Purpose.PRACTICE).exclude(state=Item.State.GOLD)
        return notes.filter(id__in=plan.answers.entries.values("note")).exclude(id__in=busy.values("note"))
    other_side = taken.exclude(batch__purpose__in=[plan.purpose, Batch.Purpose.PRACTICE])
    linked = Q(patient__in=other_side.values("note__patient")) | Q(digest__in=other_side.values("note__digest"))
    return notes.exclude(id__in=taken.values("note")).exclude(linked)


def timings_of(project: Project) -> list[tuple[int, float]]:
    """The length and active time of the notes that were finished most recently, practice aside."""
    timed = Assignment.objects.done().filter(item__batch__project=project, item__answer__isnull=True)
    recent = timed.filter(active_seconds__gt=0).order_by("-finished_at")
    return list(recent.values_list("item__length", "active_seconds")[:_RECENT_NOTES])


def estimate_plan(plan: Plan) -> Estimate:
    check_plan(plan)
    eligible = eligible_notes(plan)
    counts = eligible.values("patient").annotate(notes=Count("id")).values_list("notes", flat=True)
    notes = min(plan.size, sum(min(count, plan.cap) for count in counts[: plan.size]))
    measured = Note.with_drafts.filter(id__in=eligible.order_by("uid").values("id")[:_NOTES_MEASURED])
    length = measured.aggregate(mean=Avg(Length("text")))["mean"]
    annotations = notes if plan.answers else notes + share_of(notes, plan.double_share)
    return estimate(notes, annotations, annotations * length, timings_of(plan.corpus.project))
