from apps.base.core.progress import Progress
from apps.jobs.run import Run

_MEGABYTES_FROM = 20 * 1024**2


def bytes_read(run: Run) -> Progress:
    """The readers count bytes, which make numbers too long to read."""

    def progress(step: str, done: int = 0, total: int | None = None) -> None:
        name, unit = ("Megabytes", 1024**2) if (total or 0) >= _MEGABYTES_FROM else ("Kilobytes", 1024)
        run.progress(f"{name} read", done // unit, total // unit if total else None)

    return progress
