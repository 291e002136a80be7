"""The two ways to make a study's corpus. With a `study`, a form adds to it, and otherwise it starts a new one."""

from typing import Any

from django import forms

from apps.corpora.access import reference_layers_for
from apps.corpora.core.kinds import Kind
from apps.corpora.forms import LayersField
from apps.corpora.models import Corpus
from apps.jobs.models import Job
from apps.projects.access import Access
from apps.readers.core import drawing
from apps.readers.core.policies import DEFAULT_KINDS
from apps.readers.making.plans import CandidatePlan, Plan, ReleasePlan
from apps.readers.models import Study
from apps.readers.services import studies
from apps.releases.access import releases_for
from apps.releases.models import Release
from apps.releases.services.policies import policies_of
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.taggers.core.engines import ENGINES
from apps.taggers.engine_forms import EngineForm
from apps.taggers.forms import BudgetField

_OF_THE_STUDY = ("kinds", "name", "terms")


class CorpusForm(forms.Form):
    notes = forms.IntegerField(
        label="Notes to release",
        min_value=1,
        max_value=drawing.MOST_NOTES,
        initial=drawing.DEFAULT_NOTES,
        help_text="Each reader reads them all. Whole patients are taken where they fit.",
    )
    kinds = forms.MultipleChoiceField(
        label="Kinds to attack",
        choices=[(kind.value, kind.caption) for kind in Kind],
        initial=[kind.value for kind in DEFAULT_KINDS],
        widget=forms.CheckboxSelectMultiple({"class": "kind-choices"}),
        error_messages={"required": "Choose at least one kind to attack."},
    )
    name = forms.CharField(label="The study's name", max_length=200, required=False, help_text="Optional.")
    corpus_name = forms.CharField(
        label="The corpus's name",
        max_length=190,
        required=False,
        help_text="Optional. Name the institution, so that they know which directories to try.",
    )
    terms = forms.CharField(
        label="Your own terms",
        max_length=10_000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. They are added to the built-in confidentiality agreement.",
    )

    def __init__(self, access: Access, study: Study | None, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.access, self.study = access, study
        for name in _OF_THE_STUDY if study else ():
            del self.fields[name]

    def plan(self) -> Plan:
        raise NotImplementedError

    def start(self) -> Job:
        given = {name: self.cleaned_data[name] for name in (*_OF_THE_STUDY, "corpus_name") if name in self.fields}
        if self.study:
            return studies.add_corpus(actor=self.access.user, study=self.study, plan=self.plan(), **given)
        return studies.start_study(actor=self.access.user, plan=self.plan(), **given)


class TaggerForm(EngineForm):
    def __init__(self, language: str, data: Any) -> None:
        super().__init__(data)
        engines = {name: engine.title for name, engine in ENGINES.items() if language in engine.languages}
        self.fields["engine"] = forms.ChoiceField(choices=engines, initial="crf")
        # Folds serve only a leak budget, which then gets the engine's usual number.
        self.add_settings(engines, without=["folds"])


class CandidatesForm(CorpusForm):
    candidates = forms.IntegerField(
        min_value=1,
        max_value=drawing.MOST_CANDIDATES,
        initial=drawing.DEFAULT_CANDIDATES,
        help_text="Each trains a tagger of its own. The one with the median leaks is chosen.",
    )
    training = forms.IntegerField(
        label="Notes to train on",
        min_value=1,
        initial=drawing.DEFAULT_TRAINING,
        help_text="Of other patients. The rules need none.",
    )
    max_leak_rate = BudgetField()
    use_known = forms.BooleanField(
        label="Use the patient table and the staff roster", required=False, initial=True, help_text="As a release does."
    )

    def __init__(self, access: Access, study: Study | None, data: Any) -> None:
        super().__init__(access, study, data)
        layers = reference_layers_for(access).filter(corpus__origin=Corpus.Origin.IMPORTED)
        self.has_sources, self.policies = layers.exists(), policies_of(access.project)
        self.fields["gold"] = LayersField(
            layers, initial=layers[:1] if len(layers) == 1 else None, error_messages={"required": "Choose some gold."}
        )
        self.fields["policy"] = forms.ChoiceField(
            choices={name: policy.title for name, policy in self.policies.items()},
            initial=DEFAULT_POLICY.name,
            help_text="An attacked kind that it would keep, as HIPS keeps ages, gets surrogates in the study.",
        )
        # The slider shows one tagger's measured leaks, and these taggers are yet to be trained.
        budget = self.fields["max_leak_rate"]
        budget.widget = forms.NumberInput({"step": "any"})
        budget.help_text = (
            "Optional. Each candidate must then measure its own leaks, which takes several times as long."
        )
        self.tagger = TaggerForm(access.project.language, data)

    def clean(self) -> None:
        if not self.tagger.is_valid():
            raise forms.ValidationError(self.tagger.problems)

    def plan(self) -> Plan:
        given = self.cleaned_data
        options = {name: given[name] for name in ("max_leak_rate", "candidates", "notes", "training", "use_known")}
        policy = self.policies[given["policy"]]
        return CandidatePlan(list(given["gold"]), policy=policy, **self.tagger.cleaned_data, **options)


class ReleaseField(forms.ModelChoiceField[Release]):
    def label_from_instance(self, obj: Release) -> str:
        return obj.name


class QuickForm(CorpusForm):
    def __init__(self, access: Access, study: Study | None, data: Any, release: str | None) -> None:
        super().__init__(access, study, data)
        releases = releases_for(access)
        self.has_sources = releases.exists()
        self.fields["release"] = ReleaseField(
            releases,
            initial=release,
            empty_label=None,
            help_text="Only its notes that have gold are taken, and none of a patient whom its tagger learnt from.",
        )
        self.fields["notes"].label = "Notes, at most"

    def plan(self) -> Plan:
        return ReleasePlan(self.cleaned_data["release"], self.cleaned_data["notes"])
