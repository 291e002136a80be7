from apps.base.core.progress import Progress
from apps.base.templatetags.figures import counted
from apps.formats.core.reading import ReadReport
from apps.jobs.run import Run

_COUNT_SHOWN_EVERY = 1000


def percent_read(run: Run, report: ReadReport, noun: str) -> Progress:
    """The readers count bytes, which mean little to a person: show the share, and the rows so far."""

    def progress(step: str, done: int = 0, total: int | None = None) -> None:
        so_far = report.count - report.count % _COUNT_SHOWN_EVERY
        step = f"Read {counted(so_far, noun)}; per cent of the file" if so_far else "Per cent of the file read"
        run.progress(step, 100 * done // total if total else 0, 100)

    return progress
