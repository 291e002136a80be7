from apps.corpora.models import Corpus, Note
from apps.corpora.services import DELETE
from apps.corpora.storing import forget_patients_without_notes
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.jobs.tidying import delete_in_batches


@job_kind(DELETE, cancellable=False)
def delete_corpus(run: Run) -> None:
    doomed = Corpus.with_drafts.filter(job=run.job)
    run.progress("Deleting notes")
    delete_in_batches(Note.with_drafts.filter(corpus__in=doomed), run.write)
    forget_patients_without_notes(run.project)
    with run.finish(summary="The corpus and its notes are deleted."):
        doomed.delete()
