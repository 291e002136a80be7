from uuid import UUID

from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts import services
from apps.accounts.authentication import administrator, signed_in
from apps.accounts.forms import PasswordForm, TokenForm
from apps.accounts.models import User
from apps.base.forms import posted


@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), None
    form = TokenForm(posted(request))
    if form.is_valid():
        _, secret = services.create_token(user=user, **form.cleaned_data)
        form = TokenForm()
    return render(request, "accounts/account.html", {"form": form, "tokens": user.tokens.all(), "secret": secret})


@require_POST
def revoke_token(request: HttpRequest, token_id: UUID) -> HttpResponse:
    user = signed_in(request)
    services.revoke_token(actor=user, token=get_object_or_404(user.tokens, id=token_id))
    messages.success(request, "The token is revoked.")
    return redirect("accounts:account")


@require_http_methods(["GET", "POST"])
def password(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = PasswordForm(user, posted(request))
    if form.is_valid():
        services.change_password(user=user, password=form.cleaned_data["new_password1"])
        auth.update_session_auth_hash(request, user)
        messages.success(request, "Your password is changed, and your other browsers are signed out.")
        return redirect("accounts:account")
    return render(request, "accounts/password.html", {"form": form})


@require_POST
def set_active(request: HttpRequest, user_id: UUID) -> HttpResponse:
    actor = administrator(request)
    user = get_object_or_404(User, id=user_id)
    services.set_active(actor=actor, user=user, active=request.POST.get("active") == "yes")
    messages.success(request, f"{user}'s account is {'active' if user.is_active else 'deactivated'}.")
    return redirect("projects:administration")
