"""Studies show notes to outsiders too, and may do so with their own surrogates, placeholders or tagger."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from apps.base.templatetags.figures import counted
from apps.corpora.models import Corpus, Note
from apps.disclosures.models import Disclosure, Exposure
from apps.exports.services import Content
from apps.oversight.approvals import Objection
from apps.oversight.core.dossier import Dossier
from apps.oversight.models.requests import Request
from apps.readers.models import Pair, Reading, StudyNote


@dataclass(frozen=True, slots=True)
class StudyConflict:
    """One recipient gets a release, and a study with `notes` of it in another form. `other` approved one of the two."""

    other: Request
    exposed: UUID
    notes: int
    kind = Exposure.Kind.STUDY

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.other.subject_id}"

    @property
    def objection(self) -> Objection:
        sentence = (
            f"This recipient is approved for “{self.other.subject_name}” too, which has {counted(self.notes, 'note')} "
            "of these in another form. Comparing the two shows which of their words are real."
        )
        return Objection(self.key, "A second form, in a study", sentence, self.other.get_absolute_url())


def conflicts_of(request: Request, entries: QuerySet[Disclosure]) -> Iterator[StudyConflict]:
    """With those of `entries` that are the same recipient's."""
    is_study = request.content == Content.STUDY
    if not is_study and request.content != Content.RELEASE:
        return
    own = entries.filter(approval__recipient=request.recipient_id).select_related("approval").order_by("created_at")
    others = own.filter(approval__content=Content.RELEASE if is_study else Content.STUDY)
    for other in {one.approval.subject_id: one.approval for one in others}.values():
        study, corpus = (request.subject_id, other.subject_id) if is_study else (other.subject_id, request.subject_id)
        if notes := _in_another_form([corpus], [study])[corpus]:
            yield StudyConflict(other, corpus, notes)


def warn_of_studies(corpora: Sequence[Corpus], dossiers: dict[UUID, Dossier]) -> None:
    """No more than a warning, or no release could be studied: readers get no file, and are not its recipients."""
    ids = [corpus.id for corpus in corpora if corpus.origin == Corpus.Origin.RELEASED]
    entries = Disclosure.objects.filter(
        project__in={one.project_id for one in corpora}, approval__content=Content.STUDY
    )
    studies = set(entries.values_list("approval__subject_id", flat=True)) if ids else set()
    for corpus, notes in _in_another_form(ids, studies).items() if studies else ():
        dossiers[corpus] = dossiers[corpus].with_warning(
            f"A study's external readers are shown {counted(notes, 'note')} of it in another form. One who got this "
            "release too could tell which of their words are real."
        )


def _in_another_form(corpora: Collection[UUID], studies: Collection[UUID]) -> Counter[UUID]:
    """For each release's corpus, how many of its notes an external reader of those studies gets with another text."""
    outside = Reading.objects.filter(internal=False, corpus=OuterRef("corpus"), reader__arm=OuterRef("arm"))
    attacked = StudyNote.objects.filter(Exists(outside), corpus__study__in=studies)
    judged = Pair.objects.filter(lineup__study__in=studies)

    def differing(shown: QuerySet[Any], original: str, **same: OuterRef) -> set[tuple[UUID, int]]:
        originals = Note.with_drafts.filter(digest__in=shown.values(original))
        unlike = shown.filter(**{original: OuterRef("source__digest")}).exclude(**same)
        return set(
            Note.objects.filter(Exists(unlike), corpus__in=corpora, source__in=originals).values_list("corpus", "pk")
        )

    found = differing(attacked, "source__digest", text=OuterRef("text"))
    found |= differing(judged, "real__source__digest", real__digest=OuterRef("digest"))
    return Counter(corpus for corpus, _ in found)
