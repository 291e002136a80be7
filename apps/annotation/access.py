"""Which batches, assignments, questions and gold a person may reach, and what they stay blind to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts.models import User
from apps.annotation.models import Assignment, Batch, GoldVersion, Item, Miss, Question
from apps.annotation.models.work import AssignmentQuerySet
from apps.base.remembering import once_a_page
from apps.corpora.access import blind_to, corpora_for, originals_for, record_listings
from apps.corpora.consent import willing
from apps.corpora.models import Corpus, Note, Protection
from apps.projects.access import MANAGERS, OVERSEERS, Access
from apps.projects.models import Project, Role
from apps.taggers.models import Tagger

ANNOTATORS = frozenset({Role.ANNOTATOR})
ADJUDICATORS = frozenset({Role.ADJUDICATOR})
# Those who decide what is gold, and those who may also weigh the evidence for it.
CURATORS = MANAGERS | ADJUDICATORS
REVIEWERS = OVERSEERS | ADJUDICATORS
GUIDED = REVIEWERS | ANNOTATORS

NOT_YOURS = "This assignment does not exist, or is not yours. A manager may have given it to someone else."


def gold_batches(project: Project) -> QuerySet[Batch]:
    """Those whose gold is adjudicated, searched and frozen. An audit's is kept apart."""
    return project.batches.filter(purpose__in=[Batch.Purpose.TRAINING, Batch.Purpose.TEST])


def batches_for(access: Access) -> QuerySet[Batch]:
    access.require(REVIEWERS)
    return access.project.batches.select_related("corpus", "tagger")


def original_corpora(access: Access) -> QuerySet[Corpus]:
    """Gold is made from notes as they were written: a tagger that learns from surrogates misses real identifiers."""
    return originals_for(access)


def corpora_to_annotate(access: Access) -> QuerySet[Corpus]:
    """Originals, and synthetic notes unless they are sealed: gold would carry their words into taggers."""
    return corpora_for(access).exclude(origin=Corpus.Origin.RELEASED).exclude(protection=Protection.SEALED)


def annotators_of(access: Access) -> QuerySet[User]:
    return access.project.people(Role.ANNOTATOR)


def searchers_for(access: Access) -> QuerySet[Tagger]:
    """The taggers with which the gold can be searched for misses."""
    access.require(CURATORS)
    return access.project.taggers.all()


def annotated_corpora(access: Access) -> QuerySet[Corpus]:
    access.require(REVIEWERS)
    return access.project.corpora.filter(id__in=gold_batches(access.project).values("corpus"))


def open_batches(access: Access) -> QuerySet[Batch]:
    """The batches whose queue this person draws from."""
    if not access.holds(ANNOTATORS):
        return Batch.objects.none()
    return access.project.batches.filter(Q(annotators=None) | Q(annotators=access.user), closed_at=None)


def own_assignments(access: Access) -> AssignmentQuerySet:
    """Less their other work on a note that they have yet to audit, if it would show them spans."""
    own = Assignment.objects.live().filter(annotator=access.user, item__batch__project=access.project)
    shows_spans = ~Q(item__batch__purpose=Batch.Purpose.AUDIT) & (Q(item__suggested=True) | ~Q(finished_at=None))
    return _until_audited(access, own.willing(), shows_spans)


def queue_for(access: Access) -> AssignmentQuerySet:
    """The places in shared queues that this person could take. Suggestions on a note wait until its audit is done."""
    return _until_audited(access, Assignment.objects.filter(_is_free(access)).willing(), Q(item__suggested=True))


@once_a_page
def audits_ahead(access: Access) -> AssignmentQuerySet:
    """A person's unfinished notes in audits, and the places there that they could take."""
    has_part = Q(Exists(Assignment.objects.filter(item__batch=OuterRef("pk"), annotator=access.user)))
    if access.holds(ANNOTATORS):
        has_part |= Q(annotators=None) | Q(annotators=access.user)
    open_audits = access.project.batches.filter(has_part, purpose=Batch.Purpose.AUDIT, closed_at=None)
    audits = list(open_audits.values_list("id", flat=True))
    if not audits:  # As for most people, which keeps the editor's queries simple.
        return Assignment.objects.none()
    ahead = Assignment.objects.unfinished().filter(Q(annotator=access.user) | _is_free(access), item__batch__in=audits)
    return ahead.willing()


def _is_free(access: Access) -> Q:
    """Matches the places that are open to this person: never a second one on the same note."""
    had = Assignment.objects.filter(item=OuterRef("item"), annotator=access.user)
    return Q(~Exists(had), annotator=None, item__batch__in=open_batches(access))


def _until_audited(access: Access, rows: AssignmentQuerySet, hidden: Q) -> AssignmentQuerySet:
    ahead = audits_ahead(access)
    if ahead.query.is_empty():
        return rows
    return rows.exclude(hidden & Exists(ahead.filter(item__note=OuterRef("item__note"))))


def blind_notes(access: Access) -> QuerySet[Any]:
    """A person's unfinished notes, and those that they may yet draw: seen now, they could not be done blind later."""
    own = Assignment.objects.unfinished().filter(annotator=access.user, item__batch__project=access.project)
    places: QuerySet[Any] = own | Assignment.objects.filter(_is_free(access))
    return places.values("item__note")


def items_for(access: Access) -> QuerySet[Item]:
    """The notes of gold batches on which this person may see other people's work."""
    access.require(REVIEWERS)
    return willing(Item.objects.filter(batch__in=gold_batches(access.project)), "note").exclude(
        blind_to(access, "note")
    )


def adjudicable(access: Access) -> QuerySet[Item]:
    """The notes that all of their annotators have finished."""
    return items_for(access).filter(~Exists(Assignment.objects.unfinished().filter(item=OuterRef("pk"))))


def to_adjudicate(access: Access) -> QuerySet[Item]:
    return adjudicable(access).filter(state__in=[Item.State.WAITING, Item.State.STALE])


def questions_for(access: Access) -> QuerySet[Question]:
    """A person's own questions and, for a manager, everyone's on the notes that they are not blind to."""
    wanted = Q(assignment__in=own_assignments(access))
    if access.manages:
        wanted |= Q(assignment__item__batch__project=access.project) & ~blind_to(access, "assignment__item__note")
    return Question.objects.filter(wanted).select_related(
        "assignment__item__note", "assignment__item__batch", "assignment__annotator", "answered_by"
    )


def versions_for(access: Access) -> QuerySet[GoldVersion]:
    corpora = access.project.corpora.all()
    access.require(REVIEWERS)
    return GoldVersion.objects.filter(corpus__in=corpora).select_related("corpus", "layer__created_by", "layer__corpus")


def misses_for(access: Access) -> QuerySet[Miss]:
    access.require(CURATORS)
    gold = adjudicable(access).filter(state=Item.State.GOLD)
    return Miss.objects.filter(item__in=gold, accepted=None).select_related("item__note", "item__batch")


def record_items(access: Access, items: Iterable[Item]) -> None:
    """Record that passages of these notes are being shown in a list."""
    notes: defaultdict[UUID, dict[Note, None]] = defaultdict(dict)
    for item in items:
        notes[item.batch.corpus_id][item.note] = None
    record_listings(access, {corpus: list(shown) for corpus, shown in notes.items()})
