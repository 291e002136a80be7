"""Training any engine: the final tagger, and beside it the folds that measure its leak curve."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.ml.devices import threads_limited
from apps.ml.memory import memory_explained
from apps.stats.splits import grouped_folds, linked_groups
from apps.taggers.core.budget import FEWEST_PATIENTS
from apps.taggers.core.defence.training import Defending
from apps.taggers.core.measuring import Errors, curve_of, errors_of, without_fold
from apps.taggers.core.processes import Task, run_tasks
from apps.taggers.core.protocol import Checkpoint, Learner, Tagger

# One fold alone holds out one of this many shares.
_SHARES = 4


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


def fit_here(
    learn: Learner, notes: Sequence[Note], progress: Progress, workers: int | None, checkpoint: Checkpoint | None
) -> Tagger:
    with threads_limited(workers), memory_explained("training", "train on fewer notes, or on a larger machine"):
        return learn(notes, progress, checkpoint) if checkpoint else learn(notes, progress)


def fit_and_measure(
    learn: Learner,
    notes: Sequence[Note],
    progress: Progress,
    workers: int | None,
    *,
    folds: int = 3,
    in_turn: bool = False,
    defending: Defending | None = None,
) -> Tagger:
    """One fold is a held-out share. Fits `in_turn` each take all the cores, and only one holds memory or a GPU."""
    links, groups = _linked(notes)
    dealt = grouped_folds(links, _SHARES if folds == 1 else folds)[:folds] if folds else []
    # A fold that holds every span leaves nothing to learn from.
    if any(sum(bool(notes[at].spans) for at in fold) == sum(bool(note.spans) for note in notes) for fold in dealt):
        dealt = []
    if not _is_enough(notes, groups, {at for fold in dealt for at in fold}):
        dealt = []
    if dealt and defending:
        return defending.fit_and_measure(learn, notes, groups, dealt, progress, workers, in_turn=in_turn)
    tasks: list[Task] = [partial(learn, notes), *(partial(_errors_out_of_fold, learn, notes, fold) for fold in dealt)]
    results = run_tasks(tasks, "Training", progress, workers, in_turn=in_turn)
    tagger: Tagger = results[0]
    if dealt:
        errors = {at: row for fold_errors in results[1:] for at, row in fold_errors.items()}
        tagger.curve = curve_of(notes, groups, errors, tagger.scheme, len(dealt))
    return tagger


def adopt_and_measure(
    learn: Learner, notes: Sequence[Note], progress: Progress, workers: int | None, *, measure: bool
) -> Tagger:
    """A tagger that learns nothing from the notes is measured on them all."""
    task = partial(_adopt, learn, notes if measure else ())
    tagger: Tagger = run_tasks([task], "Measuring leaks", progress, workers, in_turn=True)[0]
    return tagger


def _adopt(learn: Learner, notes: Sequence[Note], progress: Progress) -> Tagger:
    tagger, (_, groups), everything = learn((), unwatched), _linked(notes), range(len(notes))
    if _is_enough(notes, groups, set(everything)):
        tagger.curve = curve_of(notes, groups, errors_of(tagger, notes, everything, progress), tagger.scheme, 1)
    return tagger


def _linked(notes: Sequence[Note]) -> tuple[list[list[Hashable]], list[list[int]]]:
    # A stub with no spans, such as "See scanned document", would tie all its patients into one fold. Its copies are
    # kept apart in another way: a fold does not train on a text that it is tested on.
    links: list[list[Hashable]] = [
        [note.patient_key, ("text", note.text)] if note.spans else [note.patient_key] for note in notes
    ]
    return links, linked_groups(links)


def _is_enough(notes: Sequence[Note], groups: list[list[int]], tested: set[int]) -> bool:
    return sum(group[0] in tested and any(notes[at].spans for at in group) for group in groups) >= FEWEST_PATIENTS


def _errors_out_of_fold(learn: Learner, notes: Sequence[Note], fold: list[int], progress: Progress) -> Errors:
    return errors_of(learn(without_fold(notes, fold), progress), notes, fold, unwatched)
