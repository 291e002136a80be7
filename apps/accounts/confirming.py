"""Asking someone who is signed in to prove it again, before a grave action."""

from axes.utils import reset
from django.contrib.auth import authenticate
from django.http import HttpRequest

from apps.accounts.models import User
from apps.accounts.second_factor import has_factor
from apps.base.core.errors import ClinSynthError


def confirm_password(request: HttpRequest, user: User, password: str) -> None:
    """A wrong one counts as a failed sign-in, so this is no way round the lock-out. Call it outside a transaction."""
    if not user.has_usable_password():
        raise ClinSynthError("This needs a password, and your account has none yet. Set one on your account page.")
    if authenticate(request, username=user.username, password=password) != user:
        raise ClinSynthError("That is not your password.")
    if not has_factor(user):  # Wrong codes are counted with wrong passwords, and a password must not clear those.
        reset(username=user.username)
