"""Disclosures that could be compared. What differs between two forms of a note is made up, and the rest is real."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.audit.models import Entry
from apps.base.templatetags.figures import counted
from apps.corpora.models import Corpus, Note
from apps.disclosures.models import Disclosure, Event, Exposure
from apps.disclosures.register import shown
from apps.exports.services import SENT, Content
from apps.oversight.approvals import Objection, excepted
from apps.oversight.core.dossier import Dossier
from apps.oversight.models.requests import Request
from apps.releases.models import Release

_BATCH = 5000


@dataclass(frozen=True, slots=True)
class Conflict:
    """`other` may be the release itself, where it holds one text twice. `notes` are those that differ."""

    kind: Exposure.Kind
    own: Release
    other: Release
    notes: int

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.other.corpus_id}"

    @property
    def exposed(self) -> UUID:
        return self.other.corpus_id

    @property
    def objection(self) -> Objection:
        link, notes = self.other.get_absolute_url(), counted(self.notes, "note")
        if self.kind == Exposure.Kind.CORRECTED:
            sentence = (
                f"This recipient has had “{self.other.name}”, which this version corrects. Comparing the two shows "
                f"them each fix, in {notes}, and any patient who has been left out since."
            )
            return Objection(self.key, "A corrected version", sentence, link)
        if self.other == self.own:
            sentence = (
                f"This release holds {notes} twice, under different patients and so with different surrogates. "
                "Comparing them shows which of their words are real."
            )
            return Objection(self.key, "The same note twice", sentence, link)
        sentence = (
            f"“{self.other.name}” is disclosed too, and has {notes} of this release in another form, because "
            f"{self._cause()}. Comparing the two shows which of their words are real."
        )
        return Objection(self.key, "A second form of the same notes", sentence, link)

    def _cause(self) -> str:
        own, other = self.own, self.other
        causes = {
            "it has another key": own.key_fingerprint != other.key_fingerprint,
            "it has another policy": own.policy != other.policy,
            "the same text was imported twice": own.source_id != other.source_id and own.series != other.series,
            "other spans were replaced": (own.tagger_id, own.layer_id, own.max_leak_rate)
            != (other.tagger_id, other.layer_id, other.max_leak_rate),
        }
        return next((cause for cause, holds in causes.items() if holds), "its fixes, patients or shifts differ")


def conflicts_of(request: Request) -> list[Conflict | shown.StudyConflict]:
    """With what has left, and with what is approved to leave."""
    return [*_between_releases(request), *shown.conflicts_of(request, _entries(request.project_id, sent_only=False))]


def _entries(project: UUID, *, sent_only: bool) -> QuerySet[Disclosure]:
    corrected = Release.objects.filter(project=project, corrects__isnull=False).values("corrects__corpus")
    may_leave = Q(approval__state=Request.State.APPROVED, approval__expires_at__gt=timezone.now())
    out = Q(first_sent_at__isnull=False)
    out = out if sent_only else out | (may_leave & ~Q(approval__corpus__in=corrected))
    return Disclosure.objects.filter(out, project=project)


def _between_releases(request: Request, *, sent_only: bool = False) -> list[Conflict]:
    releases = Release.objects.filter(project=request.project_id).select_related("corpus").defer("cohort")
    own = releases.filter(corpus=request.corpus_id).first() if request.content == Content.RELEASE else None
    if own is None:
        return []
    entries = _entries(request.project_id, sent_only=sent_only).filter(approval__content=Content.RELEASE)
    held = set(entries.values_list("approval__corpus", "approval__recipient"))
    left = {corpus for corpus, _ in held}.union(_left_unapproved(request.project_id).values_list("target", flat=True))
    found = []
    if twice := _twice(own.corpus_id):
        found.append(Conflict(Exposure.Kind.DIFFERENT, own, own, twice))
    for other in releases.filter(corpus__in=left).exclude(id=own.id).order_by("created_at"):
        if (other.series, other.delivery) != (own.series, own.delivery):
            if notes := _differing(*sorted((own.corpus_id, other.corpus_id))):
                found.append(Conflict(Exposure.Kind.DIFFERENT, own, other, notes))
        elif other.version < own.version and (other.corpus_id, request.recipient_id) in held:
            notes = _differing(*sorted((own.corpus_id, other.corpus_id)))
            found.append(Conflict(Exposure.Kind.CORRECTED, own, other, notes))
    return found


def _left_unapproved(project: UUID | OuterRef) -> QuerySet[Entry]:
    """Downloads of releases from before the project had an officer. The register knows nothing of them."""
    sent = Entry.objects.filter(project=project, action=SENT.name, details__content=Content.RELEASE.value)
    return sent.exclude(details__has_key="approval")


def exceptions_of(disclosure: Disclosure) -> set[str]:
    """What an officer has overridden, in approving it or in renewing it."""
    renewals = disclosure.events.filter(kind=Event.Kind.RENEWAL).values_list("exceptions", flat=True)
    return excepted(disclosure.approval).union(*renewals)


def unexcepted(disclosure: Disclosure) -> list[Conflict]:
    """An exception for two releases holds for both, whichever was approved second."""
    request = disclosure.approval
    if not (conflicts := _between_releases(request, sent_only=True)):
        return []
    granted = exceptions_of(disclosure)
    later = Exposure.objects.filter(other=request.corpus_id, kind=Exposure.Kind.DIFFERENT)
    from_others = later.filter(created_at__gt=disclosure.created_at).values_list("disclosure__approval__corpus")
    granted |= {f"{Exposure.Kind.DIFFERENT}:{corpus}" for (corpus,) in from_others}
    return [conflict for conflict in conflicts if conflict.key not in granted]


def record_exposures(disclosure: Disclosure, keys: Collection[str]) -> None:
    for conflict in conflicts_of(disclosure.approval) if keys else ():
        if conflict.key in keys:
            notes = {"notes": conflict.notes}
            disclosure.exposures.get_or_create(other_id=conflict.exposed, kind=conflict.kind, defaults=notes)


def count_as_exposed(corpora: Sequence[Corpus], dossiers: dict[UUID, Dossier]) -> None:
    """An exception counts for as long as it could still be used, and for good once it has been."""
    ids = [corpus.id for corpus in corpora if corpus.origin == Corpus.Origin.RELEASED]
    counts = Q(disclosure__first_sent_at__isnull=False) | Q(
        disclosure__approval__state=Request.State.APPROVED, disclosure__approval__expires_at__gt=timezone.now()
    )
    exposures = Exposure.objects.filter(counts, Q(other__in=ids) | Q(disclosure__approval__corpus__in=ids))
    fields = ("kind", "notes", "other", "disclosure__approval__corpus", "disclosure__project", "disclosure")
    said = set()
    for kind, notes, other, own, project, entry in exposures.order_by("created_at").values_list(*fields) if ids else ():
        link, some = reverse("disclosures:disclosure", args=[project, entry]), counted(notes, "note")
        for corpus in {own, other} & set(ids):
            if (corpus, kind, corpus == own) in said or not notes:
                continue
            said.add((corpus, kind, corpus == own))
            if kind != Exposure.Kind.CORRECTED:
                why = f"By an officer's exception, it is disclosed beside another form of {some}."
                dossiers[corpus] = dossiers[corpus].exposed(why, link)
            elif corpus == other:
                why = f"By an officer's exception, one of its holders gets a version that corrects {some}."
                dossiers[corpus] = dossiers[corpus].exposed(why, link)
            else:
                warning = (
                    f"It goes to a holder of an earlier version, whose leaks in {some} therefore count as exposed."
                )
                dossiers[corpus] = dossiers[corpus].with_warning(warning)


def warn_of_earlier_versions(corpora: Sequence[Corpus], dossiers: dict[UUID, Dossier]) -> None:
    sent = Disclosure.objects.filter(approval__content=Content.RELEASE, first_sent_at__isnull=False)
    unapproved = _left_unapproved(OuterRef("project")).filter(target=OuterRef("corpus"))
    earlier = Release.objects.filter(
        Q(corpus__in=sent.values("approval__corpus")) | Exists(unapproved),
        series=OuterRef("series"),
        delivery=OuterRef("delivery"),
        version__lt=OuterRef("version"),
    )
    later = Release.objects.filter(Exists(earlier), corpus__in=[corpus.id for corpus in corpora])
    warning = "An earlier version has been disclosed. Recipients who compare the two see each fix."
    for corpus in later.values_list("corpus", flat=True):
        dossiers[corpus] = dossiers[corpus].with_warning(warning)


def _digests(corpus: UUID) -> Iterator[tuple[str, str]]:
    """Of each note's original, and of the note. Erased notes keep theirs, and recipients may still hold them."""
    notes, last = Note.with_drafts.filter(corpus=corpus).order_by("pk"), 0
    while batch := list(notes.filter(pk__gt=last).values_list("pk", "source__digest", "digest")[:_BATCH]):
        last = batch[-1][0]
        yield from (row[1:] for row in batch)


# A release never changes, so neither do these.
@lru_cache(maxsize=4096)
def _differing(one: UUID, other: UUID) -> int:
    forms: dict[int, int | None] = {}
    for original, released in _digests(one):
        form = _short(released)
        if forms.setdefault(_short(original), form) != form:
            forms[_short(original)] = None
    return sum(forms.get(_short(text), _short(form)) != _short(form) for text, form in _digests(other))


@lru_cache(maxsize=4096)
def _twice(corpus: UUID) -> int:
    # Few texts are stored twice, and an index alone finds them.
    repeated = Note.with_drafts.values("digest").annotate(copies=Count("*")).filter(copies__gt=1).values("digest")
    originals = Note.with_drafts.filter(corpus=corpus, source__digest__in=repeated).values("source__digest")
    return int(originals.annotate(forms=Count("digest", distinct=True)).filter(forms__gt=1).count())


def _short(digest: str) -> int:
    return int(digest[:15], 16)
