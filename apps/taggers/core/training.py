"""Training any engine: the final tagger, and beside it the folds that measure its leak curve."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress
from apps.corpora.core.coverage import WORD, leaks, words_under
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.corpora.core.scores import ratio
from apps.stats.intervals import korn_graubard_upper
from apps.stats.splits import grouped_folds, linked_groups
from apps.taggers.core.budget import FEWEST_PATIENTS, CurvePoint, LeakCurve
from apps.taggers.core.findings import LEAST_DOUBT, Findings, widen
from apps.taggers.core.pipeline import read_patient
from apps.taggers.core.processes import Task, run_tasks
from apps.taggers.core.protocol import Learner, Tagger

# Each fold learns from two thirds of the gold, so the curve errs towards more leaks than the final tagger has. More
# folds would narrow that gap a little, and each would take nearly as long as the final tagger.
FOLDS = 3
THRESHOLDS = (
    *(1.0, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.04, 0.03, 0.02, 0.015, 0.01),
    *(0.007, 0.005, 0.004, 0.003, 0.002, 0.0015, 0.001, 0.0007, 0.0005, 0.0003, LEAST_DOUBT),
)

# For each note's position among the gold notes: its leaks and its over-scrubbed words, at each threshold.
Errors = dict[int, list[tuple[int, int]]]


def gold_notes(notes: Sequence[Note]) -> list[Note]:
    """The notes that somebody annotated. Learning from the others would teach that their identifiers are none."""
    gold = [note for note in notes if note.spans is not None]
    if not any(note.text[span.start : span.end].strip() for note in gold for span in note.spans or ()):
        raise ClinSynthError("the notes have no spans to learn from; annotate some, or use the rule tagger")
    return gold


def scheme_of(notes: Sequence[Note], scheme: Scheme) -> Scheme:
    """The labels that the notes use, as they spell them, and then the scheme's own for kinds that they lack."""
    counts: defaultdict[str, int] = defaultdict(int)
    for note in notes:
        for span in note.spans or ():
            counts[span.label] += 1
    used = {label: scheme.kind_of(label) for label in sorted(counts, key=lambda label: (-counts[label], label))}
    own = {label: kind for label, kind in scheme.kinds.items() if kind not in used.values() and label not in used}
    return Scheme(scheme.name, used | own)


def fit_and_measure(learn: Learner, notes: Sequence[Note], progress: Progress, workers: int | None) -> Tagger:
    # A stub with no spans, such as "See scanned document", would tie all its patients into one fold. Its copies are
    # kept apart in another way: a fold does not train on a text that it is tested on.
    links: list[list[Hashable]] = [
        [note.patient_key, ("text", note.text)] if note.spans else [note.patient_key] for note in notes
    ]
    groups = linked_groups(links)
    annotated_groups = sum(any(notes[at].spans for at in group) for group in groups)
    folds = grouped_folds(links, FOLDS) if annotated_groups >= FEWEST_PATIENTS else []
    # A fold that holds every span leaves nothing to learn from.
    if any(sum(bool(notes[at].spans) for at in fold) == sum(bool(note.spans) for note in notes) for fold in folds):
        folds = []
    tasks: list[Task] = [partial(learn, notes), *(partial(_errors_out_of_fold, learn, notes, fold) for fold in folds)]
    results = run_tasks(tasks, "Training", progress, workers)
    tagger: Tagger = results[0]
    if folds:
        errors = {at: row for fold_errors in results[1:] for at, row in fold_errors.items()}
        tagger.curve = _curve(notes, groups, errors, len(folds))
    return tagger


def _errors_out_of_fold(learn: Learner, notes: Sequence[Note], fold: list[int], progress: Progress) -> Errors:
    held_out = {notes[at].text for at in fold}
    tagger = learn([note for note in notes if note.text not in held_out], progress)
    patients: defaultdict[str, list[int]] = defaultdict(list)
    for at in fold:
        patients[notes[at].patient_key].append(at)
    errors: Errors = {}
    for positions in patients.values():
        for at, findings in zip(positions, read_patient(tagger, [notes[at] for at in positions]), strict=True):
            errors[at] = list(_errors_by_threshold(notes[at], findings))
    return errors


def _errors_by_threshold(note: Note, findings: Findings) -> Iterator[tuple[int, int]]:
    text, gold = note.text, note.spans or ()
    gold_words = words_under(text, gold)
    for spans, repeats in groupby(widen(text, findings, threshold) for threshold in THRESHOLDS):
        counts = len(leaks(text, gold, spans)), len(words_under(text, spans) - gold_words)
        yield from (counts for _ in repeats)


def _curve(notes: Sequence[Note], groups: list[list[int]], errors: Errors, folds: int) -> LeakCurve:
    gold = [sum(len(set(notes[at].spans or ())) for at in group) for group in groups]
    outside = sum(len(WORD.findall(note.text)) - len(words_under(note.text, note.spans or ())) for note in notes)
    points = []
    for column, threshold in enumerate(THRESHOLDS):
        # Patients who share a text are one cluster: a copy of a note is no new evidence.
        leaked = [sum(errors[at][column][0] for at in group) for group in groups]
        points.append(
            CurvePoint(
                threshold=threshold,
                leaks=sum(leaked),
                leak_rate=sum(leaked) / sum(gold),
                upper_bound=korn_graubard_upper(leaked, gold) or 1.0,
                over_scrub_rate=ratio(sum(row[column][1] for row in errors.values()), outside),
                patients_with_leak=len({notes[at].patient_key for at, row in errors.items() if row[column][0]}),
            )
        )
    return LeakCurve(tuple(points), sum(gold), len({note.patient_key for note in notes}), folds)
