"""Codes from an authenticator app (RFC 6238), recovery codes, and the rule that everyone must have them.

Not django-otp, which would keep the app's secret and the recovery codes readable in the database.
"""

import hmac
import re
import secrets
import time
import unicodedata
from pathlib import Path

from cryptography.fernet import InvalidToken, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.db import transaction

from apps.accounts.models import RecoveryCode, SecondFactor, SignInRule, User, digest_of
from apps.accounts.services import end_sign_ins
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.core.vault import cipher_of
from apps.base.vault import site_vault

ENROLLED = Action("account.add-second-factor", "Set up two-factor sign-in")
REMOVED = Action("account.remove-second-factor", "Removed two-factor sign-in")
RENEWED = Action("account.renew-recovery-codes", "Made new recovery codes")
RECOVERED = Action("account.use-recovery-code", "Used a recovery code")
RULED = Action("site.require-second-factor", "Changed whether two-factor sign-in is required")

STEP_SECONDS, RECOVERY_CODES = 30, 10
ENROL_FIRST = "This site requires two-factor sign-in. Sign in with a browser, and set it up."
WRONG = "That code is wrong, or was used already. Check your phone's clock, and try the next."

_RECOVERY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that is taken for another.


def is_required() -> bool:
    return SignInRule.objects.filter(second_factor=True).exists()


def has_factor(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


def must_enrol(user: User) -> bool:
    return is_required() and not has_factor(user)


def new_secret() -> str:
    """Encrypted, as it is stored, so that it can wait in a session."""
    return _cipher().encrypt(secrets.token_bytes(20)).decode()


def generator(secret: str) -> TOTP:
    return TOTP(key_of(secret), 6, SHA1(), STEP_SECONDS)  # All that every app supports.


def key_of(secret: str) -> bytes:
    try:
        return _cipher().decrypt(secret)
    except InvalidToken as error:
        raise ClinSynthError("The site has lost its key to your app's codes. Use a recovery code.") from error


@transaction.atomic
def enrol(*, user: User, secret: str, code: str) -> list[str]:
    """Returns the recovery codes, which are not stored. Sign-ins that were made without the factor end."""
    if (step := _step_of(secret, _plain(code))) is None:
        raise ClinSynthError(WRONG)
    factor, is_new = SecondFactor.objects.get_or_create(user=user, defaults={"secret": secret, "last_step": step})
    if not is_new:
        raise ClinSynthError("Two-factor sign-in is set up already.")
    end_sign_ins(user)
    ENROLLED.record(actor=user, target=user)
    return _new_recovery_codes(factor)


@transaction.atomic
def use_code(*, user: User, code: str) -> bool:
    """Whether the code is right. Each works once, even for two requests at the same moment."""
    code, factor = _plain(code), SecondFactor.objects.filter(user=user).first()
    if factor is None:
        return False
    if factor.recovery_codes.filter(digest=digest_of(code)).delete()[0]:
        RECOVERED.record(actor=user, target=user)
        return True
    if (step := _step_of(factor.secret, code)) is None:
        return False
    return bool(SecondFactor.objects.filter(id=factor.id, last_step__lt=step).update(last_step=step))


@transaction.atomic
def renew_recovery_codes(*, user: User) -> list[str]:
    RENEWED.record(actor=user, target=user)
    return _new_recovery_codes(SecondFactor.objects.select_for_update().get(user=user))


@transaction.atomic
def remove(*, actor: User | None, user: User) -> None:
    if not SecondFactor.objects.filter(user=user).delete()[0]:
        raise ClinSynthError("That account has no second factor.")
    end_sign_ins(user)
    REMOVED.record(actor=actor, target=user)


@transaction.atomic
def set_required(*, actor: User, required: bool) -> None:
    """Those who have no factor are signed out, and set one up at their next sign-in."""
    if required and not has_factor(actor):
        raise ClinSynthError("Set up two-factor sign-in for your own account first.")
    SignInRule.objects.update_or_create(id=1, defaults={"second_factor": required})
    for user in User.objects.filter(second_factor=None) if required else ():
        end_sign_ins(user)
    RULED.record(actor=actor, required=required)


def count_unreadable() -> int:
    """The second factors that the site's key no longer opens."""
    stored = list(SecondFactor.objects.values_list("secret", flat=True))
    if not (stored and _key_file().exists()):
        return len(stored)
    cipher, count = _cipher(), 0
    for secret in stored:
        try:
            cipher.decrypt(secret)
        except InvalidToken:
            count += 1
    return count


def _key_file() -> Path:
    return site_vault().folder / "second-factor.key"


def _cipher() -> MultiFernet:
    return cipher_of([site_vault().read_or_create(_key_file(), secrets.token_bytes(32))])


def _plain(typed: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed)).lower()


def _step_of(secret: str, code: str) -> int | None:
    """A step either side is allowed, for a slow typist and a phone's clock."""
    if not re.fullmatch("[0-9]{6}", code):
        return None
    codes, now = generator(secret), int(time.time() // STEP_SECONDS)
    steps = (now + 1, now, now - 1)
    return next((one for one in steps if hmac.compare_digest(codes.generate(one * STEP_SECONDS), code.encode())), None)


def _new_recovery_codes(factor: SecondFactor) -> list[str]:
    """Of 79 bits each, so a fast hash is enough."""
    codes = [
        "-".join("".join(secrets.choice(_RECOVERY_LETTERS) for _ in range(4)) for _ in range(4))
        for _ in range(RECOVERY_CODES)
    ]
    factor.recovery_codes.all().delete()
    RecoveryCode.objects.bulk_create(RecoveryCode(factor=factor, digest=digest_of(_plain(code))) for code in codes)
    return codes
