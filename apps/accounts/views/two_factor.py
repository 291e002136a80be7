"""Setting up, renewing and removing one's own second factor."""

import base64
import textwrap

import segno
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts import second_factor, signing_in
from apps.accounts.authentication import signed_in
from apps.accounts.confirming import confirm_password
from apps.accounts.forms import CodeForm, EnrolmentForm
from apps.accounts.middleware import before_enrolment
from apps.accounts.models import RecoveryCode, User
from apps.base.forms import posted, refusals_on

_OFFERED = "offered_secret"


@before_enrolment
@require_http_methods(["GET", "POST"])
def two_factor(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not second_factor.must_enrol(user):
        request.session.pop(signing_in.MUST_ENROL, None)
    return _manage(request, user) if second_factor.has_factor(user) else _enrol(request, user)


def _enrol(request: HttpRequest, user: User) -> HttpResponse:
    if _OFFERED not in request.session:
        request.session[_OFFERED] = second_factor.new_secret()
    secret, forced = request.session[_OFFERED], signing_in.MUST_ENROL in request.session
    # Someone who is made to do this has only just signed in.
    form = EnrolmentForm(posted(request), asks_password=user.has_usable_password() and not forced)
    if form.is_valid():
        with refusals_on(form):
            if "password" in form.fields:
                confirm_password(request, user, form.cleaned_data["password"])
            codes = second_factor.enrol(user=user, secret=secret, code=form.cleaned_data["code"])
            del request.session[_OFFERED]
            request.session.pop(signing_in.MUST_ENROL, None)
            auth.update_session_auth_hash(request, user)
            destination = request.session.pop(signing_in.AFTER_ENROLMENT, "")
            return render(request, "accounts/recovery_codes.html", {"codes": codes, "destination": destination})
    address = second_factor.generator(secret).get_provisioning_uri(user.username, "ClinSynth")
    context = {
        "form": form,
        "forced": forced,
        "picture": segno.make(address, error="m").svg_data_uri(scale=4, light="#fff"),
        "typed": " ".join(textwrap.wrap(base64.b32encode(second_factor.key_of(secret)).decode(), 4)),
    }
    return render(request, "accounts/enrol.html", context)


def _manage(request: HttpRequest, user: User) -> HttpResponse:
    form = CodeForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            if not signing_in.is_right_code(request, user, form.cleaned_data["code"]):
                form.add_error("code", second_factor.WRONG)
            elif "remove" in request.POST:
                second_factor.remove(actor=user, user=user)
                auth.update_session_auth_hash(request, user)
                if second_factor.is_required():
                    request.session[signing_in.MUST_ENROL] = True
                messages.success(request, "Your app's codes and your recovery codes no longer work.")
                return redirect("accounts:account")
            else:
                codes = second_factor.renew_recovery_codes(user=user)
                return render(request, "accounts/recovery_codes.html", {"codes": codes})
    left = RecoveryCode.objects.filter(factor__user=user).count()
    context = {"form": form, "left": left, "required": second_factor.is_required()}
    return render(request, "accounts/two_factor.html", context)
