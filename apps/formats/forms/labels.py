from django import forms

from apps.corpora.core.kinds import Kind
from apps.corpora.models import Colour


class LabelForm(forms.Form):
    name = forms.CharField(label="Stored name", max_length=100, help_text="What spans and files call it, such as BED.")
    title = forms.CharField(max_length=100, required=False, help_text="What people see. By default, the stored name.")
    kind = forms.ChoiceField(
        choices=[(kind.value, kind.caption) for kind in Kind],
        initial=Kind.OTHER.value,
        help_text="Decides its surrogates in releases made from now on. “Other” is replaced by shape.",
    )
    colour = forms.ChoiceField(choices=Colour.choices, widget=forms.RadioSelect)
    key = forms.CharField(
        max_length=1, required=False, help_text="One letter or digit, which gives this label when annotating."
    )
