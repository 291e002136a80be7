"""Puts Django's sign-in events into the audit trail, and keeps typed text out of the count of failures."""

from typing import Any

from axes.models import AccessAttempt
from django.contrib.auth import signals
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.http import HttpRequest

from apps.accounts import second_factor, signing_in
from apps.accounts.models import User, canonical_username
from apps.audit.actions import Action

SIGNED_IN = Action("account.sign-in", "Signed in")
SIGNED_OUT = Action("account.sign-out", "Signed out")
SIGN_IN_FAILED = Action("account.sign-in-failed", "Failed to sign in")


@receiver(signals.user_logged_in)
def record_sign_in(request: HttpRequest, user: User, **_: Any) -> None:
    SIGNED_IN.record(actor=user, target=user)
    if second_factor.must_enrol(user):  # Here, so that it holds however they came in.
        request.session[signing_in.MUST_ENROL] = True


@receiver(signals.user_logged_out)
def record_sign_out(user: User | None, **_: Any) -> None:
    if user:
        SIGNED_OUT.record(actor=user, target=user)


@receiver(signals.user_login_failed)
def record_failure(credentials: dict[str, Any], **_: Any) -> None:
    user = User.objects.filter(username=canonical_username(credentials.get("username") or "")).first()
    SIGN_IN_FAILED.record(actor=None, target=user)


@receiver(pre_save, sender=AccessAttempt)
def forget_the_form(instance: AccessAttempt, **_: Any) -> None:
    """django-axes would keep what was sent with a wrong password: a new one, or words about a patient."""
    instance.get_data = instance.post_data = ""
