"""Single sign-on through an OpenID Connect provider. An account is known by the provider's subject, never by email."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from apps.accounts import services
from apps.accounts.models import Identity, User, canonical_username
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.links import site_link

logger = logging.getLogger(__name__)

LINKED = Action("account.link", "Linked an account to single sign-on")
UNLINKED = Action("account.unlink", "Unlinked an account from single sign-on")

# In the session of a browser that has opened an invitation, its id: only such a one may make an account.
INVITED = "invitation"
FRESH_SECONDS = 600

Claims = Mapping[str, Any]
Admission = Callable[[str, User], None]

_ADMISSIONS: list[Admission] = []


def admission(admit: Admission) -> Admission:
    """Register the use of an invitation, by its id, for a new account. A refusal leaves no account."""
    _ADMISSIONS.append(admit)
    return admit


def name() -> str:
    """What pages call the provider. It is empty on a site that has none."""
    return settings.OIDC_NAME if settings.OIDC_ISSUER else ""


def is_linked(user: User) -> bool:
    """Then only the provider signs them in, so that someone whom it has shut out is shut out here."""
    return bool(settings.OIDC_ISSUER) and Identity.objects.filter(user=user, issuer=settings.OIDC_ISSUER).exists()


def send_there(request: HttpRequest, *, afresh: bool) -> HttpResponse:
    address = site_link(request, reverse("accounts:provider-return"))
    with _provider() as client:
        again = {"prompt": "login", "max_age": "0"} if afresh else {}
        response: HttpResponse = client.authorize_redirect(request, address, **again)
        return response


def claims_from(request: HttpRequest) -> Claims:
    """Those of an ID token whose signature, issuer, audience, nonce and expiry hold, for this browser's own request."""
    with _provider() as client:
        checks = {
            "iss": {"essential": True, "values": [settings.OIDC_ISSUER, f"{settings.OIDC_ISSUER}/"]},
            "aud": {"essential": True, "values": [settings.OIDC_CLIENT_ID]},
        }
        claims: Claims = client.authorize_access_token(request, claims_options=checks)["userinfo"]
    if not isinstance(subject := claims.get("sub"), str) or not 0 < len(subject) <= 255:
        raise ClinSynthError(f"{settings.OIDC_NAME} did not say who you are.")
    return claims


def is_fresh(claims: Claims) -> bool:
    """Whether they have just proved themselves there, and were not let through on an earlier sign-in."""
    return isinstance(at := claims.get("auth_time"), int | float) and time.time() - at < FRESH_SECONDS


def account_of(claims: Claims) -> User | None:
    return User.objects.filter(identity__issuer=settings.OIDC_ISSUER, identity__subject=claims["sub"]).first()


@transaction.atomic
def link(*, user: User, claims: Claims) -> None:
    if account_of(claims) not in (None, user):
        raise ClinSynthError(f"That account at {settings.OIDC_NAME} is linked to someone else's account here.")
    Identity.objects.update_or_create(user=user, defaults={"issuer": settings.OIDC_ISSUER, "subject": claims["sub"]})
    LINKED.record(actor=user, target=user)


@transaction.atomic
def unlink(*, actor: User | None, user: User) -> None:
    if not Identity.objects.filter(user=user).delete()[0]:
        raise ClinSynthError("That account is not linked to single sign-on.")
    services.end_sign_ins(user)
    UNLINKED.record(actor=actor, target=user)


@transaction.atomic
def create_account(claims: Claims, invitation_id: str) -> User:
    wanted = canonical_username(str(claims.get("preferred_username") or claims.get("email") or "user"))
    stem = re.sub(r"[^\w.@+-]", "", wanted)[:140] or "user"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    username = next(name for name in names if not User.objects.filter(username=name).exists())
    shown = " ".join(str(claims.get("name") or username).replace("\0", "").split())[:150]
    user = services.create_user(username=username, name=shown, password=None)
    link(user=user, claims=claims)
    if claims.get("email_verified") is True and _is_address(email := str(claims.get("email"))):
        services.set_email(user=user, email=email)
    for admit in _ADMISSIONS:
        admit(invitation_id, user)
    return user


def _is_address(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return len(text) <= 254


@contextmanager
def _provider() -> Iterator[Any]:
    try:
        yield _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)
    except OSError as error:  # Those of `requests` are among them.
        logger.exception("The OpenID Connect provider cannot be reached")
        raise ClinSynthError(f"{settings.OIDC_NAME} cannot be reached. Try again later.") from error
    except Exception as error:  # The protocol, JSON and signatures each have errors of their own.
        logger.exception("The OpenID Connect provider's answer was refused")
        raise ClinSynthError(f"{settings.OIDC_NAME} did not confirm this sign-in. Start again.") from error


@cache
def _client(issuer: str, client_id: str, secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid profile email", "code_challenge_method": "S256", "default_timeout": 10},
    )
