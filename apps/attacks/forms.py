from typing import Any

from django import forms

from apps.attacks.core.linkage.choices import CLASSIFIERS, DEFAULT_EPOCHS, MOST_EPOCHS, QUICK, SHARES
from apps.attacks.core.linkage.design import MOST_ATTRIBUTES
from apps.attacks.services import fields_of
from apps.ml.classifiers import DEFAULT_ENCODER
from apps.releases.models import Release
from apps.taggers.engine_forms import EngineForm
from apps.taggers.services import TRAINABLE


class ParrotForm(EngineForm):
    engine = forms.ChoiceField(
        label="The attacker's engine",
        choices={name: engine.title for name, engine in TRAINABLE.items()},
        initial="crf",
        help_text="An attacker who uses the release's own engine misses most of what it missed.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.add_settings(TRAINABLE, without=["folds", "defence"])


class LinkageForm(forms.Form):
    attributes = forms.MultipleChoiceField(
        label="Attributes to infer",
        widget=forms.CheckboxSelectMultiple,
        help_text=f"Up to {MOST_ATTRIBUTES} that a recipient could look up about people, such as sex, age and area.",
        error_messages={"required": "Choose at least one attribute."},
    )
    diagnoses = forms.ChoiceField(
        required=False, help_text="Optional. A field of diagnoses or their codes, to see how much they tell alone."
    )
    population = forms.FileField(
        required=False,
        help_text="Optional. A CSV, Excel or Parquet table with an id and a column for each attribute, in which the "
        "patients have their own ids. It is deleted when the attack ends. By default, the patient table.",
    )
    classifier = forms.ChoiceField(choices=CLASSIFIERS, initial=QUICK, widget=forms.RadioSelect)
    sizes = forms.CharField(
        label="Training sizes",
        initial=", ".join(f"{share:g}" for share in SHARES),
        required=False,
        max_length=100,
        help_text="Shares of the training patients. The attacker is trained at each.",
    )
    base_model = forms.CharField(
        initial=DEFAULT_ENCODER,
        required=False,
        widget=forms.TextInput({"list": "model-folders"}),
        help_text="For the encoder: a Hugging Face model's name, or a folder under CLINSYNTH_MODELS.",
    )
    epochs = forms.IntegerField(
        initial=DEFAULT_EPOCHS, required=False, min_value=1, max_value=MOST_EPOCHS, help_text="For the encoder."
    )

    def __init__(self, release: Release, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [(name, f"{name} ({source})") for name, source in fields_of(release).items()]
        self.fields["attributes"].choices = choices  # type: ignore[attr-defined]
        self.fields["diagnoses"].choices = [("", "None"), *choices]  # type: ignore[attr-defined]

    def clean_sizes(self) -> list[float]:
        try:
            return [float(share) for share in self.cleaned_data["sizes"].replace(",", " ").split()]
        except ValueError:
            raise forms.ValidationError("Give shares with commas between them, such as 0.25, 0.5, 1.") from None

    @property
    def given(self) -> dict[str, Any]:
        """What was left empty takes its default."""
        return {name: value for name, value in self.cleaned_data.items() if value}
