"""From the samples that bear on a release to its bounds.

Only those that vouch for it can bring a bound down. Any other whose leaks are still in the release is pooled with them
too, and the higher bound is shown, so that neither spending a sample nor remaking the release sheds it.
"""

from copy import copy

from django.urls import reverse

from apps.oversight.core.audit_bounds import Figures, confidence_at, figures_of
from apps.oversight.core.audit_standing import Bounds, State
from apps.oversight.models import AuditSample, SampledNote
from apps.oversight.samples import wording
from apps.oversight.samples.bearing import Bearing, patients_in, unread_share
from apps.oversight.samples.scoring import count_leaks, scheme_for
from apps.releases.models import Release

Notes = dict[AuditSample, list[SampledNote]]


def pool(release: Release, bearing: Bearing) -> Bounds | None:
    own: Notes = {sample: list(sample.notes.defer("spans")) for sample in bearing.own if sample.finished_at}
    others: Notes = {sample: _recount(sample, release) for sample in bearing.others if sample.finished_at}
    live = {sample: notes for sample, notes in own.items() if sample.vouches_for(release)}
    rest = {sample: notes for sample, notes in (own | others).items() if sample not in live}
    against = {sample: notes for sample, notes in rest.items() if any(note.has_leak for note in notes)}
    state = _state(release, bearing, live, against)
    if state is None:
        return None
    confidence = confidence_at(max((sample.look for sample in own or others), default=1))
    figures = alone = _figures(live or own or others, confidence)
    if figures and live:
        for samples in (live | against, _with_known_leaks(live, against)) if against else ():
            figures = figures.at_least(_figures(samples, confidence) or figures)
        is_raised = figures != alone
        figures = figures.with_unread(unread_share([note for notes in live.values() for note in notes], release))
        figures = figures.widened(max(sample.shrinkage(release) for sample in live))
        cautions = wording.cautions(release, figures, live, is_raised=is_raised)
    else:
        cautions = []
    return Bounds(
        state=state,
        figures=figures,
        sentence=wording.sentence(state, figures, bearing),
        cautions=(*wording.carried(len(_leaks_in(others))), *cautions),
        samples=tuple(str(sample.id) for sample in bearing.every),
        known_leaks=len(_leaks_in(own | others)),
        link=reverse("oversight:audit", args=[release.project_id, release.id]),
    )


def _recount(sample: AuditSample, release: Release) -> list[SampledNote]:
    """The sample's notes that are in another release, with what they leak there. Never save these."""
    keys = release.answer_keys().filter(note__source__digest__in=sample.notes.values("note__digest"))
    by_text, by_note = {}, {}
    for key in keys.defer("note__text"):
        by_text[key.original.digest] = by_note[key.original.id] = key
    scheme, found = scheme_for(sample, release), []
    for row in sample.notes.filter(spans__isnull=False).select_related("note").defer("note__text", "note__folded"):
        if match := by_note.get(row.note_id) or by_text.get(row.note.digest):
            count_leaks(row, row.gold_spans, match, release, scheme)
            row.note = match.original
            found.append(row)
    return found


def _with_known_leaks(live: Notes, against: Notes) -> Notes:
    """A note that was read again counts as in the reading that found most. Pooling alone would halve what is known."""
    readings = sorted((note for notes in against.values() for note in notes), key=lambda note: len(note.leaks))
    worst = {note.note_id: note for note in readings}

    def known(note: SampledNote) -> SampledNote:
        other = worst.get(note.note_id)
        if other and len(other.leaks) > len(note.leaks):
            note = copy(note)
            note.counts = other.counts
        return note

    return {sample: [known(note) for note in notes] for sample, notes in live.items()}


def _leaks_in(samples: Notes) -> set[tuple[int, int, int]]:
    notes = (note for own in samples.values() for note in own)
    return {(note.note_id, leak["start"], leak["end"]) for note in notes for leak in note.leaks}


def _figures(samples: Notes, confidence: float) -> Figures | None:
    patients = patients_in(note for notes in samples.values() for note in notes)
    if not patients:
        return None
    first = next(iter(samples))
    return figures_of(patients, first.frame, first.cap, confidence)


def _state(release: Release, bearing: Bearing, live: Notes, against: Notes) -> State | None:
    if any(sample.finished_at is None for sample in (bearing.own if live else bearing.every)):
        return State.RUNNING
    if live:
        return State.MEASURED
    if bearing.own:
        last = bearing.own[-1]
        return State.SPENT if last.why_spent else State.BIASED if last.bias else State.STALE
    if any(sample.created_at < release.created_at for sample in bearing.others):
        return State.SPENT
    return State.OTHER_DATA if against else None
