from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms

from apps.accounts.models import User, canonical_username

PASSWORD_HELP = "At least 12 characters. A few unrelated words make a good one."


class SignInForm(auth_forms.AuthenticationForm):
    username = auth_forms.UsernameField(label="User name", widget=forms.TextInput({"autofocus": True}))
    error_messages = {**auth_forms.AuthenticationForm.error_messages, "invalid_login": "Wrong user name or password."}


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


class PasswordForm(auth_forms.PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].label, self.fields["new_password2"].help_text = "New password again", ""


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.IntegerField(
        label="Days until it expires",
        min_value=1,
        max_value=settings.TOKEN_MAX_DAYS,
        initial=min(30, settings.TOKEN_MAX_DAYS),
    )
