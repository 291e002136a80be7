import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from secrets import token_hex
from typing import Any

from django import forms

from apps.base.core.errors import ClinSynthError
from apps.corpora.forms import CorpusField
from apps.corpora.models import Corpus
from apps.projects.access import Access
from apps.synthesis.access import sources_for
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.models import Generator
from apps.synthesis.proposals import Proposal, offered
from apps.synthesis.services import MOST_NOTES, sampling_of
from apps.taggers.core.settings import Setting, SettingError
from apps.taggers.engine_forms import setting_field


def sentence(error: ClinSynthError) -> str:
    """The core words its errors for the command line."""
    message = str(error)
    return f"{message[0].upper()}{message[1:].removesuffix('.')}."


def digest_of(warnings: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(warnings).encode()).hexdigest()[:16] if warnings else ""


class SettingsForm(forms.Form):
    """A form with a field for each of an engine's settings. One left empty takes its default."""

    def add_settings(self, engine: str, settings: Sequence[Setting]) -> None:
        self.fields |= {f"{engine}.{setting.name}": setting_field(setting) for setting in settings}

    def fields_of(self, engine: str) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(f"{engine}.")]

    def settings_of(self, engine: str) -> dict[str, Any]:
        given = {field.name.partition(".")[2]: self.cleaned_data.get(field.name) for field in self.fields_of(engine)}
        return {name: value for name, value in given.items() if value}

    @contextmanager
    def refusals(self, engine: str) -> Iterator[None]:
        """Show a refusal beside the field that it names."""
        try:
            yield
        except ClinSynthError as error:
            names = (error.name, f"{engine}.{error.name}") if isinstance(error, SettingError) else ()
            self.add_error(next((name for name in names if name in self.fields), None), sentence(error))


class SourceField(CorpusField):
    def label_from_instance(self, obj: Corpus) -> str:
        kind = "Release" if obj.origin == Corpus.Origin.RELEASED else "Originals"
        return f"{kind}: {super().label_from_instance(obj)}"


class GeneratorForm(SettingsForm):
    label_field = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.TextInput({"list": "label-fields", "autocomplete": "off"}),
        help_text="Optional. A metadata field, with one or several values a note, that synthetic notes carry too.",
    )
    label_values = forms.CharField(
        label="Its public values",
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text="One a line. Take them from a list that anyone may know, such as your hospital's specialties: "
        "the guarantee does not cover the list.",
    )
    engine = forms.ChoiceField(
        choices={name: f"{engine.title}. {engine.summary}" for name, engine in ENGINES.items()},
        initial="terms",
        widget=forms.RadioSelect,
    )
    epsilon = forms.CharField(
        label="ε (epsilon)",
        initial="8",
        widget=forms.TextInput,
        help_text="Smaller is safer, and less useful. Type inf for a baseline with no privacy.",
    )
    delta = forms.FloatField(
        label="δ (delta)",
        required=False,
        widget=forms.TextInput,
        help_text="Optional. By default 1e-6, or this run's share of what the budget has left.",
    )
    sealed = forms.BooleanField(
        label="Seal the run: for evaluation only",
        required=False,
        help_text="It is not charged, and nothing that it makes can ever be exported. This cannot be undone.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the engine and the corpus.")
    key = forms.CharField(required=False, initial=token_hex, widget=forms.HiddenInput({"autocomplete": "off"}))

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sources = sources = sources_for(access)
        self.meta_fields = {str(corpus.id): list(corpus.meta_fields) for corpus in sources}
        self.fields["source"] = SourceField(sources, label="Learn from", empty_label=None)
        for name, engine in ENGINES.items():
            self.add_settings(name, offered(engine))

    @property
    def setting_groups(self) -> list[tuple[str, str, list[forms.BoundField], bool]]:
        """Each engine's name, title and fields, and whether any is at fault."""
        fields = {name: self.fields_of(name) for name in ENGINES}
        return [(name, ENGINES[name].title, own, any(one.errors for one in own)) for name, own in fields.items()]

    @property
    def values_in_the_notes(self) -> list[str]:
        """A help with spelling, once the list is at fault."""
        source, field = self.cleaned_data.get("source"), self.cleaned_data.get("label_field")
        return (source.meta_fields.get(field) or []) if source and "label_values" in self.errors else []

    def clean_epsilon(self) -> float:
        typed = self.cleaned_data["epsilon"]
        try:
            return math.inf if typed == "∞" else float(typed)
        except ValueError:
            raise forms.ValidationError("Enter a number such as 8 or 0.5, or inf.") from None

    def clean_label_values(self) -> list[str]:
        """A single line may have commas between them, as on the command line."""
        lines = self.cleaned_data["label_values"].splitlines()
        return [value for item in (lines[0].split(",") if len(lines) == 1 else lines) if (value := item.strip())]

    def proposal(self) -> Proposal:
        names = ("source", "engine", "epsilon", "delta", "label_field", "label_values", "sealed")
        given = {name: self.cleaned_data[name] for name in names}
        return Proposal(**given, settings=self.settings_of(given["engine"]))


class WritingForm(SettingsForm):
    count = forms.IntegerField(label="How many notes", initial=100, min_value=1, max_value=MOST_NOTES)
    name = forms.CharField(max_length=200, required=False, help_text="Optional.")
    hips = forms.BooleanField(
        label="Replace what looks like an identifier",
        required=False,
        help_text="A HIPS pass by the built-in rules. A model can invent a name or number that belongs to someone.",
    )

    def __init__(self, generator: Generator, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.engine, plan = generator.engine.name, generator.plan
        if plan.label_field:
            choices = [("", "All, in their noisy proportions" if plan.is_noised else "All, in their proportions")]
            choices += [(value, value) for value in plan.label_values]
            self.fields["label"] = forms.ChoiceField(choices=choices, required=False)
        self.add_settings(self.engine, sampling_of(generator))

    @property
    def sampling_fields(self) -> list[forms.BoundField]:
        return self.fields_of(self.engine)

    def arguments(self) -> dict[str, Any]:
        own = {name: value for name, value in self.cleaned_data.items() if "." not in name}
        return {**own, "sampling": self.settings_of(self.engine)}
