"""Everything that holds one patient's notes or was made from them, and everyone it went to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet
from django.db.models.functions import Coalesce

from apps.audit.models import Entry
from apps.base.templatetags.figures import counted
from apps.corpora.models import Corpus, Note, Protection
from apps.disclosures.models import Disclosure
from apps.disclosures.rights import holders
from apps.exports.services import FETCHED, SENT, Content
from apps.oversight.models import Request
from apps.projects.models import Project
from apps.readers.models import Reader
from apps.releases.models import Release


class Kind(StrEnum):
    """The values are in the API."""

    ORIGINALS = "originals"
    RELEASE = "release"
    TAGGER = "tagger"
    GENERATOR = "generator"
    SYNTHETIC = "synthetic"
    STUDY = "study"

    @property
    def caption(self) -> str:
        return {Kind.SYNTHETIC: "Synthetic notes", Kind.STUDY: "Reader study"}.get(self, self.capitalize())


@dataclass(frozen=True, slots=True)
class Holding:
    """`subject` is the id under which it is approved and downloaded. `guaranteed` is differential privacy."""

    kind: Kind
    id: UUID
    subject: UUID
    name: str
    url: str
    made_at: datetime
    detail: str
    notes: int | None = None
    guaranteed: bool = False
    outside_readers: bool = False


@dataclass(frozen=True, slots=True)
class Delivery:
    """What an officer approved for one recipient or, with no `request`, what staff downloaded with no approval."""

    holding: Holding
    content: Content
    request: Request | None
    times: list[datetime] = field(default_factory=list)

    @property
    def disclosure(self) -> Disclosure | None:
        return getattr(self.request, "disclosure", None)

    @property
    def destroyed_at(self) -> datetime | None:
        return self.disclosure.destroyed_at if self.disclosure else None


@dataclass(frozen=True, slots=True)
class Holdings:
    """`untold` are approvals under which something left that does not show whom it held. It has been deleted, or is a
    table or the site rules, which change or quote only some patients. `untold_downloads` of such needed no approval.
    """

    held: list[Holding]
    deliveries: list[Delivery]
    untold: list[Request]
    untold_downloads: int

    @property
    def models(self) -> list[Holding]:
        return [one for one in self.held if one.kind in (Kind.TAGGER, Kind.GENERATOR)]

    @property
    def releases(self) -> list[Holding]:
        return [one for one in self.held if one.kind == Kind.RELEASE]


def holdings_of(project: Project, notes: QuerySet[Note], taggers: Collection[str] = ()) -> Holdings:
    """`taggers` are those that an erasure found, before it removed what shows that they learnt from the notes."""
    held = [*_corpora(project, notes), *_models(project, notes, taggers), *_studies(project, notes)]
    # A recipient keeps a tagger that has since been deleted here.
    sent = Request.objects.filter(project=project, subject_id__in=taggers).exclude(
        subject_id__in=[one.id for one in held]
    )
    deleted = [
        Holding(Kind.TAGGER, one.subject_id, one.subject_id, one.subject_name, "", one.created_at, "") for one in sent
    ]
    known = [*held, *deleted]
    return Holdings(held, _deliveries(project, notes, known), *_untold(project, known))


def _untold(project: Project, known: list[Holding]) -> tuple[list[Request], int]:
    told = {one.subject for one in known}
    told.update(project.corpora.values_list("id", flat=True), project.taggers.values_list("id", flat=True))
    told.update(project.studies.values_list("id", flat=True))
    contents = [one.value for one in Content if one.is_about_patients and one != Content.KEY]
    sent = project.requests.filter(disclosure__first_sent_at__isnull=False, content__in=contents)
    sent = sent.select_related("recipient").defer("frozen_dossier", "frozen_verdict").order_by("created_at")
    unapproved = _departures(project).filter(details__content__in=contents).exclude(details__has_key="approval")
    downloads = sum(target not in told for target in unapproved.values_list("target", flat=True))
    return [one for one in sent if one.subject_id not in told], downloads


def _departures(project: Project) -> QuerySet[Entry]:
    return Entry.objects.filter(project=project.id, action__in=[SENT.name, FETCHED.name]).order_by("number")


def _corpora(project: Project, notes: QuerySet[Note]) -> list[Holding]:
    counts = dict(notes.order_by().values_list("corpus").annotate(Count("id")))
    originals = project.corpora.filter(id__in=counts, origin=Corpus.Origin.IMPORTED)
    releases = holders.releases(project, notes).select_related("corpus", "source").order_by("created_at")
    rows: list[tuple[Kind, Corpus | Release, Corpus, str]]
    rows = [(Kind.ORIGINALS, one, one, "As they were written") for one in originals]
    rows += [(Kind.RELEASE, one, one.corpus, f"De-identified from {one.source.name}") for one in releases]
    return [
        Holding(kind, row.id, corpus.id, corpus.name, row.get_absolute_url(), row.created_at, detail, counts[corpus.id])
        for kind, row, corpus, detail in rows
    ]


def _models(project: Project, notes: QuerySet[Note], known: Collection[str]) -> list[Holding]:
    taggers = project.taggers.filter(Q(id__in=holders.taggers(project, notes).values("id")) | Q(id__in=known))
    found = [
        Holding(Kind.TAGGER, one.id, one.id, one.name, one.get_absolute_url(), one.created_at, "May hold their words")
        for one in taggers.order_by("created_at")
    ]
    for one in holders.generators(project, notes).select_related("charge", "source").order_by("created_at"):
        private = one.protection == Protection.PRIVATE
        detail = f"Learnt from {one.source.name}, " + (
            f"at ε = {one.charge.epsilon:g}" if private else "with no guarantee"
        )
        place = one.name, one.get_absolute_url(), one.created_at
        found.append(Holding(Kind.GENERATOR, one.id, one.id, *place, detail, guaranteed=private))
    for corpus in holders.synthetic_corpora(project, notes):
        private = corpus.protection == Protection.PRIVATE
        detail = "Written with a guarantee for each patient" if private else "May repeat their notes word for word"
        place = corpus.name, corpus.get_absolute_url(), corpus.created_at
        found.append(Holding(Kind.SYNTHETIC, corpus.id, corpus.id, *place, detail, guaranteed=private))
    return found


def _studies(project: Project, notes: QuerySet[Note]) -> list[Holding]:
    studies = list(holders.studies(project, notes).order_by("created_at"))
    readers = Reader.objects.filter(study__in=studies).exclude(user=None)
    every: defaultdict[UUID, set[UUID]] = defaultdict(set)
    outside: defaultdict[UUID, set[UUID]] = defaultdict(set)
    # A reader is internal or not for each corpus, and a judge for the study.
    internal = Coalesce("readings__internal", "internal")
    for study, reader, is_internal in readers.values_list("study", "id", internal):
        every[study].add(reader)
        outside[study].update([] if is_internal else [reader])
    return [
        Holding(
            *(Kind.STUDY, one.id, one.id, one.name, one.get_absolute_url(), one.created_at),
            f"{counted(len(every[one.id]), 'reader')}, {len(outside[one.id]):,} from outside",
            outside_readers=bool(outside[one.id]),
        )
        for one in studies
    ]


def _deliveries(project: Project, notes: QuerySet[Note], held: list[Holding]) -> list[Delivery]:
    by_subject = {one.subject: one for one in held}
    approved = Request.objects.filter(project=project, subject_id__in=by_subject).exclude(expires_at=None)
    found: dict[object, Delivery] = {
        str(one.id): Delivery(by_subject[one.subject_id], Content(one.content), one)
        for one in approved.select_related("recipient", "disclosure").order_by("created_at")
    }
    # From then on, no file of that corpus has had any of their notes. Another's opt-out may withhold only some.
    corpora = notes.order_by().values("corpus").annotate(used=Count("id", filter=Q(withheld_at=None))).filter(used=0)
    left_out = dict(corpora.values_list("corpus", Max("withheld_at")))
    for at, target, details in _departures(project).values_list("at", "target", "details"):
        content, delivery = Content(details["content"]), found.get(details.get("approval"))
        if not delivery and "approval" not in details and target in by_subject and content.is_about_patients:
            delivery = found.setdefault((target, content), Delivery(by_subject[target], content, None))
        since = left_out.get(target)
        if delivery and not (since and at > since and delivery.holding.kind == Kind.ORIGINALS):
            delivery.times.append(at)
    return [one for one in found.values() if one.times or one.request]
