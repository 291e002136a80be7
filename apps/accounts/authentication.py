from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import OperationalError
from django.http import Http404, HttpRequest
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from apps.accounts import second_factor
from apps.accounts.models import Token, User, digest_of


def signed_in(request: HttpRequest | Request) -> User:
    """The person behind a request that has already passed the sign-in check."""
    assert isinstance(request.user, User)
    return request.user


def administrator(request: HttpRequest | Request) -> User:
    user = signed_in(request)
    if not user.is_administrator:
        raise Http404
    return user


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        keyword, _, secret = request.headers.get("Authorization", "").partition(" ")
        if keyword.lower() not in ("bearer", "token"):
            return None
        token = Token.objects.select_related("user").filter(digest=digest_of(secret.strip())).first()
        if token is None or not token.user.is_active:
            raise AuthenticationFailed("This token is not valid.")
        if token.state != "active":
            raise AuthenticationFailed(f"This token is {token.state}.")
        if second_factor.must_enrol(token.user):
            raise AuthenticationFailed(second_factor.ENROL_FIRST)
        now = timezone.now()
        if token.last_used_at is None or now - token.last_used_at > timedelta(minutes=1):
            with suppress(OperationalError):  # A full disk should not stop a script from reading.
                Token.objects.filter(id=token.id).update(last_used_at=now)
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
