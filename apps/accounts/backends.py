from typing import Any

from django.contrib.auth.backends import BaseBackend
from django.http import HttpRequest

from apps.accounts import second_factor
from apps.accounts.models import User


class CodeBackend(BaseBackend):
    """The second step of a sign-in. As a backend, its wrong guesses count towards the same lock-out as passwords."""

    def authenticate(self, request: HttpRequest | None, **given: Any) -> User | None:
        user: User | None = given.get("past_first_step")
        return user if user and second_factor.use_code(user=user, code=given["secret_code"]) else None
