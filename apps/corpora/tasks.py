from apps.base.templatetags.figures import counted
from apps.corpora import indexing
from apps.corpora.models import Corpus, Note, Segment
from apps.corpora.services import DELETE, INDEX, start_indexing
from apps.corpora.storing import forget_patients_without_notes
from apps.jobs.kinds import follower, job_kind
from apps.jobs.models import Job, State
from apps.jobs.run import Run
from apps.jobs.tidying import delete_in_batches


@job_kind(DELETE, cancellable=False)
def delete_corpus(run: Run) -> None:
    doomed = Corpus.with_drafts.filter(job=run.job)
    run.progress("Deleting notes")
    delete_in_batches(Note.with_drafts.filter(corpus__in=doomed), run.write)
    delete_in_batches(Segment.with_drafts.filter(corpus__in=doomed), run.write)
    forget_patients_without_notes(run.project)
    with run.finish(summary="The corpus and its notes are deleted."):
        doomed.delete()


@follower
def keep_the_index_up(job: Job) -> None:
    """After any job, so that indexing which was cancelled or failed is tried again, though never in a loop."""
    if job.state == State.SUCCEEDED and indexing.lagging(Corpus.objects.filter(project=job.project_id)):
        start_indexing(actor=job.created_by, project=job.project)


@job_kind(INDEX)
def index_notes(run: Run) -> None:
    corpora = indexing.lagging(Corpus.objects.filter(project=run.project))
    count = sum(indexing.extend(corpus, run.job, run.write, run.progress) for corpus in corpora)
    with run.finish(summary=f"Indexed {counted(count, 'note')} for search.", notes=count):
        pass
