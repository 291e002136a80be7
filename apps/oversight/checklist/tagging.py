"""The steps that make a tagger and measure it."""

from apps.annotation.services.batches import ROUND
from apps.base.templatetags.figures import counted, percent, ratio
from apps.oversight.checklist.position import Position
from apps.projects.steps import Step
from apps.taggers.services import EVALUATE, TRAIN


def train(at: Position) -> Step:
    title, tagger, layer = "Train a tagger", at.tagger, at.training_layer
    url = at.url("taggers:train", **({"layers": layer.id} if layer else {}))
    has_news = tagger and layer and layer.created_at > tagger.created_at and (at.is_improving or not at.release)
    if tagger and not has_news:
        learnt = f"learnt from {counted(tagger.note_count, 'note')}"
        detail = f"{tagger.name} {'was trained elsewhere' if tagger.trained_elsewhere else learnt}."
        return Step(title, detail, tagger.get_absolute_url(), "Open", done=True)
    if running := at.running(title, TRAIN, ROUND):
        return running
    if tagger and layer:
        return Step(title, f"{layer.name} is newer than {tagger.name}.", url, "Train again")
    step = Step(title, "It learns from annotated notes to find the identifiers in new ones.", url, "Train a tagger")
    if at.release and not (at.is_improving and layer and layer.created_at > at.release.created_at):
        return step.skipped()
    return step


def measure(at: Position) -> Step:
    title, evaluation = "Measure what it misses", at.evaluation if at.tagger or at.release else None
    if evaluation and not evaluation.seen_patients:
        scores = evaluation.scores
        detail = (
            f"On {evaluation.gold.corpus.name}, “{evaluation.tagger_name}” has a strict F1 of "
            f"{ratio(scores['strict']['f1'])} and a leak rate of {percent(scores['leak_rate'], 2)}."
        )
        return Step(title, detail, evaluation.get_absolute_url(), "Open", done=True)
    if running := at.running(title, EVALUATE):
        return running
    chosen = {"tagger": at.tagger, "gold": at.test_layer}
    url = at.url("taggers:evaluate", **{name: row.id for name, row in chosen.items() if row})
    detail = "Score the tagger on annotated notes of patients whom it has never seen."
    if at.release and not has_better_tagger(at):
        return Step(title, detail, url, "Evaluate").skipped()
    # With nothing unseen to score against, this must not stand in the way of the release, which an audit measures.
    is_futile = at.test_layer is None or (evaluation is not None and evaluation.gold_id == at.test_layer.id)
    if evaluation:
        detail = f"It was scored on patients whom it had learnt from, which flatters it. {detail}"
    return Step(title, detail, url, "Evaluate", optional=bool(at.tagger) and is_futile)


def has_better_tagger(at: Position) -> bool:
    return bool(at.is_improving and at.release and at.tagger and at.tagger.created_at > at.release.created_at)
