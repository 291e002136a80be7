"""The forms that make a tagger, with a field for each setting of each engine."""

from collections.abc import Collection, Iterable
from typing import Any

from django import forms

from apps.corpora.access import reference_layers_for
from apps.corpora.forms import LayerField, LayersField
from apps.projects.access import Access
from apps.taggers.access import taggers_for
from apps.taggers.confined import MODEL, checked
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.settings import Setting, SettingError
from apps.taggers.models import RULES_NAME, Tagger
from apps.taggers.services import COMBINATIONS, TRAINABLE

_MODEL_HELP = (
    "A Hugging Face model's name, such as owner/model, which the server downloads; or the name of a folder that its "
    "administrator has put under CLINSYNTH_MODELS."
)


class EngineForm(forms.Form):
    """A form whose `engine` field decides which settings count. A field left empty takes its default."""

    template_name = "taggers/engine_form.html"

    def add_settings(self, engines: Iterable[str], without: Collection[str] = ()) -> None:
        offered = {engine: [one for one in ENGINES[engine].settings if one.name not in without] for engine in engines}
        self._settings = {engine: settings for engine, settings in offered.items() if settings}
        for engine, settings in self._settings.items():
            self.fields |= {f"{engine}.{setting.name}": setting_field(setting) for setting in settings}

    @property
    def problems(self) -> list[str]:
        return [f"{self['engine'].label}: {error}" for errors in self.errors.values() for error in errors]

    @property
    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if "." not in field.name]

    @property
    def setting_groups(self) -> list[dict[str, Any]]:
        groups = []
        for engine, settings in self._settings.items():
            fields = [self[f"{engine}.{setting.name}"] for setting in settings]
            # Which members, or which base model, is a first question and no fine point.
            opened = any(field.errors or field.name.endswith((".members", f".{MODEL}")) for field in fields)
            groups.append({"engine": engine, "title": ENGINES[engine].title, "fields": fields, "open": opened})
        return groups

    def clean(self) -> None:
        engine, given = self.cleaned_data.get("engine"), {}
        for name in [name for name in self.fields if "." in name]:
            (owner, setting), value = name.split("."), self.cleaned_data.pop(name, "")
            if owner == engine and value != "":
                given[setting] = value
        try:
            self.cleaned_data["settings"] = checked(engine, given) if engine in ENGINES else {}
        except SettingError as error:
            name = f"{engine}.{error.name}"
            self.add_error(name if name in self.fields else None, _sentence(str(error)))


def setting_field(setting: Setting) -> forms.Field:
    """It passes on what was typed, for the setting itself to check."""
    options: dict[str, Any] = {"label": setting.title, "help_text": setting.help, "required": False}
    choices = [(choice, choice) for choice in (("yes", "no") if setting.type is bool else setting.choices)]
    if choices and setting.type is list:
        widget = forms.CheckboxSelectMultiple
        return forms.MultipleChoiceField(choices=choices, initial=list(setting.default), widget=widget, **options)
    options["initial"] = setting.as_text(setting.default)
    if choices:
        return forms.ChoiceField(choices=choices, **options)
    if setting.names_model:
        options["help_text"] = _MODEL_HELP
        return forms.CharField(widget=forms.TextInput({"list": "model-folders"}), **options)
    return forms.CharField(
        widget=forms.TextInput({"inputmode": "decimal"} if setting.type in (int, float) else {}), **options
    )


def _sentence(message: str) -> str:
    return f"{message[0].upper()}{message[1:].removesuffix('.')}."


class TrainingForm(EngineForm):
    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the engine and the corpus.")
    engine = forms.ChoiceField(
        choices={name: f"{engine.title}. {engine.description}" for name, engine in TRAINABLE.items()},
        initial="crf",
        widget=forms.RadioSelect,
    )

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["layers"] = LayersField(
            reference_layers_for(access),
            label="Learn from",
            help_text="Leave some patients out, so that you can evaluate on notes that the tagger has never seen.",
            error_messages={"required": "Choose at least one layer."},
        )
        self.order_fields(["layers"])
        self.add_settings(TRAINABLE)


class ReadyForm(forms.Form):
    """The transformer engine, with nothing to learn."""

    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the model's name.")

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._settings = [
            one for one in ENGINES["transformer"].settings if one.name in (MODEL, "label_map", "precision")
        ]
        self.fields |= {setting.name: setting_field(setting) for setting in self._settings}
        model = self.fields[MODEL]
        model.label, model.initial, model.required = "Model", None, True
        self.fields["gold"] = LayerField(
            reference_layers_for(access),
            label="Measure its leaks on",
            required=False,
            empty_label="Nothing",
            help_text="Optional. A classifier can keep a leak budget only if its leaks were measured.",
        )
        self.order_fields([MODEL, "label_map", "precision", "gold"])

    def clean(self) -> None:
        given = {one.name: value for one in self._settings if (value := self.cleaned_data.pop(one.name, ""))}
        gold = self.cleaned_data.pop("gold", None)
        try:
            settings = checked("transformer", given | {"epochs": 0})
        except SettingError as error:
            self.add_error(error.name, _sentence(str(error)))
        else:
            self.cleaned_data.update(engine="transformer", settings=settings, layers=[gold] if gold else [])


class TaggersField(forms.ModelMultipleChoiceField[Tagger]):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Tagger) -> str:
        return obj.name


class CombiningForm(forms.Form):
    rules = forms.BooleanField(label=f"{RULES_NAME}, with the site rules as they are now", required=False)
    combine = forms.ChoiceField(label="Combine by", choices=COMBINATIONS, initial="union", widget=forms.RadioSelect)
    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the taggers' names.")

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["taggers"] = TaggersField(taggers_for(access), required=False)
        self.order_fields(["taggers"])


class ImportForm(forms.Form):
    file = forms.FileField(
        label="The model's folder, zipped",
        widget=forms.FileInput({"accept": ".zip"}),
        help_text="As ClinSynth exports it, or a zip of the folder that clinsynth train made.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the file's name.")
