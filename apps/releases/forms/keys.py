from django import forms


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


class SupplyForm(PasswordForm):
    file = forms.FileField(label="Key file")

    field_order = ["file"]
