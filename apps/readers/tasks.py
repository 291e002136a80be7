from apps.audit.actions import Action
from apps.base.templatetags.figures import counted
from apps.corpora.models import Provenance
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.readers.making import choosing
from apps.readers.making.plans import CandidatePlan, plan_from
from apps.readers.making.storing import store_corpus
from apps.readers.models import Study
from apps.readers.models.studies import STUDY_VERSION
from apps.readers.services.studies import FROM_CANDIDATES, FROM_RELEASE

BUILT = Action("study.build", "Built a corpus for a reader study")


@job_kind(FROM_CANDIDATES, training=True, attempts=2)
@job_kind(FROM_RELEASE)
def build_corpus(run: Run) -> None:
    run.progress("Reading notes")
    given, project = run.arguments, run.project
    plan, kinds = plan_from(given["plan"]), given["kinds"]
    study = Study.objects.get(id=given["study"]) if given["study"] else None
    if isinstance(plan, CandidatePlan):
        chosen = choosing.from_candidates(run, plan, kinds, study)
    else:
        chosen = choosing.from_release(run, plan, kinds, study)
    run.progress("Preparing the notes for readers")
    practice = choosing.practice_for(chosen, plan.seed)
    name = (given["corpus_name"] or plan.source_name)[:190]
    if study and study.corpora.filter(name=name).exists():
        name = f"{name} ({study.corpora.count() + 1})"
    with run.write():
        made = Provenance.record(run.job, "reader study", STUDY_VERSION, inputs=chosen.gold, settings=plan.as_dict())
        study = study or project.studies.create(
            job=run.job, name=given["name"], kinds=kinds, terms=given["terms"], created_by=run.actor
        )
    corpus = store_corpus(run, study, name, chosen, practice, made, plan.seed)
    # Counts of leaks stay out of the job, which a manager who goes on to read can see.
    summary = f"{counted(corpus.note_count, 'note')} ready for readers."
    with run.finish(summary=summary, link=study.get_absolute_url(), study=str(study.id), corpus=str(corpus.id)):
        BUILT.record(actor=run.actor, project=project, target=study, corpus=corpus.id, notes=corpus.note_count)
