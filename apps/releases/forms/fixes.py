from typing import Any

from django import forms

from apps.projects.access import Access
from apps.releases.models import Fix, Release
from apps.releases.services.fixing import LONGEST_TEXT, draft_fix


class FixForm(forms.Form):
    type = forms.ChoiceField(
        label="What is wrong",
        choices={Fix.Type.MISS: "A miss: replace it", Fix.Type.FALSE_TAG: "A false tag: leave it as it is"},
        initial=Fix.Type.MISS,
        widget=forms.RadioSelect,
    )
    text = forms.CharField(
        label="Text, as in the original", max_length=LONGEST_TEXT, widget=forms.TextInput({"autocomplete": "off"})
    )
    label = forms.ChoiceField(label="It is", required=False)
    scope = forms.ChoiceField(label="Where", choices=Fix.Scope.choices, required=False)
    match_case = forms.BooleanField(label="Only with these capitals", required=False)

    def __init__(self, access: Access, release: Release, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.access, self.release = access, release
        labels = [(label.name, label.title) for label in access.project.labels.all()]
        self.fields["label"].choices = labels  # type: ignore[attr-defined]
        self.fields["note"] = forms.ModelChoiceField(
            release.corpus.notes.all(), to_field_name="uid", required=False, widget=forms.HiddenInput
        )
        if not self["note"].value():
            del self.fields["scope"]

    def fix(self) -> Fix:
        scope = self.cleaned_data.get("scope") or Fix.Scope.EVERYWHERE
        return draft_fix(self.access, self.release, **{**self.cleaned_data, "scope": scope})
