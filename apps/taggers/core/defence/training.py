"""Training a tagger with its defence. The folds that measure its leaks also show where it fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.budget import Cover, LeakCurve
from apps.taggers.core.defence.tagger import Defence, Defended
from apps.taggers.core.defence.weighing import Weighing, learn_weighing, with_second_opinion
from apps.taggers.core.engines import ENGINES, check_settings
from apps.taggers.core.findings import Findings
from apps.taggers.core.measuring import Errors, curve_of, errors_in, readings_of, without_fold, words_outside
from apps.taggers.core.processes import Task, available_cores, run_tasks
from apps.taggers.core.protocol import Learner, Tagger

# Half of the engine's usual size and epochs: within MEDDOCAN's training split, the whole bought no more.
SECOND_ENGINE, SECOND_SETTINGS = "neural-crf", {"epochs": 10, "hidden_size": 48}
# Less gold than this seldom shows a tight budget, so a second tagger would only cost time.
FEWEST_SPANS = 2000
_STEPS, _FIRST_SHARE, _NOTES_A_TASK = 1000, 0.7, 100

Readings = dict[int, Findings]


@dataclass(frozen=True, slots=True)
class Defending:
    """`second` learns the tagger that gives a second opinion."""

    language: str
    scheme: Scheme
    second: Learner | None = None

    @classmethod
    def chosen(cls, defence: str, gold: Sequence[Note], language: str, scheme: Scheme) -> "Defending | None":
        """By the value of the setting `defence`."""
        if defence == "off":
            return None
        if defence == "light" or sum(len(note.spans or ()) for note in gold) < FEWEST_SPANS:
            return cls(language, scheme)
        settings = check_settings(SECOND_ENGINE, SECOND_SETTINGS)
        return cls(language, scheme, ENGINES[SECOND_ENGINE].module.learner(language, scheme, settings))

    def fit_and_measure(
        self,
        learn: Learner,
        notes: Sequence[Note],
        groups: list[list[int]],
        folds: Sequence[list[int]],
        progress: Progress,
        workers: int | None,
        *,
        in_turn: bool,
    ) -> Tagger:
        tasks: list[Task] = [partial(self._read_out_of_fold, learn, notes, fold) for fold in folds]
        (plain, second), *read = run_tasks(
            [partial(self._fit, learn, notes), *tasks], "Training", progress, workers, in_turn=in_turn
        )
        readings: Readings = {at: findings for own in read for at, findings in own.items()}
        weighing = learn_weighing(((notes[at], findings) for at, findings in readings.items()), self.language)
        tagger = Defended(plain, Defence(weighing, second))
        tagger.curve = defended_curve(notes, groups, readings, weighing, plain.scheme, len(folds), progress, workers)
        return tagger

    def _fit(self, learn: Learner, notes: Sequence[Note], progress: Progress) -> tuple[Tagger, Tagger | None]:
        if self.second is None:
            return learn(notes, progress), None

        def report(start: float, share: float, step: str, done: int = 0, total: int | None = None) -> None:
            progress(step, round(_STEPS * (start + share * (done / total if total else 0))), _STEPS)

        plain = learn(notes, partial(report, 0, _FIRST_SHARE))
        return plain, self.second(notes, partial(report, _FIRST_SHARE, 1 - _FIRST_SHARE))

    def _read_out_of_fold(self, learn: Learner, notes: Sequence[Note], fold: list[int], progress: Progress) -> Readings:
        plain, second = self._fit(learn, without_fold(notes, fold), progress)
        return {
            at: with_second_opinion(notes[at].text, findings, second.find(notes[at].text)) if second else findings
            for at, findings in readings_of(plain, notes, fold, unwatched)
        }


def defended_curve(
    notes: Sequence[Note],
    groups: list[list[int]],
    readings: Readings,
    weighing: Weighing,
    scheme: Scheme,
    folds: int,
    progress: Progress = unwatched,
    workers: int | None = None,
) -> LeakCurve:
    """The curve of out-of-fold readings once they are weighed, with the rule that hides what leaks."""
    pairs = list(readings.items())
    parts = min(workers or available_cores(), len(pairs) // _NOTES_A_TASK)
    tasks = [partial(_errors, notes, dict(pairs[part::parts]), weighing, scheme) for part in range(parts)]
    if parts > 1:
        found = {at: own for part in run_tasks(tasks, "Measuring leaks", progress, workers) for at, own in part.items()}
    else:
        found = _errors(notes, readings, weighing, scheme, progress)
    # In one order, so that the stored model does not depend on how many workers there were.
    curve = curve_of(notes, groups, {at: found[at] for at in readings}, scheme, folds)
    return replace(curve, cover=Cover(words_outside(notes[at] for at in readings)))


def _errors(
    notes: Sequence[Note], readings: Readings, weighing: Weighing, scheme: Scheme, progress: Progress
) -> Errors:
    errors: Errors = {}
    for at, findings in readings.items():
        progress("Measuring leaks", len(errors), len(readings))
        errors[at] = errors_in(notes[at], weighing.apply(notes[at].text, findings, scheme))
    return errors
