import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from secrets import token_hex
from typing import Any

from django import forms
from django.db.models import QuerySet

from apps.comparison.access import comparisons_for
from apps.comparison.core.options import FEWEST_NOTES, Options
from apps.comparison.freshness import Present
from apps.comparison.models import Candidate, Comparison
from apps.comparison.services import MOST_NOTES, Terms
from apps.comparison.splitting import MOST_SHARE, USUAL_SHARE
from apps.comparison.sweep_plans import USUAL_COUNT, SweepOutlook, SweepPlan
from apps.corpora.access import corpora_for, originals_for
from apps.corpora.forms import CorpusField
from apps.corpora.models import Corpus
from apps.projects.access import Access
from apps.synthesis.access import sources_for
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.forms import GeneratorForm, SettingsForm
from apps.synthesis.models import Output
from apps.synthesis.proposals import offered
from apps.taggers.access import taggers_for
from apps.taggers.models import RULES_NAME, Tagger

_MODELS = {"encoder": "Encoder", "embedder": "Model for MAUVE", "reference_model": "Reference model, for perplexity"}


class CorporaField(forms.ModelMultipleChoiceField[Corpus]):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Corpus) -> str:
        kinds = {Corpus.Origin.IMPORTED.value: "Originals", Corpus.Origin.RELEASED.value: "Release"}
        kind = kinds.get(obj.origin) or f"Synthetic, {obj.get_protection_display().lower() or 'not private'}"
        return f"{obj.name} ({kind.lower()}; {obj.note_count:,} notes)"


class TaggerField(forms.ModelChoiceField[Tagger]):
    def label_from_instance(self, obj: Tagger) -> str:
        return obj.name


class _HoldingOutForm(SettingsForm):
    label_field = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.TextInput({"list": "label-fields", "autocomplete": "off"}),
        help_text="A metadata field, such as the specialty, that classifiers learn. Without one there is no TSTR.",
    )
    share = forms.IntegerField(
        label="Share to hold out, in %",
        initial=round(100 * USUAL_SHARE),
        min_value=0,
        max_value=round(100 * MOST_SHARE),
        help_text="Unless another corpus is held out. Every sweep holds out the same patients at the same share.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Optional.")

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        originals = originals_for(access)
        self.has_notes = bool(originals)
        self.label_fields = sorted({name for corpus in originals for name in corpus.meta_fields})
        self.fields["holdout"] = CorpusField(
            originals,
            label="Held-out notes",
            required=False,
            empty_label="A share of the patients",
            help_text="Of patients whom no generator saw. They give each measure its ceiling.",
        )

    def holding_out(self) -> dict[str, Any]:
        return {"holdout": self.cleaned_data["holdout"], "held_out_share": self.cleaned_data["share"] / 100}


class ComparisonForm(_HoldingOutForm):
    label_values = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 3}), help_text="One a line. By default, all but the rare ones."
    )
    most_notes = forms.IntegerField(
        label="Notes a side, for utility",
        required=False,
        min_value=FEWEST_NOTES,
        max_value=MOST_NOTES,
        help_text="By default as many as the smallest corpus has, up to 2,000. Leakage is sought in every note.",
    )
    diagnosis_field = forms.CharField(
        required=False, max_length=200, help_text="A metadata field, or a column of the patient table."
    )
    seed = forms.IntegerField(initial=0, min_value=0, max_value=1_000_000, help_text="It fixes the samples.")

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(access, *args, **kwargs)
        self.fields["corpora"] = CorporaField(corpora_for(access), label="Corpora to compare")
        self.fields["real"] = CorpusField(
            originals_for(access), label="Real notes", empty_label=None, help_text="What the corpora were made from."
        )
        self.fields["tagger"] = TaggerField(
            taggers_for(access),
            required=False,
            empty_label=RULES_NAME,
            help_text="It finds entities, and labels the notes that a new tagger is trained on.",
        )
        for name, label in _MODELS.items():
            self.fields[name] = forms.CharField(label=label, initial=getattr(Options(), name), max_length=200)

    clean_label_values = GeneratorForm.clean_label_values

    @property
    def further(self) -> list[forms.BoundField]:
        return [self[name] for name in ("label_values", "most_notes", "diagnosis_field", "seed", *_MODELS)]

    @property
    def is_further_at_fault(self) -> bool:
        return any(field.errors for field in self.further)

    def terms(self) -> Terms:
        given = self.cleaned_data
        options = Options(**{name: given[name] for name in ("label_field", "diagnosis_field", "seed", *_MODELS)})
        options = replace(options, label_values=tuple(dict.fromkeys(given["label_values"])))
        return Terms(
            given["real"], tagger=given["tagger"], most_notes=given["most_notes"], options=options, **self.holding_out()
        )


def suggested(access: Access, ids: Sequence[str]) -> dict[str, Any]:
    """A start for the form: these corpora, or else all that were made here, on the terms that suit the last of them."""
    made = corpora_for(access).exclude(origin=Corpus.Origin.IMPORTED)
    if not (corpora := [one for one in corpora_for(access) if str(one.id) in ids] or list(made)):
        return {}
    generators = {
        one.corpus_id: one.generator for one in Output.objects.filter(corpus__in=corpora).select_related("generator")
    }
    present = Present(access.project)
    sources = {
        one: present.originals_of(generators[one.id].source_id if one.id in generators else one.id) for one in corpora
    }
    last, generator = corpora[-1], generators.get(corpora[-1].id)
    initial = {"real": sources[last], "corpora": [one for one in corpora if ids or sources[one] == sources[last]]}
    earlier = comparisons_for(access).filter(id__in=Candidate.objects.filter(corpus=last).values("comparison")).last()
    if earlier:
        share = round(100 * earlier.held_out_share)
        return initial | {"holdout": earlier.holdout, "share": share, "label_field": earlier.options.label_field}
    if generator:  # Outside a sweep it learnt from all of its source.
        other = originals_for(access).exclude(id=sources[last]).first()
        return initial | {"holdout": other, "share": 0, "label_field": generator.plan.label_field}
    return initial


class MoreCorporaForm(forms.Form):
    def __init__(self, access: Access, comparison: Comparison, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.others: QuerySet[Corpus] = corpora_for(access).exclude(id__in=comparison.candidates.values("corpus"))
        self.fields["corpora"] = CorporaField(self.others, label="Corpora to add")


class SweepForm(_HoldingOutForm):
    label_values = GeneratorForm.base_fields["label_values"]
    engines = forms.MultipleChoiceField(
        choices={name: f"{engine.title}. {engine.summary}" for name, engine in ENGINES.items()},
        initial=["terms"],
        widget=forms.CheckboxSelectMultiple,
    )
    epsilons = forms.CharField(
        label="Values of ε",
        initial="1, 4, 8, inf",
        max_length=200,
        help_text="Each engine is trained at each, and their costs add up. inf is the baseline with no privacy.",
    )
    count = forms.IntegerField(
        label="Notes from each", initial=USUAL_COUNT, min_value=FEWEST_NOTES, max_value=MOST_NOTES
    )
    sealed = forms.BooleanField(
        label="Seal the sweep: for evaluation only",
        required=False,
        initial=True,
        help_text="It costs no budget, and its notes can never leave. Use it to choose the one run to pay for.",
    )
    key = forms.CharField(required=False, initial=token_hex, widget=forms.HiddenInput({"autocomplete": "off"}))

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(access, *args, **kwargs)
        self.fields["sources"] = CorporaField(
            sources_for(access),
            label="Learn from",
            initial=list(originals_for(access)[:1]),
            help_text="One corpus, its releases, or both.",
        )
        for name, engine in ENGINES.items():
            self.add_settings(name, offered(engine))

    clean_label_values = GeneratorForm.clean_label_values
    setting_groups = GeneratorForm.setting_groups

    @property
    def values_in_the_notes(self) -> list[str]:
        """A help with spelling, once the list is at fault."""
        sources, field = self.cleaned_data.get("sources"), self.cleaned_data.get("label_field")
        return (sources[0].meta_fields.get(field) or []) if sources and "label_values" in self.errors else []

    def clean_epsilons(self) -> list[float]:
        typed = re.split(r"[\s,;]+", self.cleaned_data["epsilons"].strip(" ,;"))
        try:
            return [math.inf if one == "∞" else float(one) for one in typed]
        except ValueError:
            raise forms.ValidationError("Enter numbers such as 0.5, 8 and inf, with commas between them.") from None

    def plan(self) -> SweepPlan:
        given = {
            name: self.cleaned_data[name]
            for name in ("engines", "epsilons", "count", "label_field", "label_values", "sealed")
        }
        settings = {engine: self.settings_of(engine) for engine in given["engines"]}
        return SweepPlan(list(self.cleaned_data["sources"]), settings=settings, **given, **self.holding_out())


def digest_of(outlook: SweepOutlook) -> str:
    """Of what was shown. Budget never comes back, so a launch must have seen the cost and the warnings."""
    shown = (outlook.cost, [run.name for run in outlook.runs], outlook.warnings)
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]
