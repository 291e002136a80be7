"""Puts Django's sign-in events into the audit trail."""

from typing import Any

from django.contrib.auth import signals
from django.dispatch import receiver

from apps.accounts.models import User, canonical_username
from apps.audit.actions import Action

SIGNED_IN = Action("account.sign-in", "Signed in")
SIGNED_OUT = Action("account.sign-out", "Signed out")
SIGN_IN_FAILED = Action("account.sign-in-failed", "Failed to sign in")


@receiver(signals.user_logged_in)
def record_sign_in(user: User, **_: Any) -> None:
    SIGNED_IN.record(actor=user, target=user)


@receiver(signals.user_logged_out)
def record_sign_out(user: User | None, **_: Any) -> None:
    if user:
        SIGNED_OUT.record(actor=user, target=user)


@receiver(signals.user_login_failed)
def record_failure(credentials: dict[str, Any], **_: Any) -> None:
    user = User.objects.filter(username=canonical_username(credentials.get("username") or "")).first()
    SIGN_IN_FAILED.record(actor=None, target=user)
