"""The two steps that make gold: to train on, from the rules' suggestions, and to test on, blind."""

from dataclasses import replace
from math import ceil
from typing import Any

from apps.annotation.core.effort import estimate
from apps.annotation.models import Assignment, Batch, Item
from apps.annotation.services.batches import DRAW, ROUND
from apps.annotation.services.gold import items_of, pool_of
from apps.annotation.services.plans import Plan, eligible_notes, timings_of
from apps.base.templatetags.figures import counted
from apps.oversight.checklist.position import Position
from apps.oversight.samples.planning import shape_of
from apps.projects.models import Role
from apps.projects.steps import Need, Step

TRAINING, TEST = Batch.Purpose.TRAINING.value, Batch.Purpose.TEST.value
# Starting points, of which a small corpus gives each a third. The lab's learning curve says whether more would help.
FIRST_NOTES = {TRAINING: 200, TEST: 100}


def training_gold(at: Position) -> Step:
    title, layer = "Annotate from the rules’ suggestions", at.training_layer
    if at.is_improving and at.sample and at.sample.training_batch:
        corpus = at.sample.training_batch.corpus
        if pool_of(corpus, TRAINING).has_news:
            detail = f"The gold of {at.sample.name.lower()} is in no version yet. Freeze one to train on it."
            return Step(title, detail, at.url("annotation:gold"), "Freeze it")
    if version := at.version(TRAINING):
        detail = f"{version.layer.name} has {counted(version.layer.note_count, 'note')}."
        return Step(title, detail, version.get_absolute_url(), "Open", done=True)
    begun = _under_way(at, title, TRAINING)
    if layer and not begun:
        detail = f"Not needed: {counted(layer.note_count, 'note')} of {layer.corpus.name} came with gold."
        return Step(title, detail, layer.corpus.get_absolute_url(), "Open", done=True)
    detail = "The built-in rules tag what they can, and annotators correct them. A tagger learns from the result."
    step = begun or _to_draw(at, title, detail, "Draw a batch", TRAINING, suggestions="on", tagger="")
    return step.skipped() if at.tagger or at.release else step


def test_gold(at: Position) -> Step:
    title = "Annotate a blind test set"
    if layer := at.test_layer:
        detail = f"{counted(layer.note_count, 'note')} of {layer.corpus.name} to test on, in the layer “{layer.name}”."
        return Step(title, detail, at.url("taggers:evaluate", gold=layer.id), "Open", done=True)
    detail = "Other patients, at random and with no suggestions, show what the tagger misses."
    if at.version(TEST):
        detail = f"The test gold so far is biased, or was trained on. {detail}"
    step = _under_way(at, title, TEST) or _to_draw(at, title, detail, "Draw a test set", TEST, cap=1)
    if at.release:
        return step.skipped()
    if at.corpus and any(one.corpus == at.corpus and one.note_count >= at.corpus.note_count for one in at.imported):
        detail = "All notes came with gold, in one layer. Cross-validate on it, or import other patients to test on."
        return Step(title, detail, at.url("lab:list"), "Open the lab", optional=True)
    return step


def waiting_for_annotators(at: Position, title: str, batches: list[Batch], url: str) -> Step | None:
    """The step while these batches have notes to annotate, with how much that is."""
    left = Assignment.objects.unfinished().willing().filter(item__batch__in=batches)
    rows = list(left.values_list("item", "item__note__patient", "item__length"))
    if not rows:
        return None
    notes, patients, lengths = zip(*rows, strict=True)
    effort = estimate(len(set(notes)), len(rows), sum(lengths), timings_of(at.project))
    need = Need(effort.notes, len(set(patients)), effort.hours, is_timed=bool(effort.timed_notes))
    if not at.people(Role.ANNOTATOR):
        detail = "The notes are drawn, but nobody is an annotator. Invite someone, or take the role yourself."
        return Step(title, detail, at.url("projects:people"), "Find annotators", need=need)
    return Step(title, "Annotators find the notes under Annotate.", url, "See progress", need=need)


def _under_way(at: Position, title: str, purpose: str) -> Step | None:
    if drawing := at.running(title, DRAW, ROUND, purpose=purpose):
        return drawing
    batches = list(at.project.batches.filter(purpose=purpose).select_related("corpus"))
    if not batches:
        return None
    if step := waiting_for_annotators(at, title, batches, batches[-1].get_absolute_url()):
        return step
    corpus = batches[-1].corpus
    if disputed := items_of(corpus, purpose).exclude(state=Item.State.GOLD).count():
        detail = f"{counted(disputed, 'note')} to adjudicate."
        if at.access.holds([Role.ADJUDICATOR]):
            return Step(title, detail, at.url("annotation:adjudications"), "Settle them")
        if at.people(Role.ADJUDICATOR):
            return Step(title, detail, batches[-1].get_absolute_url(), "See progress")
        return Step(title, f"{detail} Nobody has that role yet.", at.url("projects:people"), "Find an adjudicator")
    if (pool := pool_of(corpus, purpose)).has_news:
        detail = f"Annotators have finished {counted(pool.gold_notes, 'note')}. Freeze a version to use them."
        return Step(title, detail, at.url("annotation:gold"), "Freeze it")
    return None


def _to_draw(at: Position, title: str, detail: str, button: str, purpose: str, **filled: Any) -> Step:
    if at.corpus is None:
        return Step(title, detail, at.url("annotation:new-batch", purpose=purpose), button)
    shape, cap = shape_of(at.corpus), filled.get("cap", Plan.cap)
    a_patient = shape.frame.notes_read(cap)
    size = min(FIRST_NOTES[purpose], ceil(shape.frame.patients * a_patient / 3))
    # A note that two people annotate waits for both, and then for an adjudicator.
    twice = Plan.double_share if at.people(Role.ANNOTATOR) > 1 and at.people(Role.ADJUDICATOR) else 0
    filled |= {"corpus": at.corpus.id, "purpose": purpose, "size": size, "double_share": round(100 * twice)}
    step = Step(title, detail, at.url("annotation:new-batch", **filled), button)
    if not eligible_notes(Plan(at.corpus, size, purpose=purpose)).exists():
        return replace(step, detail=f"No patient of {at.corpus.name} is left to draw for this.", optional=True)
    effort = shape.effort(at.corpus, size, twice)
    return replace(step, need=Need(size, ceil(size / a_patient), effort.hours, is_timed=bool(effort.timed_notes)))
