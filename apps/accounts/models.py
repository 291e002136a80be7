import hashlib
import unicodedata
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils import timezone

from apps.base.models import Record


def canonical_username(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).strip().lower()


def digest_of(secret: str) -> str:
    """What is stored in place of a token or a link. They are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username=canonical_username(username or ""))


class User(Record, AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField(max_length=150)
    email = models.EmailField(blank=True, help_text="Where notices are mailed, if anywhere.")
    is_active = models.BooleanField(default=True)
    is_administrator = models.BooleanField(default=False)
    sign_in_round = models.PositiveIntegerField(default=0, help_text="Raising it ends every sign-in.")
    reset_mailed_at = models.DateTimeField(null=True)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["name", "username"]

    def __str__(self) -> str:
        return self.name

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        """Django ends a sign-in when this changes, which by itself it does only with the password."""
        usual: str = super()._get_session_auth_hash(secret)  # type: ignore[misc]
        return f"{usual}:{self.sign_in_round}" if self.sign_in_round else usual


class Token(Record):
    """A key to the API, with all the rights of its owner."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"token {self.id}"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at <= timezone.now() else "active"


class SecondFactor(Record):
    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="second_factor")
    secret = models.TextField(help_text="Encrypted, under a key outside the database.")
    last_step = models.BigIntegerField(help_text="The period of the last code used. No earlier code works.")

    def __str__(self) -> str:
        return f"second factor {self.id}"


class RecoveryCode(Record):
    factor = models.ForeignKey(SecondFactor, on_delete=models.CASCADE, related_name="recovery_codes")
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"recovery code {self.id}"


class Identity(Record):
    """Who a person is to the OpenID Connect provider."""

    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="identity")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_an_identity")]

    def __str__(self) -> str:
        return f"identity {self.id}"


class SignInRule(models.Model):
    """What administrators require of everyone. A site has one, or none."""

    second_factor = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "sign-in rule"
