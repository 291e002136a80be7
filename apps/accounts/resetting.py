"""Links that set a forgotten password. One works once, for a day, and leaves a second factor in place."""

import logging
import threading
from datetime import timedelta

from axes.utils import reset
from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import EmailMessage
from django.db import connection, transaction
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from apps.accounts import services
from apps.accounts.models import User, canonical_username
from apps.audit.actions import Action

logger = logging.getLogger(__name__)

LINK_MADE = Action("account.reset-link", "Made a link that resets a password")

_BETWEEN_MAILS = timedelta(minutes=5)


def can_mail() -> bool:
    """The link's address is never taken from the request, whose sender could name a host of their own."""
    return bool(settings.MAIL_NOTICES and settings.SITE_URL)


def reset_path(*, actor: User | None, user: User) -> str:
    LINK_MADE.record(actor=actor, target=user)
    token = default_token_generator.make_token(user)
    return reverse("accounts:reset", args=[urlsafe_base64_encode(str(user.id).encode()), token])


def mail_links(typed: str) -> None:
    """Apart from the request, so that how long it takes does not tell a stranger whether there is such an account."""

    def mail_and_close() -> None:
        try:
            _mail_links(typed)
        finally:
            connection.close()

    if settings.JOBS_INLINE:
        _mail_links(typed)
    else:
        threading.Thread(target=mail_and_close, daemon=True).start()


@transaction.atomic
def reset_password(*, user: User, password: str) -> None:
    """Whoever knew the old password may have made tokens with it."""
    services.change_password(user=user, password=password)
    services.revoke_all_tokens(user)
    reset(username=user.username)


@transaction.atomic
def was_set_on_the_server(user: User) -> None:
    """For the command that sets the password itself. Unlike a link it keeps their tokens, which scripts rely on."""
    reset(username=user.username)
    services.PASSWORD_CHANGED.record(actor=None, target=user)


def _mail_links(typed: str) -> None:
    now, named = timezone.now(), Q(username=canonical_username(typed)) | Q(email__iexact=typed.strip())
    due = User.objects.filter(Q(reset_mailed_at=None) | Q(reset_mailed_at__lt=now - _BETWEEN_MAILS))
    for user in User.objects.filter(named, is_active=True).exclude(email=""):
        if due.filter(id=user.id).update(reset_mailed_at=now):
            context = {"account": user, "link": settings.SITE_URL + reset_path(actor=None, user=user)}
            body, headers = render_to_string("accounts/reset_mail.txt", context), {"Auto-Submitted": "auto-generated"}
            try:
                EmailMessage("[ClinSynth] Set a new password", body, to=[user.email], headers=headers).send()
            except (OSError, ValueError):
                logger.exception("The link that resets a password could not be mailed")
                User.objects.filter(id=user.id).update(reset_mailed_at=None)
