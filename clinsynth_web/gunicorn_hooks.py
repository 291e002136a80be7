"""Gunicorn's settings file. Its processes count their requests in one folder, which lasts as long as it does."""

import gc
import os
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.base.logs import log_what_escapes

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
# The counts are mapped files, and writing to one on a full disk kills the process.
_IN_MEMORY = Path("/dev/shm")


def on_starting(_: Any) -> None:
    os.environ.pop(_FOLDER, None)
    if os.environ.get("CLINSYNTH_METRICS_TOKEN"):
        os.environ[_FOLDER] = tempfile.mkdtemp(prefix="clinsynth-", dir=_IN_MEMORY if _IN_MEMORY.is_dir() else None)


def post_worker_init(_: Any) -> None:
    log_what_escapes()
    # A thread waits this long for a busy one after each of its queries. The default is five times as long.
    sys.setswitchinterval(0.001)
    # Or every full collection would stop all requests while it walks what has been imported.
    import_module(settings.ROOT_URLCONF)
    gc.freeze()


def on_exit(_: Any) -> None:
    if folder := os.environ.get(_FOLDER):
        shutil.rmtree(folder, ignore_errors=True)
