from django import forms

from apps.accounts.forms import ConfirmationForm
from apps.releases.core.patient_lists import LONGEST_ID


class PatientForm(forms.Form):
    identifier = forms.CharField(
        label="Patient id or record number",
        max_length=LONGEST_ID,
        help_text="Case and zeros in front do not count. A note that came with no patient goes by its own id.",
        widget=forms.TextInput({"autocomplete": "off", "autofocus": True}),
    )


class ErasureForm(ConfirmationForm):
    understood = forms.BooleanField(label="I have checked that this is the right patient. This cannot be undone.")

    field_order = ["understood"]


class DeletionForm(ConfirmationForm):
    name = forms.CharField(label="The project's name", max_length=200, widget=forms.TextInput({"autocomplete": "off"}))

    field_order = ["name"]
