"""The kinds of job. Each app registers its own in its `tasks`."""

from collections.abc import Callable
from dataclasses import dataclass

from apps.jobs.claims import PartWork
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
    resumes: bool = False
    alone: bool = False
    parts: Callable[[Run], PartWork] | None = None

    @property
    def queue(self) -> str:
        return "training" if self.training else "default"


KINDS: dict[str, JobKind] = {}
FOLLOWERS: list[Callable[[Job], None]] = []


def follower(follow: Callable[[Job], None]) -> Callable[[Job], None]:
    """Register what a higher app does after any job has ended, in any way. It is called at least once."""
    FOLLOWERS.append(follow)
    return follow


def job_kind(
    name: str,
    *,
    training: bool = False,
    attempts: int = 3,
    cancellable: bool = True,
    tidy: Callable[[Job], None] | None = None,
    resumes: bool = False,
    alone: bool = False,
    parts: Callable[[Run], PartWork] | None = None,
) -> Callable[[Handler], Handler]:
    """Register a handler, which ends by entering `run.finish`.

    A `training` job runs in a process of its own, on a queue of its own. `attempts` counts the starts that a job gets
    when its workers die; an error is never retried. `tidy` runs after the job has ended in any way, at least once.
    A training job that `resumes` keeps checkpoints, and so starts again when its own process dies, too.
    While a job that runs `alone` is unfinished, its project starts no other.
    If the handler calls `parts.share`, then `parts` readies any other worker to take some of the work.
    """

    def register(handler: Handler) -> Handler:
        KINDS[name] = JobKind(name, handler, training, attempts, cancellable, tidy, resumes, alone, parts)
        return handler

    return register
