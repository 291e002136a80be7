"""The steps of a sign-in: a password or the provider's word, then a code from those who have a second factor."""

import time

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, resolve_url
from django.utils.http import url_has_allowed_host_and_scheme

from apps.accounts import second_factor
from apps.accounts.models import User

# Keys of the session.
MUST_ENROL, AFTER_ENROLMENT, _WAITING = "must_enrol", "after_enrolment", "waiting_for_code"

_SECONDS_FOR_THE_CODE = 600


def first_step_passed(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    if not url_has_allowed_host_and_scheme(destination, request.get_host(), request.is_secure()):
        destination = resolve_url(settings.LOGIN_REDIRECT_URL)
    if not second_factor.has_factor(user):
        return finish(request, user, destination)
    auth.logout(request)
    request.session[_WAITING] = [str(user.id), user.get_session_auth_hash(), time.time(), destination]
    return redirect("accounts:code")


def waiting(request: HttpRequest) -> tuple[User, str] | None:
    """Who has passed the first step in this browser, lately and under today's password, and where they were going."""
    if _WAITING not in request.session:
        return None
    user_id, mark, since, destination = request.session[_WAITING]
    user = User.objects.filter(id=user_id, is_active=True).first()
    if user is None or user.get_session_auth_hash() != mark or time.time() - since > _SECONDS_FOR_THE_CODE:
        return None
    return user, destination


def is_right_code(request: HttpRequest, user: User, code: str) -> bool:
    return auth.authenticate(request, username=user.username, past_first_step=user, secret_code=code) == user


def finish(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    request.session.pop(_WAITING, None)
    auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    if MUST_ENROL in request.session:
        request.session[AFTER_ENROLMENT] = destination
    return HttpResponseRedirect(destination)
