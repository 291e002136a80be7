from django import forms

from apps.budget.core.costs import DEFAULT_DELTA


class LimitForm(forms.Form):
    epsilon = forms.FloatField(
        label="Total ε",
        widget=forms.TextInput({"inputmode": "decimal"}),
        help_text="Smaller is safer. Around 1 is strong, and up to about 10 is usual for text.",
    )
    delta = forms.FloatField(
        label="Total δ",
        initial=DEFAULT_DELTA,
        widget=forms.TextInput,
        help_text="The chance that ε does not hold. Keep it well below one over the number of patients.",
    )
    by_patient = forms.BooleanField(
        label="Add up runs only where they share a patient",
        required=False,
        help_text="Tick this only if each person has one id in all of this project's corpora. Otherwise every run "
        "counts against the total.",
    )
    reason = forms.CharField(max_length=500, required=False, help_text="Optional. It is kept in the history.")
