from typing import Any

from django import forms

from apps.corpora.access import corpora_for
from apps.corpora.models import Corpus
from apps.projects.access import Access
from apps.readers.core import lineups
from apps.readers.forms.readers import MemberField
from apps.readers.judging.drawing import Design
from apps.readers.models import Study
from apps.readers.services.enrolling import JudgesPlace
from apps.readers.wording import SCALES, VERDICTS
from apps.releases.access import releases_for
from apps.releases.models import Release


class CurrentReleaseField(forms.ModelChoiceField[Release]):
    def label_from_instance(self, obj: Release) -> str:
        return f"{obj.name} (patients: {obj.corpus.patient_count:,})"


class SyntheticCorporaField(forms.ModelMultipleChoiceField[Corpus]):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Corpus) -> str:
        return f"{obj.name} ({obj.get_protection_display().lower() or 'not private'})"


class DesignForm(forms.Form):
    pairs = forms.IntegerField(
        label="Notes from each synthetic corpus",
        min_value=lineups.LEAST_PAIRS,
        max_value=lineups.MOST_PAIRS,
        initial=lineups.USUAL_PAIRS,
        help_text="Each is paired with a real note, so a judge reads twice as many.",
    )
    most_words = forms.IntegerField(
        label="The most words of a note to show",
        min_value=lineups.LEAST_WORDS,
        max_value=lineups.MOST_WORDS,
        initial=lineups.USUAL_WORDS,
        help_text="Both notes of a pair stop after the same number of words, before either ends.",
    )
    label_field = forms.CharField(
        label="Match by",
        max_length=200,
        required=False,
        help_text="Optional. A metadata field, such as the specialty. By default, the label that the generators share.",
    )
    keep_lines = forms.BooleanField(
        label="Keep line breaks",
        required=False,
        help_text="Then layout is judged too. Left off, every note is one paragraph, and only its words count.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Optional. Judges see it.")
    terms = forms.CharField(
        label="Your own terms",
        max_length=10_000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. They are added to the confidentiality agreement.",
    )

    def __init__(self, access: Access, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        releases = releases_for(access).filter(correction=None)
        corpora = corpora_for(access).filter(origin=Corpus.Origin.SYNTHETIC)
        self.has_releases, self.has_corpora = releases.exists(), corpora.exists()
        self.fields["release"] = CurrentReleaseField(
            releases, label="Real notes from", empty_label=None, help_text="Judges never get the originals."
        )
        self.fields["corpora"] = SyntheticCorporaField(
            corpora,
            label="Synthetic notes from",
            help_text="Only internal people may judge a sealed corpus, or one made from originals with no privacy.",
        )
        self.order_fields(["release", "corpora"])

    def arguments(self) -> dict[str, Any]:
        given: dict[str, Any] = self.cleaned_data | {"corpora": list(self.cleaned_data["corpora"])}
        return {"name": given.pop("name"), "terms": given.pop("terms"), "design": Design(**given)}


class JudgesPlaceForm(forms.Form):
    invitee = forms.CharField(
        label="Whom the link is for", max_length=150, required=False, help_text="A reminder for you, until they join."
    )
    admitted = forms.BooleanField(
        label="Admit them even if they have seen these notes",
        required=False,
        help_text="As a manager may have. The results then say so.",
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        others = study.project.members().exclude(id__in=study.readers.exclude(user=None).values("user"))
        self.fields["user"] = MemberField(others, label="Judge", required=False, empty_label="Someone new, by a link")
        sides = {} if study.lineup.internal_only else {"external": "External to your institution"}
        self.fields["side"] = forms.ChoiceField(
            label="They are", choices=sides | {"internal": "Internal to your institution"}
        )
        self.order_fields(["user", "invitee", "side"])

    @property
    def place(self) -> JudgesPlace:
        return JudgesPlace(self.cleaned_data["side"] == "internal", self.cleaned_data["admitted"])


class AnswersForm(forms.Form):
    """Any answer may be left for later."""

    verdict = forms.ChoiceField(label="Is this note real or synthetic?", choices=VERDICTS, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, (question, points) in SCALES.items():
            choices = list(enumerate(points, 1))
            self.fields[name] = forms.TypedChoiceField(label=question, choices=choices, coerce=int, required=False)
        for field in self.fields.values():
            field.widget = forms.RadioSelect(choices=field.choices)  # type: ignore[attr-defined]
