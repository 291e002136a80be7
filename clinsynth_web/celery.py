"""The Celery app. Start a worker with `celery -A clinsynth_web.celery worker -Q default` (or `-Q training`)."""

import os
import warnings
from typing import Any

from celery import Celery, signals
from celery.exceptions import SecurityWarning

from apps.base.logs import log_what_escapes

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinsynth_web.settings")

app = Celery("clinsynth")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()

# Its warning about running as root is for the sake of pickled messages. These are JSON, and carry only an id.
warnings.filterwarnings("ignore", category=SecurityWarning)


@signals.setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


@signals.worker_init.connect
def keep_notes_out_of_stderr(**_: Any) -> None:
    log_what_escapes()


@signals.worker_ready.connect
def start_sweeper(**_: Any) -> None:
    from apps.jobs.sweeper import sweep_in_background

    sweep_in_background()


@signals.worker_ready.connect
def start_mailer(**_: Any) -> None:
    from apps.notices.mailing import mail_in_background

    mail_in_background()
