import secrets
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from apps.accounts.models import Token, User, canonical_username, digest_of
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError

CREATED = Action("account.create", "Created an account")
ACTIVATED = Action("account.activate", "Reactivated an account")
DEACTIVATED = Action("account.deactivate", "Deactivated an account")
MADE_ADMINISTRATOR = Action("account.make-administrator", "Became an administrator")
PASSWORD_CHANGED = Action("account.change-password", "Changed a password")
EMAIL_CHANGED = Action("account.change-email", "Changed an email address")
TOKEN_CREATED = Action("token.create", "Created an API token")
TOKEN_REVOKED = Action("token.revoke", "Revoked an API token")


@transaction.atomic
def create_user(*, username: str, name: str, password: str | None) -> User:
    """With no password, only single sign-on opens the account."""
    user = User(username=canonical_username(username), name=name)
    user.set_password(password)
    try:
        user.save()
    except IntegrityError as error:
        raise ClinSynthError("That user name is taken.") from error
    CREATED.record(actor=user, target=user)
    return user


@transaction.atomic
def make_administrator(*, user: User) -> None:
    user.is_administrator = True
    user.save(update_fields=["is_administrator"])
    MADE_ADMINISTRATOR.record(actor=user, target=user)


@transaction.atomic
def set_active(*, actor: User, user: User, active: bool) -> None:
    """Deactivating ends an account's sign-ins and tokens, and reactivating it brings none back."""
    if user == actor:
        raise ClinSynthError("You cannot deactivate your own account. Ask another administrator.")
    user.is_active = active
    user.save(update_fields=["is_active"])
    if not active:
        revoke_all_tokens(user)
    end_sign_ins(user)
    (ACTIVATED if active else DEACTIVATED).record(actor=actor, target=user)


def end_sign_ins(user: User) -> None:
    User.objects.filter(id=user.id).update(sign_in_round=F("sign_in_round") + 1)
    user.refresh_from_db(fields=["sign_in_round"])


def revoke_all_tokens(user: User) -> None:
    user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


@transaction.atomic
def change_password(*, user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    PASSWORD_CHANGED.record(actor=user, target=user)


@transaction.atomic
def set_email(*, user: User, email: str) -> None:
    user.email = email
    user.save(update_fields=["email"])
    EMAIL_CHANGED.record(actor=user, target=user)


@transaction.atomic
def create_token(*, user: User, name: str, days: int) -> tuple[Token, str]:
    """The token and its secret, which is not stored and cannot be shown again."""
    if not 1 <= days <= settings.TOKEN_MAX_DAYS:
        raise ClinSynthError(f"A token can last from 1 to {settings.TOKEN_MAX_DAYS} days.")
    secret = f"cs1_{secrets.token_urlsafe(32)}"
    token = user.tokens.create(name=name, digest=digest_of(secret), expires_at=timezone.now() + timedelta(days=days))
    TOKEN_CREATED.record(actor=user, target=token, days=days)
    return token, secret


@transaction.atomic
def revoke_token(*, actor: User, token: Token) -> None:
    if Token.objects.filter(id=token.id, revoked_at=None).update(revoked_at=timezone.now()):
        TOKEN_REVOKED.record(actor=actor, target=token)
