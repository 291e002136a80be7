"""Traces a pasted excerpt to its copy. The excerpt is never stored: the trail has only what came of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

from django.db.models import Sum

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.base.templatetags.figures import counted, percent
from apps.corpora.models import Note
from apps.disclosures.core.fingerprints.matching import WINDOW, MarkedNote, probes, squeezed, windows_of
from apps.disclosures.core.fingerprints.verdict import SURE, Outcome, Seen, Verdict, judge
from apps.disclosures.models import Copy, CopyNote, Probe
from apps.disclosures.register.access import copies_for
from apps.disclosures.register.recognising import recognised
from apps.oversight.models.requests import Recipient
from apps.projects.access import Access
from apps.releases.services.keys import release_key

TRACED = Action("copy.trace", "Traced an excerpt")

LONGEST_EXCERPT = 100_000
_AT_ONCE = 5000
_MOST_NOTES = 50


@dataclass(frozen=True, slots=True)
class Source:
    recipient: Recipient
    confidence: float
    marks: int
    copies: list[Copy]


@dataclass(frozen=True, slots=True)
class Trace:
    """`notes` are the released notes that were recognised, by their marks or their words."""

    outcome: Outcome
    sentence: str
    sources: list[Source]
    notes: list[Note]


def trace(access: Access, excerpt: str) -> Trace:
    if len(excerpt) > LONGEST_EXCERPT:
        raise ClinSynthError(f"An excerpt can have up to {LONGEST_EXCERPT:,} characters. Five notes are enough.")
    if len(text := squeezed(excerpt)) < WINDOW:
        raise ClinSynthError(f"That is too short to trace: it takes at least {WINDOW} letters and digits.")
    copies = copies_for(access).exclude(scheme=None)
    holders = copies.order_by().values("disclosure__approval__recipient").annotate(searched=Sum("marked_notes"))
    notes = [holder["searched"] for holder in holders]
    if not notes:
        raise ClinSynthError("No copy with a fingerprint has been made in this project, so there is nothing to trace.")
    verdict = judge(_sightings(access, text), recipients=len(notes), notes=max(notes))
    rows = copies.in_bulk([copy for source in verdict.sources for copy in source.copies])
    sources = []
    for source in verdict.sources:
        own = sorted((rows[UUID(copy)] for copy in source.copies), key=lambda copy: copy.created_at)
        sources.append(Source(own[0].disclosure.approval.recipient, source.confidence, source.marks, own))
    TRACED.record(actor=access.user, project=access.project, outcome=verdict.outcome.value, copies=list(rows))
    ids = [int(note) for note in verdict.notes[:_MOST_NOTES]]
    found = Note.objects.select_related("corpus").defer("text").in_bulk(ids)
    marked = [found[note] for note in ids if note in found]
    # A note that several versions hold is listed once.
    listed = {note.source_id: note for note in (*marked, *recognised(access, excerpt, marked))}
    return Trace(verdict.outcome, _sentence(verdict, sources), sources, list(listed.values()))


def _sightings(access: Access, text: str) -> Iterator[Seen]:
    digests = iter(probes(windows_of(text), release_key(access.project)))
    candidates: set[int] = set()
    while some := list(islice(digests, _AT_ONCE)):
        candidates.update(Probe.objects.filter(digest__in=some).values_list("note", flat=True))
    # Another project may have been given the same key.
    rows = CopyNote.objects.filter(copy__disclosure__project=access.project, copy__scheme__isnull=False)
    rows = rows.select_related("answer_key__note", "copy__disclosure__approval").defer(
        "answer_key__note__folded", "copy__disclosure__approval__frozen_dossier"
    )
    waiting = iter(sorted(candidates))
    while some := list(islice(waiting, _AT_ONCE)):
        for row in (row for batch in in_batches(rows.filter(id__in=some)) for row in batch):
            note, recipient = row.answer_key.note, str(row.copy.disclosure.approval.recipient_id)
            for sighting in MarkedNote.of(note.text, row.marks, row.answer_key.replacements).sightings(text):
                yield Seen(recipient, str(row.copy_id), str(note.patient_id), str(note.id), sighting)


def _sentence(verdict: Verdict, sources: list[Source]) -> str:
    names = " and ".join(source.recipient.name for source in sources)
    if verdict.outcome == Outcome.COPY:
        return f"This text comes from the copy made for {names}."
    if verdict.outcome == Outcome.MIXTURE:
        named = f"Those made for {names} are among them." if sources[1:] else f"That made for {names} is one of them."
        return f"This text is a mixture of several copies. {named if sources else 'None can be named from so little.'}"
    if verdict.outcome == Outcome.UNSURE:
        return (
            f"This text fits the copies of {counted(verdict.fitting, 'recipient')}, but with a confidence of only "
            f"{percent(verdict.lead, 0)}. Nobody is named below {percent(SURE, 0)}. Paste more of it."
        )
    return (
        "No copy's fingerprint is in this text. Either it comes from no copy, or it holds none of the few surrogates "
        "in which copies differ. Paste more of it if you can."
    )
