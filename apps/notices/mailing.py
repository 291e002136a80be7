"""Mailing notices, from the workers. Any number may do so at once, and a mail that fails is tried again."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import close_old_connections
from django.db.models import F
from django.template.loader import render_to_string
from django.utils import timezone

from apps.notices.models import Notice
from apps.notices.services import notices_of

logger = logging.getLogger(__name__)

# The waits double from two minutes, so the last attempt comes after almost three days.
MOST_ATTEMPTS = 12
_MAIL_SECONDS, _REMINDER_SECONDS = 10, 600

Reminder = Callable[[], None]

REMINDERS: list[Reminder] = []


def reminder(remind: Reminder) -> Reminder:
    """Register work that each worker runs every few minutes. It should `notify` with `once`."""
    REMINDERS.append(remind)
    return remind


def send_reminders() -> None:
    for remind in REMINDERS:
        try:
            remind()
        except Exception:
            logger.exception("A reminder failed, and will be tried again")


def send_due() -> None:
    if not settings.MAIL_NOTICES:
        return
    for notice in Notice.objects.filter(mail_due__lte=timezone.now()).select_related("user", "project").reverse()[:200]:
        row, attempt = Notice.objects.filter(id=notice.id), notice.mail_attempts + 1
        retry = timezone.now() + timedelta(minutes=2**attempt) if attempt < MOST_ATTEMPTS else None
        # Booking the next attempt first is the claim, and also covers a worker that dies while it sends.
        if not row.filter(mail_due=notice.mail_due).update(mail_due=retry, mail_attempts=F("mail_attempts") + 1):
            continue
        user = notice.user
        if not (user.is_active and user.email and notices_of(user).filter(id=notice.id).exists()):
            row.update(mail_due=None)
            continue
        try:
            _mail(notice).send()
        except (OSError, ValueError) as error:  # SMTP's and TLS's errors are among the first.
            logger.warning("Attempt %d to mail %s failed with %s", attempt, notice, type(error).__name__)
        else:
            row.update(mail_due=None, mailed_at=timezone.now())


def _mail(notice: Notice) -> EmailMessage:
    link = settings.SITE_URL + notice.get_absolute_url() if settings.SITE_URL else ""
    body = render_to_string("notices/mail.txt", {"notice": notice, "link": link})
    headers = {"Auto-Submitted": "auto-generated"}
    return EmailMessage(f"[ClinSynth] {notice.title}", body, to=[notice.user.email], headers=headers)


def mail_in_background() -> None:
    """In a thread of its own, so that a slow mail server holds up no job."""

    def keep_mailing() -> None:
        reminded = -float("inf")
        while True:
            time.sleep(_MAIL_SECONDS)
            try:
                close_old_connections()
                if time.monotonic() - reminded > _REMINDER_SECONDS:
                    reminded = time.monotonic()
                    send_reminders()
                send_due()
            except Exception:
                logger.exception("Mailing failed, and will be tried again")

    threading.Thread(target=keep_mailing, name="mailer", daemon=True).start()
