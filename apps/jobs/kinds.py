"""The kinds of job. Each app registers its own in its `tasks`."""

from collections.abc import Callable
from dataclasses import dataclass

from apps.jobs.models import Job
from apps.jobs.run import Run

Handler = Callable[[Run], None]


@dataclass(frozen=True, slots=True)
class JobKind:
    name: str
    handler: Handler
    training: bool
    attempts: int
    cancellable: bool
    tidy: Callable[[Job], None] | None

    @property
    def queue(self) -> str:
        return "training" if self.training else "default"


KINDS: dict[str, JobKind] = {}


def job_kind(
    name: str,
    *,
    training: bool = False,
    attempts: int = 3,
    cancellable: bool = True,
    tidy: Callable[[Job], None] | None = None,
) -> Callable[[Handler], Handler]:
    """Register a handler, which ends by entering `run.finish`.

    A `training` job runs in a process of its own, on a queue of its own. `attempts` counts the starts that a job gets
    when its workers die; an error is never retried. `tidy` runs after the job has ended in any way, at least once.
    """

    def register(handler: Handler) -> Handler:
        KINDS[name] = JobKind(name, handler, training, attempts, cancellable, tidy)
        return handler

    return register
