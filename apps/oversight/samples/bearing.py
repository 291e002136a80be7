"""Which of a project's samples bear on a release. They follow the notes, so a new name sheds none."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, QuerySet

from apps.corpora.models import Corpus, Note
from apps.oversight.core.audit_bounds import Sampled
from apps.oversight.models import AuditSample, SampledNote
from apps.releases.models import Release

_NOTES_TRIED = 200


@dataclass(frozen=True, slots=True)
class Bearing:
    own: list[AuditSample]  # Drawn from this release, or from one with the very same text.
    others: list[AuditSample]  # Drawn from another release of some of the same notes.

    @property
    def every(self) -> list[AuditSample]:
        return sorted(self.own + self.others, key=lambda sample: sample.number)

    @property
    def unfinished(self) -> AuditSample | None:
        return next((sample for sample in self.every if sample.finished_at is None), None)

    def next_look(self) -> int:
        """A sample that found a leak was a try that may have failed, however little the release has changed since."""
        leaking = SampledNote.objects.filter(sample__in=self.others, has_leak=True).order_by()
        return 1 + len(self.own) + leaking.values("sample").distinct().count()


def bearing_on(release: Release, samples: Iterable[AuditSample]) -> Bearing:
    samples = list(samples)
    own = _holding(release, samples)
    rest = [sample for sample in samples if sample not in own]
    sharing = _sharing_notes(release, rest)
    sharing += _avoided(release, [sample for sample in rest if sample not in sharing])
    return Bearing(own, [sample for sample in rest if sample in sharing])


def patients_in(notes: Iterable[SampledNote]) -> list[Sampled]:
    patients: dict[tuple[object, int], list[SampledNote]] = {}
    for note in notes:
        patients.setdefault((note.sample_id, note.patient), []).append(note)
    return [_sampled(own) for own in patients.values()]


def unread_share(notes: Sequence[SampledNote], release: Release) -> float:
    """How much of a release its sampled notes stand for that are in it and were never read, by an opt-out."""
    unread = [note.note_id for note in notes if note.counts is None]
    if not unread:
        return 0
    kept = set(release.originals().filter(id__in=unread).values_list("id", flat=True))
    drawn = Counter((note.sample_id, note.patient) for note in notes)
    weights = [(note, note.patient_notes / drawn[note.sample_id, note.patient]) for note in notes]
    lost = sum(weight for note, weight in weights if note.counts is None and note.note_id in kept)
    return lost / sum(weight for _, weight in weights)


def _sampled(notes: list[SampledNote]) -> Sampled:
    read = [note.counts for note in notes if note.counts is not None]
    return Sampled(notes[0].patient_notes, read, is_lost=len(read) < len(notes))


def _holding(release: Release, samples: list[AuditSample]) -> list[AuditSample]:
    """Those whose release this is, word for word, whatever its name and although a few patients have left."""
    alike = [
        sample
        for sample in samples
        if sample.release_id != release.id
        and release.policy == sample.release.policy
        and release.replaced <= sample.release.replaced
        and not sample.is_stale(release)
    ]
    twin = Note.with_drafts.filter(
        corpus=OuterRef(OuterRef("pk")), source=OuterRef("source"), digest=OuterRef("digest")
    )
    corpora = Corpus.with_drafts.filter(id__in=[sample.release.corpus_id for sample in alike])
    whole = corpora.filter(~Exists(Note.objects.filter(~Exists(twin), corpus=release.corpus_id)))
    same = set(whole.values_list("id", flat=True))
    return [one for one in samples if one.release_id == release.id or (one in alike and one.release.corpus_id in same)]


def _sharing_notes(release: Release, samples: list[AuditSample]) -> list[AuditSample]:
    """By a note, or by half of the texts: notes may have been imported again, but a few alike prove nothing."""

    def counts(shared: QuerySet[Note]) -> Counter[UUID]:
        notes = SampledNote.objects.filter(Exists(shared), sample__in=samples)
        return Counter(notes.values_list("sample", flat=True))

    notes = counts(Note.with_drafts.filter(corpus=release.corpus_id, source=OuterRef("note")))
    texts = counts(Note.with_drafts.filter(digest=OuterRef("note__digest"), derived__corpus=release.corpus_id))
    return [sample for sample in samples if notes[sample.id] or 2 * texts[sample.id] >= sample.note_count]


def _avoided(release: Release, samples: list[AuditSample]) -> list[AuditSample]:
    """Those that failed, or yet may, on a release with most of this one's notes, though none that was drawn is here."""
    leaking = set(SampledNote.objects.filter(sample__in=samples, has_leak=True).values_list("sample", flat=True))
    samples = [sample for sample in samples if sample.finished_at is None or sample.id in leaking]
    if not samples:
        return []
    # Ids are random, so the first by id are a fair sample, and the same each time.
    first = Note.with_drafts.filter(corpus=release.corpus_id).order_by("uid")[:_NOTES_TRIED]
    texts = set(first.values_list("source__digest", flat=True))
    held = Note.with_drafts.filter(corpus__in=[one.release.corpus_id for one in samples], source__digest__in=texts)
    shared = dict(held.order_by().values_list("corpus").annotate(Count("source__digest", distinct=True)))
    return [sample for sample in samples if 2 * shared.get(sample.release.corpus_id, 0) > len(texts)]
