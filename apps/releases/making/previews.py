"""A plan's cohort and a few of its notes, before the run.

The project's own key is used, on all of each patient's selected notes. So a preview shows just what the release will
hold, and someone who sees both learns nothing from comparing them.
"""

from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Sum
from django.db.models.functions import Length

from apps.base.core.progress import Progress, unwatched
from apps.corpora.access import blind_to, record_reading
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Note
from apps.corpora.reading import patient_ranges
from apps.projects.access import Access
from apps.releases.making.replacing import Outcome, Replacing
from apps.releases.making.selection import Census, Member, Selector
from apps.releases.making.spans import Spans
from apps.releases.models import Plan
from apps.releases.services.keys import release_key
from apps.taggers.tagging import TaggedPatient

PATIENTS_SHOWN = 3
# What the web process takes on itself. Anything more is a job.
QUICK_ENGINES, QUICK_NOTES, QUICK_CHARACTERS = ("rules", "crf"), 10_000, 100_000
_FEW_NOTES = 10


@dataclass(frozen=True, slots=True)
class Preview:
    tally: dict[str, Any]
    notes: list[Outcome]
    notices: list[str]


def quick_outlook(access: Access, plan: Plan) -> dict[str, Any] | None:
    """The outlook, unless it would keep the web process long or need torch."""
    if plan.source.note_count > QUICK_NOTES or (plan.tagger and plan.tagger.engine not in QUICK_ENGINES):
        return None
    tally, sample = _survey(access, plan, unwatched)
    notes = Note.objects.filter(id__in=[note for member in sample for note in member.notes])
    if (notes.aggregate(all=Sum(Length("text")))["all"] or 0) > QUICK_CHARACTERS:
        return None
    return _outlook(plan, tally, sample, unwatched)


def outlook_of(access: Access, plan: Plan, progress: Progress) -> dict[str, Any]:
    return _outlook(plan, *_survey(access, plan, progress), progress)


def _survey(access: Access, plan: Plan, progress: Progress) -> tuple[dict[str, Any], list[Member]]:
    """The cohort's counts, and the first few of its patients who have few notes."""
    blind = set(Note.objects.filter(blind_to(access)).values_list("id", flat=True))
    selector, census, done = Selector(plan, release_key(plan.project)), Census(), 0
    sample: list[Member] = []
    for first, last, size in patient_ranges(selector.originals):
        progress("Selecting notes", done, plan.source.note_count)
        members, own = selector.select((first, last))
        census.add(own.as_dict())
        sample += [member for member in members if blind.isdisjoint(member.notes)]
        sample = sorted(sample, key=lambda member: max(len(member.notes), _FEW_NOTES))[:PATIENTS_SHOWN]
        done += size
    return selector.tally(census), sample


def _outlook(plan: Plan, tally: dict[str, Any], sample: list[Member], progress: Progress) -> dict[str, Any]:
    """All that is slow to work out. It holds offsets, and no text."""
    spans = Spans(plan)
    found = {
        str(row.id): [span.as_dict() for span in note.spans or ()]
        for batch in spans.batches(sample, progress)
        for patient in batch
        for row, note in zip(patient.rows, patient.notes, strict=True)
    }
    return {
        "tally": tally,
        "members": [asdict(member) for member in sample if str(member.notes[0]) in found],
        "spans": found,
        "kinds": list(spans.scheme.kinds.items()),
        "notices": [*(spans.engine.notices if spans.engine else ()), *(_failed(cause) for _, cause in spans.failures)],
    }


def preview_of(access: Access, plan: Plan, outlook: dict[str, Any]) -> Preview:
    """The trail records this as reading the notes that it gives."""
    members = [Member(**fields) for fields in outlook["members"]]
    scheme = Scheme("project", {label: Kind(kind) for label, kind in outlook["kinds"]})
    replacing = Replacing(plan, release_key(plan.project), scheme)
    shown = []
    for member in members:
        rows = list(Note.objects.filter(id__in=member.notes).exclude(blind_to(access)).order_by("id"))
        if len(rows) == len(member.notes):
            notes = [row.as_core(tuple(map(Span.from_dict, outlook["spans"][str(row.id)]))) for row in rows]
            shown += replacing([TaggedPatient(rows, notes)], members)[:1]
    for outcome in shown:
        record_reading(access, outcome.original)
    return Preview(outlook["tally"], shown, [*outlook["notices"], *(_failed(why) for _, why in replacing.failures)])


def _failed(cause: str) -> str:
    return f"A note would stop the release: {cause}."
