import math
from collections.abc import Callable
from typing import Any, TypeVar

from django import forms

from apps.comparison.core import audit as auditing
from apps.comparison.core.canaries import design as grids
from apps.comparison.core.canaries.design import Arrangement, Design
from apps.comparison.core.canaries.forecast import usual_counts
from apps.comparison.core.canaries.sentences import default_canary
from apps.corpora.models import Corpus
from apps.projects.access import Access
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.plans import DEFAULT_DELTA, Plan
from apps.synthesis.forms import GeneratorForm
from apps.synthesis.models import Generator

Number = TypeVar("Number", int, float)


class TrialForm(GeneratorForm):
    """The form for a generator, less what a trial decides itself."""

    sealed = None  # type: ignore[assignment]
    notes = forms.IntegerField(
        label="Notes to learn from",
        initial=grids.NOTES,
        help_text="At most this many, drawn by patient. More take longer, and are closer to a real run.",
    )

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(access, *args, **kwargs)
        self.language = access.project.language
        self.fields["name"].label = "Name of this test"
        self.fields["delta"].help_text = f"Optional. By default {DEFAULT_DELTA:g}."
        for name in ENGINES:
            self.fields.pop(f"{name}.unit", None)

    def plan(self, epsilon: float) -> Plan:
        given, delta = self.cleaned_data, self.cleaned_data["delta"]
        labels, engine = (given["label_field"], given["label_values"]), given["engine"]
        delta = DEFAULT_DELTA if delta is None else delta
        return Plan(engine, epsilon, delta, *labels, self.language, self.settings_of(engine))

    def design(self) -> Design | auditing.Audit:
        raise NotImplementedError

    def follow(self, generator: Generator) -> None:
        """Start from a generator's notes and settings, so that the result bears on it."""
        plan = generator.plan
        self.initial = {
            "source": generator.source_id,
            "engine": plan.engine,
            "epsilon": f"{plan.epsilon:.12g}",
            "epsilons": ", ".join(f"{one:.12g}" for one in sorted({plan.epsilon, math.inf})),
            "delta": plan.delta,
            "label_field": plan.label_field,
            "label_values": "\n".join(plan.label_values),
            **{f"{plan.engine}.{one.name}": one.as_text(plan.settings[one.name]) for one in generator.engine.settings},
        }


class GridForm(TrialForm):
    epsilon = None  # type: ignore[assignment]
    canary_name = forms.CharField(label="Invented name", help_text="No real note may hold it. Never a real patient's.")
    condition = forms.CharField()
    sentence = forms.CharField(help_text="It opens each note that gets it. Keep the gaps {name} and {condition}.")
    counts = forms.CharField(label="Notes that get it", help_text="0 gives the baseline.")
    epsilons = forms.CharField(
        label="Values of ε",
        initial=", ".join(f"{one:g}" for one in grids.EPSILONS),
        help_text="inf is no privacy, which shows that the canary can come back.",
    )
    arrangements = forms.MultipleChoiceField(
        choices={one.value: one.heading for one in Arrangement},
        initial=[one.value for one in Arrangement],
        widget=forms.CheckboxSelectMultiple,
    )
    written = forms.IntegerField(label="Notes to write", initial=grids.WRITTEN, help_text="In each cell.")
    candidates = forms.IntegerField(
        label="Names to rank", initial=grids.CANDIDATES, help_text="For exposure: 256 allow up to 8 bits."
    )

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(access, *args, **kwargs)
        usual = default_canary(self.language)
        for name, text in (("canary_name", usual.name), ("condition", usual.condition), ("sentence", usual.sentence)):
            self.fields[name].initial = text
        for name, engine in ENGINES.items():
            self.add_settings(name, engine.sampling)
        self.fields["terms.vocabulary"].initial = "private"  # With the public one, no canary could come back.
        self.fields["counts"].initial = _counts_for(next(iter(self.sources), None))

    def follow(self, generator: Generator) -> None:
        super().follow(generator)
        self.fields["counts"].initial = _counts_for(generator.source)

    def clean_counts(self) -> list[int]:
        return _numbers(self.cleaned_data["counts"], int, "0, 50, 200")

    def clean_epsilons(self) -> list[float]:
        return _numbers(self.cleaned_data["epsilons"].replace("∞", "inf"), float, "8, 16, inf")

    def design(self) -> Design:
        given = self.cleaned_data
        canary = default_canary(
            self.language, name=given["canary_name"], condition=given["condition"], sentence=given["sentence"]
        )
        names = ("counts", "epsilons", "arrangements", "notes", "written", "candidates")
        return Design(self.plan(math.inf), canary, **{name: given[name] for name in names})


class AuditForm(TrialForm):
    canaries = forms.IntegerField(initial=auditing.CANARIES, help_text="Invented patients. A coin lets each one in.")
    guesses = forms.IntegerField(
        initial=auditing.GUESSES, help_text="Fixed now. More allow a higher bound; fewer are right more often."
    )
    control = forms.BooleanField(
        label="Also run it without privacy",
        initial=True,
        required=False,
        help_text="This shows whether the attack can find anything at all.",
    )

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(access, *args, **kwargs)
        self.fields["epsilon"].label, self.fields["epsilon"].help_text = "Claimed ε", "The guarantee to test."
        engine = self.fields["engine"]
        assert isinstance(engine, forms.ChoiceField)
        engine.choices = [(name, f"{one.title}. {one.summary}") for name, one in ENGINES.items() if one.can_be_private]

    def design(self) -> auditing.Audit:
        sizes = {name: self.cleaned_data[name] for name in ("canaries", "guesses", "control", "notes")}
        return auditing.Audit(self.plan(self.cleaned_data["epsilon"]), **sizes)


def _counts_for(source: Corpus | None) -> str:
    return ", ".join(map(str, usual_counts(source.note_count) if source else grids.COUNTS))


def _numbers(typed: str, read: Callable[[str], Number], example: str) -> list[Number]:
    try:
        return [read(piece) for piece in typed.replace(",", " ").replace(";", " ").split()]
    except ValueError:
        raise forms.ValidationError(f"Enter numbers with commas between them, such as {example}.") from None
