"""What one tagger's trials show besides its errors: each fold, its curves, and its times."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from apps.corpora.core.notes import Note
from apps.corpora.core.scores import ratio
from apps.lab.core.curves import counts_by_patient, point
from apps.lab.core.design import Split
from apps.lab.core.running import Outcome, Predictions


def predictions_of(outcomes: Sequence[Outcome]) -> Predictions:
    return {at: spans for outcome in outcomes for at, spans in outcome.predictions.items()}


def summarise(notes: Sequence[Note], splits: Sequence[Split], outcomes: Sequence[Outcome]) -> dict[str, Any]:
    predictions = predictions_of(outcomes)
    folds = [
        {"fold": number, "notes": len(split.test)}
        | point([counts_by_patient(notes, {at: predictions[at] for at in split.test})])
        for number, split in enumerate(splits, 1)
    ]
    return {
        "folds": folds,
        "by_size": _by_size(notes, [outcome for outcome in outcomes if not outcome.trial.by_iteration]),
        "by_iteration": _by_iteration([outcome for outcome in outcomes if outcome.trial.by_iteration]),
        "time": _time(notes, [outcome for outcome in outcomes if outcome.trial.is_main]),
    }


def _by_size(notes: Sequence[Note], outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    shares = sorted({outcome.trial.share for outcome in outcomes})
    points = []
    for share in shares if len(shares) > 1 else ():
        own = [outcome for outcome in outcomes if outcome.trial.share == share]
        trained = [outcome.trial.split.train for outcome in own]
        patients = round(fmean(len({notes[at].patient_key for at in train}) for train in trained))
        size = {"share": share, "notes": round(fmean(map(len, trained))), "patients": patients}
        points.append(size | point([outcome.counts for outcome in own]))
    return points


def _by_iteration(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """Only steps that every fold reached, so that each point is of the same patients."""
    steps = set.intersection(*(set(outcome.by_step) for outcome in outcomes)) if outcomes else set()
    return [{"step": step} | point([outcome.by_step[step] for outcome in outcomes]) for step in sorted(steps)]


def _time(notes: Sequence[Note], outcomes: Sequence[Outcome]) -> dict[str, Any]:
    trained = [outcome for outcome in outcomes if outcome.trial.split.train]
    tagged = sum(len(notes[at].text) for outcome in outcomes for at in outcome.trial.split.test)
    clock, processor = (sum(outcome.tagging[which] for outcome in outcomes) for which in (0, 1))
    learnt = sum(len(outcome.trial.split.train) for outcome in trained)
    return {
        "trainings": len(trained),
        "training_notes": ratio(learnt, len(trained)),
        "training_seconds": ratio(sum(outcome.training[0] for outcome in trained), len(trained)),
        "training_cpu_seconds": ratio(sum(outcome.training[1] for outcome in trained), len(trained)),
        "tagging_seconds": clock,
        "characters_a_second": ratio(tagged, clock),
        "characters_a_cpu_second": ratio(tagged, processor),
    }
