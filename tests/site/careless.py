"""A process that loads this makes every mistake that could put a note on its standard error."""

import os
import threading
import warnings

MARKER = "Zyxq"


class _Untidy:
    def __del__(self):
        raise KeyError(MARKER)


def blunder(*_, **__):
    warnings.warn(f"unknown class {MARKER}", stacklevel=1)
    thread = threading.Thread(target=int, args=[MARKER])
    thread.start()
    thread.join()
    _Untidy()
    raise RuntimeError(MARKER)


def as_command(target):
    """Run the command line with `blunder` in the place of `target`."""
    from unittest.mock import patch

    from clinsynth_web.cli import main

    with patch(target, blunder):
        main()


def site():
    """For gunicorn: an error that Django does not see, as when a download breaks off."""
    import clinsynth_web.wsgi  # noqa: F401

    return blunder


def as_worker():
    from celery.signals import worker_ready

    from clinsynth_web.celery import app
    from clinsynth_web.supervisor import worker_arguments

    worker_ready.connect(blunder)
    worker_ready.connect(lambda **_: os._exit(0), weak=False)
    arguments = worker_arguments("default", 1)
    app.worker_main(arguments[arguments.index("worker") :])
