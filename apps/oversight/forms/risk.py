from typing import Any

from django import forms

from apps.corpora.models import Corpus
from apps.oversight.evidence.access import shareable_for
from apps.projects.access import Access


class _CorpusField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, corpus: Corpus) -> str:
        return f"{corpus.name} ({'synthetic' if corpus.is_synthetic else 'release'})"


class ComparingForm(forms.Form):
    def __init__(self, access: Access, data: Any, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields["first"] = _CorpusField(shareable_for(access), label="Compare")
        self.fields["second"] = _CorpusField(shareable_for(access), label="With")

    def clean(self) -> None:
        if self.cleaned_data.get("first") and self.cleaned_data["first"] == self.cleaned_data.get("second"):
            self.add_error("second", "Choose two different ones.")
