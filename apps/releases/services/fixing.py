"""Gathering fixes for a release's next version."""

from dataclasses import dataclass, field

from django.db import transaction

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.base.queries import among
from apps.corpora.access import is_blind
from apps.corpora.core.folding import fold
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Note
from apps.corpora.schemes import scheme_of
from apps.corpora.search import MOST_LISTED, may_hold
from apps.projects.access import Access
from apps.releases.models import AnswerKey, Fix, Release
from apps.releases.services.starting import check_open
from apps.surrogates.core.rewriting import kept_on_purpose

ADDED = Action("release.add-fix", "Added a fix to a release")
REMOVED = Action("release.remove-fix", "Took back a fix")

LONGEST_TEXT = 500
# A common word in a large release would keep the page waiting. The version itself has no such limit.
MOST_NOTES_COUNTED = 2000
EXAMPLES = 8


@dataclass(slots=True)
class Reach:
    """What a fix would touch in the version that it is made on."""

    places: int = 0
    notes: int = 0
    patients: set[int] = field(default_factory=set)
    is_counted: bool = True
    examples: list[tuple[AnswerKey, Span]] = field(default_factory=list)


def draft_fix(
    access: Access,
    release: Release,
    *,
    type: str,
    text: str = "",
    label: str = "",
    match_case: bool = False,
    scope: str = Fix.Scope.EVERYWHERE,
    note: Note | None = None,
) -> Fix:
    """An unsaved fix. `note` is the released note in which it was picked."""
    check_sighted(access, release)
    fix = Fix(release=release, type=type, created_by=access.user)
    if type == Fix.Type.SCAN:
        return fix
    fix.text, fix.match_case, fix.scope, fix.note = text.strip(), match_case, scope, note.source if note else None
    if not any(map(str.isalnum, fix.text)):
        raise ClinSynthError("Select or type the text to fix. It needs a letter or a digit.")
    if scope != Fix.Scope.EVERYWHERE and note is None:
        raise ClinSynthError("A fix for one patient or one note needs the note in which it was found.")
    if type == Fix.Type.MISS:
        scheme = _scheme(release)
        fix.label = scheme.find(label) or ""
        if not fix.label:
            raise ClinSynthError("Say what the text is, with one of the project's labels.")
        kind = scheme.kind_of(fix.label)
        if kept_on_purpose(fix.text, kind, policy=release.rules, language=release.project.language):
            raise ClinSynthError(
                f"This release's policy keeps that as it is ({kind.caption.lower()}), so nothing would change."
            )
    return fix


def check_sighted(access: Access, release: Release) -> None:
    if is_blind(access, release.originals()):
        raise ClinSynthError("Fixes show spans in notes that you have yet to annotate. Finish those first.")


def reach_of(fix: Fix) -> Reach:
    release, reach = fix.release, Reach()
    if fix.type == Fix.Type.SCAN:
        return Reach(places=release.scan_count)
    keys, scheme = release.answer_keys().filter(note__source__folded__contains=fold(fix.text)), _scheme(release)
    if fix.note and fix.scope != Fix.Scope.EVERYWHERE:
        keys = keys.filter(note__patient=fix.note.patient_id)
    elif len(possible := may_hold(release.source, fix.text)) <= MOST_LISTED:
        keys = keys.filter(note__source__in=among(possible.tolist()))
    seen = 0
    for batch in in_batches(keys):
        if seen >= MOST_NOTES_COUNTED:
            reach.is_counted = False
            break
        seen += len(batch)
        for key in filter(lambda key: fix.reaches(key.original), batch):
            places = fix.correction.places(
                key.original.text, key.spans, lambda label: not release.rules.keeps(scheme.kind_of(label))
            )
            if places:
                reach.places, reach.notes = reach.places + len(places), reach.notes + 1
                reach.patients.add(key.original.patient_id)
                reach.examples += [(key, span) for span in places[: EXAMPLES - len(reach.examples)]]
    return reach


def add_fix(fix: Fix) -> Fix:
    reach = reach_of(fix)
    if not reach.places and reach.is_counted:
        raise ClinSynthError(why_nowhere(fix))
    fix.places, fix.is_counted = reach.places, reach.is_counted
    with transaction.atomic():
        check_open(fix.release)
        if any(_is_same(fix, other) for other in fix.release.fixes.filter(type=fix.type).select_related("note")):
            raise ClinSynthError("That fix is already waiting for the next version.")
        fix.save()
        details = {"fix": fix.id, "type": str(fix.type), "places": fix.places}
        ADDED.record(actor=fix.created_by, project=fix.release.project, target=fix.release, **details)
    return fix


def why_nowhere(fix: Fix) -> str:
    reasons: dict[str, str] = {
        Fix.Type.MISS: "That text is nowhere left unreplaced. Take it from the original, and give whole words.",
        Fix.Type.FALSE_TAG: "Nothing tagged has that text. Give the whole of a span, as the original has it.",
        Fix.Type.SCAN: "The scan found nothing in this version.",
    }
    return reasons[fix.type]


@transaction.atomic
def remove_fix(access: Access, fix: Fix) -> None:
    check_open(fix.release)
    REMOVED.record(actor=access.user, project=access.project, target=fix.release, fix=fix.id)
    fix.delete()


def _is_same(fix: Fix, other: Fix) -> bool:
    same_text = fix.text == other.text if other.match_case else fold(fix.text) == fold(other.text)
    return same_text and fix.scope == other.scope and (fix.note is None or other.reaches(fix.note))


def _scheme(release: Release) -> Scheme:
    return Scheme("project", {**scheme_of(release.project).kinds, **release.scheme.kinds})
