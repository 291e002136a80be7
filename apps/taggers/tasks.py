from collections.abc import Iterator
from contextlib import closing

from django.db.models import QuerySet

from apps.audit.actions import Action
from apps.base.models import refresh_statistics
from apps.base.templatetags.figures import counted, percent, ratio
from apps.corpora.core import notes as core
from apps.corpora.core.scores import SCORES_VERSION
from apps.corpora.core.scoring import leaks, score
from apps.corpora.models import Corpus, Entry, Layer, Note, Provenance
from apps.corpora.reading import notes_seen_by, patient_ranges, spans_in
from apps.corpora.storing import new_entry
from apps.corpora.summaries import summarise_layer
from apps.jobs.kinds import job_kind
from apps.jobs.parts import share
from apps.jobs.run import Run
from apps.taggers import services
from apps.taggers.core import engines
from apps.taggers.evaluations import FOLLOW_UPS
from apps.taggers.importing import import_draft, upload_of
from apps.taggers.known import known_people
from apps.taggers.models import TAGGING_VERSION, Evaluation, Tagger, Tagging, name_of
from apps.taggers.tagging import chosen_tagger, inputs_of, load_tagger, patients_seen_in_training, tag_notes
from apps.taggers.tagging_parts import TaggingParts
from apps.taggers.training import TRAINED, combine_draft, train_draft

COMBINED = Action("tagger.combine", "Combined taggers")
IMPORTED = Action("tagger.import", "Imported a tagger")
TAGGED = Action("tagger.tag", "Tagged a corpus")
EVALUATED = Action("tagger.evaluate", "Evaluated a tagger")

LEAKS_LISTED = 100


@job_kind(services.TRAIN, training=True, attempts=2)
def train(run: Run) -> None:
    given = run.arguments
    layers = [Layer.objects.get(id=layer) for layer in given["layers"]]
    tagger = train_draft(run, layers=layers, engine=given["engine"], name=given["name"], settings=given["settings"])
    summary = f"Trained on {counted(tagger.span_count, 'span')} in {counted(tagger.note_count, 'note')}."
    _publish(run, tagger, TRAINED, "The classifier is ready." if tagger.origin == Tagger.Origin.READY else summary)


@job_kind(services.COMBINE, training=True, attempts=2)
def combine(run: Run) -> None:
    given = run.arguments
    members = [Tagger.objects.get(id=member) if member else None for member in given["members"]]
    tagger = combine_draft(run, members=members, combine=given["combine"], name=given["name"])
    _publish(run, tagger, COMBINED, f"Combined {counted(len(members), 'tagger')}.")


# A second attempt would begin by sweeping the upload away.
@job_kind(services.IMPORT, training=True, attempts=1, tidy=lambda job: upload_of(job).unlink(missing_ok=True))
def import_model(run: Run) -> None:
    tagger = import_draft(run, name=run.arguments["name"])
    _publish(run, tagger, IMPORTED, "The model is imported. Evaluate it on your own notes before you rely on it.")


def _publish(run: Run, tagger: Tagger, action: Action, summary: str) -> None:
    with run.finish(summary=summary, link=tagger.get_absolute_url(), notices=tagger.notices, tagger=str(tagger.id)):
        action.record(actor=run.actor, project=run.project, target=tagger, notes=tagger.note_count)


@job_kind(services.TAG, parts=TaggingParts.joining)
def tag(run: Run) -> None:
    corpus = Corpus.objects.get(id=run.arguments["corpus"])
    tagger, engine, layer, provenance = _prepare(run, corpus, corpus, "tag", TAGGING_VERSION)
    with closing(TaggingParts(run, layer, tagger, engine)) as work:
        share(run, work, patient_ranges(corpus.notes.all()), corpus.note_count)
    _summarise(run, layer)
    summary = f"Found {counted(layer.span_count, 'span')} in {counted(layer.note_count, 'note')}."
    link = f"{corpus.get_absolute_url()}?layer={layer.id}"
    with run.finish(summary=summary, link=link, notices=engine.notices, corpus=str(corpus.id), layer=str(layer.id)):
        Tagging.objects.create(job=run.job, layer=layer, provenance=provenance)
        TAGGED.record(actor=run.actor, project=run.project, target=layer, tagger=tagger.id if tagger else None)


@job_kind(services.EVALUATE)
def evaluate(run: Run) -> None:
    gold = Layer.objects.get(id=run.arguments["gold"])
    tagger, engine, layer, provenance = _prepare(run, gold.corpus, gold, "score", SCORES_VERSION)
    first_leaks: list[tuple[int, int, int, str]] = []

    def pairs() -> Iterator[tuple[core.Note, tuple[core.Span, ...]]]:
        for batch in _tag_into(run, layer, engine, notes_seen_by(gold)):
            truth = spans_in(gold, [row for row, _ in batch])
            for row, predicted in batch:
                if len(first_leaks) < LEAKS_LISTED:
                    missed = leaks(row.text, truth[row.id], predicted)
                    first_leaks.extend((row.id, span.start, span.end, span.label) for span in missed)
                yield row.as_core(truth[row.id]), predicted

    scores = score(pairs())
    seen = patients_seen_in_training(tagger, notes_seen_by(gold))
    with run.write():
        evaluation = Evaluation.objects.create(
            job=run.job,
            project=run.project,
            tagger=tagger,
            gold=gold,
            predicted=layer,
            max_leak_rate=run.arguments["max_leak_rate"],
            scores=scores.as_dict(),
            first_leaks=first_leaks[:LEAKS_LISTED],
            seen_patients=seen,
            provenance=provenance,
            created_by=run.actor,
        )
    for follow_up in FOLLOW_UPS:
        follow_up(run, evaluation)
    with run.finish(
        summary=f"Strict F1 {ratio(scores.strict.f1)}, leak rate {percent(scores.leak_rate, 2)}.",
        link=evaluation.get_absolute_url(),
        notices=[*engine.notices, *evaluation.warnings],
        evaluation=str(evaluation.id),
    ):
        EVALUATED.record(actor=run.actor, project=run.project, target=evaluation, notes=notes_seen_by(gold).count())


def _prepare(
    run: Run, corpus: Corpus, source: Corpus | Layer, method: str, version: int
) -> tuple[Tagger | None, engines.Tagger, Layer, Provenance]:
    run.progress("Loading the tagger")
    tagger = chosen_tagger(run.arguments)
    inputs = [source, *inputs_of(run.project, tagger)]
    engine = load_tagger(run.project, tagger)
    budget = run.arguments["max_leak_rate"]
    name = name_of(tagger)[:170] + (f", {budget * 100:g}% budget" if budget else "")
    made = {"engine": engine.engine, "engine_version": engine.version, "max_leak_rate": budget}
    with run.write():
        layer = corpus.layers.create(job=run.job, name=name, origin=Layer.Origin.TAGGER, created_by=run.actor)
        made |= known_people(run.project)
        return tagger, engine, layer, Provenance.record(run.job, method, version, inputs=inputs, settings=made)


def _tag_into(
    run: Run, layer: Layer, engine: engines.Tagger, notes: QuerySet[Note]
) -> Iterator[list[tuple[Note, tuple[core.Span, ...]]]]:
    """Fill a draft layer with the tagger's spans, yielding each batch once it is stored."""
    for patients in tag_notes(engine, notes, progress=run.progress, max_leak_rate=run.arguments["max_leak_rate"]):
        batch = [(row, note.spans or ()) for one in patients for row, note in zip(one.rows, one.notes, strict=True)]
        with run.write():
            Entry.objects.bulk_create(new_entry(run.job, layer, row, spans) for row, spans in batch)
        yield batch
    _summarise(run, layer)


def _summarise(run: Run, layer: Layer) -> None:
    run.progress("Counting")
    refresh_statistics(Entry)
    summarise_layer(layer, run.job)
    with run.write():
        layer.save()
