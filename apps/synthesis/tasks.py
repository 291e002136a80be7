from apps.corpora.storing import forget_patients_without_notes
from apps.jobs.kinds import job_kind
from apps.jobs.models import Job, State
from apps.synthesis.services import TRAIN, WRITE_PROSE, WRITE_TERMS
from apps.synthesis.training import close_run, train_generator
from apps.synthesis.writing import write_corpus


def _forget_patients(job: Job) -> None:
    if job.state != State.SUCCEEDED:
        forget_patients_without_notes(job.project)


# A run that gives up has paid for nothing, so it gets more starts than other jobs.
job_kind(TRAIN, training=True, resumes=True, attempts=5, tidy=close_run)(train_generator)
job_kind(WRITE_PROSE, training=True, tidy=_forget_patients)(write_corpus)
job_kind(WRITE_TERMS, tidy=_forget_patients)(write_corpus)
