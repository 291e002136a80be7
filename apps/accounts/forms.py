from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms

from apps.accounts import provider
from apps.accounts.models import User, canonical_username

PASSWORD_HELP = "At least 12 characters. A few unrelated words make a good one."


class SignInForm(auth_forms.AuthenticationForm):
    username = auth_forms.UsernameField(label="User name", widget=forms.TextInput({"autofocus": True}))
    error_messages = {**auth_forms.AuthenticationForm.error_messages, "invalid_login": "Wrong user name or password."}

    def confirm_login_allowed(self, user: Any) -> None:
        super().confirm_login_allowed(user)
        if provider.is_linked(user):
            raise forms.ValidationError(f"This account signs in through {settings.OIDC_NAME}.")


class CodeForm(forms.Form):
    code = forms.CharField(
        label="Code",
        max_length=40,
        help_text="The six digits in your authenticator app, or a recovery code.",
        widget=forms.TextInput({"autofocus": True, "autocomplete": "one-time-code"}),
    )


def password_field(label: str = "Your password") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "current-password"})
    return forms.CharField(label=label, strip=False, widget=widget)


class ConfirmationForm(forms.Form):
    password = password_field()


class EnrolmentForm(CodeForm, ConfirmationForm):
    field_order = ["code"]

    def __init__(self, data: Any, *, asks_password: bool) -> None:
        super().__init__(data)
        self.fields["code"].help_text = "The six digits that the app now shows."
        if not asks_password:
            del self.fields["password"]


class RecoveryForm(ConfirmationForm):
    def __init__(self, data: Any, *, has_factor: bool, is_linked: bool) -> None:
        super().__init__(data)
        choices = [("password", "Make a link that sets a new password")]
        choices += [("factor", "Remove their second factor")] if has_factor else []
        choices += [("link", f"Unlink them from {settings.OIDC_NAME}")] if is_linked else []
        self.fields["lost"] = forms.ChoiceField(
            label="What to do", choices=choices, initial="password", widget=forms.RadioSelect
        )
        self.order_fields(["lost"])


class ForgottenForm(forms.Form):
    account = forms.CharField(label="User name or email address", max_length=254)


class NewAccountForm(auth_forms.BaseUserCreationForm[User]):
    class Meta:
        model = User
        fields = ["name", "username"]
        labels = {"name": "Full name", "username": "User name"}
        help_texts = {"username": "What you will sign in with. Your work email address will do."}
        error_messages = {"username": {"unique": "That user name is taken."}}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["username"].widget.attrs["autofocus"]
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].label, self.fields["password2"].help_text = "Password again", ""

    def clean_username(self) -> str:
        return canonical_username(self.cleaned_data["username"])


class NewPasswordForm(auth_forms.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].label, self.fields["new_password2"].help_text = "New password again", ""


class PasswordForm(NewPasswordForm):
    """Not Django's, which would check the old password without counting wrong guesses."""

    field_order = ["old_password"]
    old_password = password_field("Old password")


class EmailForm(ConfirmationForm):
    """With the password, since a link that resets it goes to this address."""

    field_order = ["email"]
    email = forms.EmailField(label="Email address", required=False, max_length=254)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.IntegerField(
        label="Days until it expires",
        min_value=1,
        max_value=settings.TOKEN_MAX_DAYS,
        initial=min(30, settings.TOKEN_MAX_DAYS),
    )
