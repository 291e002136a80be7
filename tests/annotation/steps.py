"""Getting a project to the point that a test is about, through the real services."""

from uuid import uuid4

from apps.annotation.core.marks import Mark
from apps.annotation.models import Batch
from apps.annotation.services import editing, queue
from apps.annotation.services.batches import start_batch
from apps.annotation.services.plans import Plan
from apps.corpora.core.notes import Note
from tests.factories import finished


def corpus_of(team, *texts, patient=None):
    return team.corpus([Note(f"n{number}", text, patient) for number, text in enumerate(texts)])


def draw(team, corpus, **settings):
    """A batch of the whole corpus, each note for one annotator, unless `settings` say otherwise."""
    plan = Plan(corpus, **{"size": corpus.note_count, "cap": 100, "double_share": 0, "seed": 1, **settings})
    return Batch.objects.get(id=finished(start_batch(actor=team.manager, plan=plan)).result["batch"])


def take(team, user, batch=None):
    assignment = queue.next_assignment(team.access(user), batch)
    if assignment:
        queue.open_assignment(team.access(user), assignment)
    return assignment


def edit(user, assignment, **change):
    assignment.refresh_from_db()
    made = editing.Edit(uuid4().hex, assignment.revision, **change)
    return editing.save_assignment(actor=user, assignment=assignment, edit=made)


def finish(user, assignment, spans):
    """Leave exactly these spans, as (start, end, label), and finish."""
    assignment.refresh_from_db()
    if assignment.finished:
        assignment = edit(user, assignment, action="reopen")
    marks = [Mark(*span) for span in spans]
    return edit(user, assignment, add=marks, remove=assignment.marks, action="finish" if marks else "finish_empty")


def annotated_twice(team, text, first, second, **settings):
    """One note, finished by `team.annotator` and by `team.second`. Returns their assignments."""
    team.second = team.add("second", "annotator")
    draw(team, corpus_of(team, text), double_share=1, **settings)
    pairs = ((team.annotator, first), (team.second, second))
    return [finish(user, take(team, user), spans) for user, spans in pairs]


def finish_as_imported(team, user, batch):
    """Annotate all that the batch gives this person exactly as the corpus's imported layer has it."""
    layer = batch.corpus.layers.get(origin="imported")
    while assignment := take(team, user, batch):
        finish(user, assignment, triples(layer.entries.get(note=assignment.item.note).data))


def triples(spans):
    return [(span["start"], span["end"], span["label"]) for span in spans]
