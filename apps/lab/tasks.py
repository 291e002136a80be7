from collections.abc import Sequence
from dataclasses import replace

from apps.audit.actions import Action
from apps.base.models import in_batches
from apps.base.templatetags.figures import ratio
from apps.corpora.consent import willing
from apps.corpora.core import notes as core
from apps.corpora.models import Layer, Provenance
from apps.corpora.people import patient_records, staff_records
from apps.corpora.reading import notes_seen_by
from apps.corpora.schemes import scheme_of
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.lab import services
from apps.lab.core.analysis import ANALYSIS_VERSION
from apps.lab.core.design import Item
from apps.lab.core.running import Bench, Recipe, run_trials
from apps.lab.core.summaries import predictions_of, summarise
from apps.lab.plans import Contender, Plan
from apps.lab.storing import as_core, store_analysis
from apps.taggers.confined import located
from apps.taggers.core.engines import ENGINES
from apps.taggers.known import known_people
from apps.taggers.rule_sets import rule_set_of
from apps.taggers.tagging import patients_among, patients_seen_in_training
from apps.taggers.training import has_ready_part

EXPERIMENTED = Action("experiment.run", "Ran an experiment")


@job_kind(services.EXPERIMENT, training=True, attempts=2)
def run_experiment(run: Run) -> None:
    run.progress("Reading notes")
    plan, project = Plan.from_dict(run.arguments["plan"]), run.project
    rule_set, made = rule_set_of(project), plan.as_dict() | (known_people(project) if plan.use_known else {})
    parts = [_notes_of(layer) for layer in plan.layers]
    notes = [note for part in parts for note in part]
    bench = Bench(notes, project.language, scheme_of(project), rule_set.rules)
    if plan.use_known:
        records = patient_records({int(note.patient or 0) for note in parts[0]})
        bench = replace(bench, known={str(key): one for key, one in records.items()}, staff=staff_records(project))
    items = [Item(note.patient, note.text, bool(note.spans)) for note in notes]
    splits = plan.splits(items, len(parts[0]))

    with_rules = any("rules" in one.parts for one in plan.contenders)
    inputs = [*plan.layers, *(one.tagger for one in plan.contenders if one.tagger), *([rule_set] * with_rules)]
    with run.write():
        experiment = project.experiments.create(
            job=run.job,
            name=run.arguments["name"],
            gold=plan.gold,
            training=plan.training,
            folds=len(splits),
            provenance=Provenance.record(run.job, "experiment", ANALYSIS_VERSION, inputs=inputs, settings=made),
            created_by=run.actor,
        )
    notices: list[str] = []
    scores: list[str] = []
    for number, (contender, name) in enumerate(zip(plan.contenders, _names(plan.contenders), strict=True), 1):
        step = f"{name[:150]}, {number} of {len(plan.contenders)}"
        outcomes = run_trials(bench, _recipe(contender), plan.trials(contender, items, splits), step, run.progress)
        run.progress(f"Scoring {step}")
        analysis = store_analysis(
            run,
            plan.gold,
            ((notes[at], spans) for at, spans in sorted(predictions_of(outcomes).items())),
            experiment=experiment,
            name=name,
            engine=contender.engine,
            settings=contender.settings,
            tagger=contender.tagger,
            seen_patients=_seen_patients(plan, contender),
            trained_elsewhere=_trained_elsewhere(contender),
            trials=summarise(notes, splits, outcomes),
        )
        notices += outcomes[0].notices
        scores.append(f"{name} {ratio(analysis.scores['strict']['f1'])}")
    summary, link = f"Strict F1: {'; '.join(scores)}.", experiment.get_absolute_url()
    with run.finish(summary=summary, link=link, notices=list(dict.fromkeys(notices)), experiment=str(experiment.id)):
        EXPERIMENTED.record(actor=run.actor, project=project, target=experiment, notes=len(notes))


def _notes_of(layer: Layer) -> list[core.Note]:
    entries = willing(layer.entries.all(), "note").select_related("note").defer("note__folded")
    return [as_core(entry.note, entry.spans) for batch in in_batches(entries, by="note_id") for entry in batch]


def _names(contenders: Sequence[Contender]) -> list[str]:
    """Two taggers may have one name."""
    names = [contender.name for contender in contenders]
    return [f"{name[:190]} #{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]


def _recipe(contender: Contender) -> Recipe:
    if contender.tagger:
        return Recipe(contender.engine, {}, alone=True, folder=contender.tagger.folder)
    alone = any(ENGINES[part].uses_torch for part in contender.parts)
    return Recipe(contender.engine, located(contender.engine, contender.settings), alone)


def _seen_patients(plan: Plan, contender: Contender) -> int:
    if contender.learns and plan.training:
        return patients_among(notes_seen_by(plan.training), notes_seen_by(plan.gold))
    return patients_seen_in_training(contender.tagger, notes_seen_by(plan.gold))


def _trained_elsewhere(contender: Contender) -> bool:
    if contender.tagger:
        return contender.tagger.trained_elsewhere
    return has_ready_part(contender.engine, contender.settings)
