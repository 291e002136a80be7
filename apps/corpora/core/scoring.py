"""Comparing predicted spans with gold, one note at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from apps.corpora.core.coverage import WORD, leaks, words_under
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scores import LabelScores, Matches, Scores, Share, ratio
from apps.stats.intervals import bootstrap_interval

__all__ = ["Scores", "leaks", "score"]


def score(pairs: Iterable[tuple[Note, Sequence[Span] | None]]) -> Scores:
    """Score each gold note against its predicted spans, keeping no text.

    A gold note with no prediction counts as all missed. A note that nobody annotated is no gold, and is left out.
    """
    strict, span, token = Matches(), Matches(), Matches()
    labels: defaultdict[str, LabelScores] = defaultdict(LabelScores)
    patients: defaultdict[str, LabelScores] = defaultdict(LabelScores)
    counts: Counter[str] = Counter()
    for note, spans in pairs:
        if note.spans is None:
            counts["without gold"] += 1
            continue
        gold, predicted = set(note.spans), set(spans or ())
        leaked = leaks(note.text, gold, predicted)
        strict.add(gold, predicted)
        span.add({(each.start, each.end) for each in gold}, {(each.start, each.end) for each in predicted})
        token.add(words_under(note.text, gold), words_under(note.text, predicted))
        for label in {each.label for each in gold | predicted}:
            labels[label].add(*({each for each in side if each.label == label} for side in (gold, predicted)))
        for each in leaked:
            labels[each.label].leaks += 1
        patients[note.patient_key].add(gold, predicted)
        patients[note.patient_key].leaks += len(leaked)
        counts["notes"] += 1
        counts["words"] += len(WORD.findall(note.text))
        counts["with leak"] += bool(leaked)
        counts["without patient"] += note.patient is None
        counts["without prediction"] += spans is None
    by_patient = [(2 * patient.correct, patient.predicted + patient.gold) for patient in patients.values()]
    return Scores(
        strict=strict,
        span=span,
        token=token,
        strict_f1_interval=bootstrap_interval(by_patient, lambda sums: ratio(sums[0], sums[1])),
        labels=dict(sorted(labels.items())),
        words_outside_gold=counts["words"] - token.gold,
        notes_with_leak=Share(counts["with leak"], counts["notes"]),
        patients_with_leak=Share(sum(patient.leaks > 0 for patient in patients.values()), len(patients)),
        notes_without_patient=counts["without patient"],
        notes_without_prediction=counts["without prediction"],
        notes_without_gold=counts["without gold"],
    )
