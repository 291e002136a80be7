"""Which releases, studies and disclosures an incident bears on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from apps.corpora.models import Corpus, Note
from apps.disclosures.core.reported import Rewritten
from apps.disclosures.models import Disclosure, Incident
from apps.exports.services import Content
from apps.oversight.approvals import Objection
from apps.oversight.core.dossier import Dossier
from apps.oversight.models.requests import Request
from apps.readers.models import Pair, Study, StudyNote
from apps.releases.models import AnswerKey, Release

# Those that give a released note's text. An answer key or a crosswalk has the same subject, and no such text.
CONTENTS = (Content.RELEASE, Content.STUDY)


def _originals(incidents: Iterable[Incident]) -> QuerySet[Note]:
    rows: QuerySet[Note] = Note.with_drafts.filter(digest__in={incident.original.digest for incident in incidents})
    return rows


class _Form(NamedTuple):
    """An original, as one release has it."""

    note: int
    source: int
    corpus: UUID
    digest: str
    made: datetime


def corpora_of(incidents: Iterable[Incident]) -> dict[Incident, set[UUID]]:
    """Every release with the note, under any id, import or policy, unless it is fixed.

    Where the reported words are known, it is fixed if they are gone. Otherwise any correction since the report counts.
    """
    found: dict[Incident, set[UUID]] = {incident: set() for incident in incidents}
    released = Note.with_drafts.filter(source__in=_originals(found)).order_by("corpus__created_at")
    fields = ("corpus__project", "source__digest", "id", "source", "corpus", "digest", "corpus__created_at")
    rows: Iterable[Any] = released.values_list(*fields) if found else ()
    forms: defaultdict[tuple[UUID, str], list[_Form]] = defaultdict(list)
    for project, original, *form in rows:
        forms[project, original].append(_Form(*form))
    own = {incident: forms[incident.project_id, incident.original.digest] for incident in found}
    changed = [some for incident, some in own.items() if any(one.made > incident.created_at for one in some)]
    before, fixes = _corrections([one for some in changed for one in some])
    texts = rewritten({one.note for incident, some in own.items() if incident.places for one in some})
    for incident, corpora in found.items():
        reported = {one.digest for one in own[incident] if one.made <= incident.created_at}
        fixed: set[str] = set()
        for one in own[incident]:
            if incident.places and one.note in texts:  # An erasure takes the texts away.
                is_fixed = not texts[one.note].shows(incident.places)
            else:
                is_corrected = one in before and (one in fixes or before[one].digest in fixed)
                is_fixed = is_corrected and one.digest not in reported
            if is_fixed:
                fixed.add(one.digest)
        corpora.update(one.corpus for one in own[incident] if one.digest not in fixed)
    return found


def rewritten(notes: Collection[int]) -> dict[int, Rewritten]:
    """By released note, but for those that are erased."""
    keys = AnswerKey.objects.select_related("note__source").only("data", "note__text", "note__source__text")
    return {
        note: Rewritten(one.original.text, one.note.text, one.replacements) for note, one in keys.in_bulk(notes).items()
    }


def _corrections(forms: list[_Form]) -> tuple[dict[_Form, _Form], set[_Form]]:
    """What each form was in the version before, and those that replace something which that version had left.

    Other surrogates, or a tag that was taken away, change a note too, and leave its leak where it is.
    """
    versions = Release.objects.filter(corpus__in={one.corpus for one in forms}).exclude(corrects=None)
    corrects: dict[UUID, Any] = dict(versions.values_list("corpus", "corrects__corpus"))
    placed, later = {(one.corpus, one.source): one for one in forms}, [one for one in forms if one.corpus in corrects]
    before = {one: old for one in later if (old := placed.get((corrects[one.corpus], one.source)))}
    keys = AnswerKey.objects.only("data").in_bulk([one.note for pair in before.items() for one in pair])

    def replaced(form: _Form) -> set[int]:
        changes = (one for one in keys[form.note].replacements if not one.kept)
        return {at for one in changes for at in range(one.start + one.left[0], one.end - one.left[1])}

    def is_fix(new: _Form, old: _Form) -> bool:
        is_erased = new.note not in keys or old.note not in keys  # Then only the digests are left to go by.
        return new.digest != old.digest and (is_erased or not replaced(new) <= replaced(old))

    return before, {new for new, old in before.items() if is_fix(new, old)}


def subjects_of(incidents: Iterable[Incident]) -> dict[Incident, set[UUID]]:
    """Those corpora, and the studies that show the note from one of them or as they tagged it themselves."""
    found = corpora_of(incidents)
    if not found:
        return found
    originals = _originals(found)
    attacked = StudyNote.objects.filter(source__in=originals).values_list(
        "corpus__study__project", "source__digest", "corpus__study", "corpus__release__corpus", "practice"
    )
    judged = Pair.objects.filter(real__source__in=originals).values_list(
        "lineup__study__project", "real__source__digest", "lineup__study", "real__corpus"
    )
    shown = defaultdict(list)
    for project, original, study, corpus, is_practice in attacked:
        shown[project, original].append((study, None if is_practice else corpus))
    for project, original, study, corpus in judged:
        shown[project, original].append((study, corpus))
    for incident, subjects in found.items():
        own = shown[incident.project_id, incident.original.digest]
        subjects |= {study for study, corpus in own if corpus is None or corpus in subjects}
    return found


def standing_incidents(project_id: UUID) -> QuerySet[Incident]:
    """Those that are open or were confirmed."""
    incidents = Incident.objects.filter(project=project_id).exclude(outcome=Incident.Outcome.UNFOUNDED)
    return incidents.select_related("note__source").defer(
        "note__text", "note__folded", "note__source__text", "note__source__folded"
    )


def unresolved(project_id: UUID) -> dict[UUID, list[Incident]]:
    """The standing incidents of each release's corpus and each study, the oldest first."""
    found = defaultdict(list)
    for incident, subjects in subjects_of(standing_incidents(project_id).reverse()).items():
        for subject in subjects:
            found[subject].append(incident)
    return dict(found)


def affected(incident: Incident) -> QuerySet[Disclosure]:
    """What has left with the note, and what is approved to."""
    rows = Disclosure.objects.filter(approval__subject_id__in=subjects_of([incident])[incident]).staged()
    rows = rows.filter(approval__content__in=CONTENTS).select_related("approval__recipient", "approval__corpus")
    unused = {"first_sent_at": None, "stage": "closed", "approval__state__in": ["approved", "withdrawn"]}
    return rows.exclude(**unused).order_by("approval__recipient__name", "created_at")


def untold(incident: Incident) -> QuerySet[Disclosure]:
    """The approved studies that have been deleted, so that nothing shows which notes they had."""
    rows = Disclosure.objects.filter(project=incident.project_id, approval__content=Content.STUDY)
    studies = Study.with_drafts.filter(project=incident.project_id).values("id")
    return rows.exclude(approval__subject_id__in=studies).select_related("approval__recipient")


def key_of(incident: Incident) -> str:
    """An exception that was made while it was only a report does not cover its confirmation."""
    return f"{'incident' if incident.closed_at else 'open-incident'}:{incident.id}"


def _sentence(incident: Incident) -> str:
    day = f"{incident.created_at.day} {incident.created_at:%B %Y}"
    if incident.closed_at:
        return f"A real identifier in one of its notes was reported on {day}, and confirmed."
    return f"A real identifier in one of its notes was reported on {day}, and that incident is open."


def objections_to(request: Request) -> Iterator[Objection]:
    if request.content in CONTENTS:
        for incident in unresolved(request.project_id).get(request.subject_id, []):
            yield Objection(key_of(incident), "An incident", _sentence(incident), incident.get_absolute_url())


def warn_of_incidents(corpora: Sequence[Corpus], dossiers: dict[UUID, Dossier]) -> None:
    found = unresolved(corpora[0].project_id) if corpora else {}
    for corpus in corpora:
        for incident in found.get(corpus.id, []):
            dossiers[corpus.id] = dossiers[corpus.id].with_warning(_sentence(incident))
