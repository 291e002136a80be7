from django import forms

from apps.accounts.forms import password_field


class PasswordForm(forms.Form):
    password = password_field()


class SupplyForm(PasswordForm):
    file = forms.FileField(label="Key file")

    field_order = ["file"]
