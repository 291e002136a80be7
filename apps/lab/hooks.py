from apps.base.models import in_batches
from apps.corpora.models import Entry
from apps.corpora.reading import spans_in
from apps.jobs.run import Run
from apps.lab.core.analysis import Pairs
from apps.lab.storing import as_core, store_analysis
from apps.taggers.evaluations import after_evaluation
from apps.taggers.models import Evaluation


@after_evaluation
def analyse_errors(run: Run, evaluation: Evaluation) -> None:
    gold, tagger = evaluation.gold, evaluation.tagger
    entries = Entry.seen_by(run.job).filter(layer=evaluation.predicted).select_related("note").defer("note__folded")

    def pairs() -> Pairs:
        done = 0
        for batch in in_batches(entries, by="note_id"):
            run.progress("Analysing errors", done, gold.note_count)
            truth = spans_in(gold, [entry.note for entry in batch])
            yield from ((as_core(one.note, truth[one.note_id]), one.spans) for one in batch if one.note_id in truth)
            done += len(batch)

    store_analysis(
        run,
        gold,
        pairs(),
        evaluation=evaluation,
        name=evaluation.predicted.name,
        engine=evaluation.provenance.settings["engine"],
        settings=tagger.settings if tagger else {},
        tagger=tagger,
        seen_patients=evaluation.seen_patients,
        trained_elsewhere=bool(tagger and tagger.trained_elsewhere),
    )
