from uuid import UUID

from celery import shared_task

from apps.jobs import broker, worker


@shared_task(name=broker.TASK)
def run_job(job_id: str) -> None:
    worker.work_on(UUID(job_id))
