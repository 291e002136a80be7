"""What an experiment is to do, and how much work that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted, duration
from apps.corpora.consent import willing
from apps.corpora.models import Layer
from apps.lab.core import design
from apps.lab.core.design import DEFAULT_FOLDS, Item, Split, Trial
from apps.lab.models import Analysis
from apps.taggers.confined import changed, checked
from apps.taggers.core.engines import ENGINES, learns
from apps.taggers.models import Tagger
from apps.taggers.training import parts_of

MOST_CONTENDERS = 8


@dataclass(frozen=True, slots=True)
class Contender:
    """An engine with its settings, or else a tagger that exists already, which is run as it is."""

    engine: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    tagger: Tagger | None = None

    @classmethod
    def of(
        cls, engine: str = "", settings: Mapping[str, Any] | None = None, tagger: Tagger | None = None
    ) -> "Contender":
        if bool(engine) == bool(tagger) or (tagger and settings):
            raise ClinSynthError("A contender is either an engine with its settings, or a tagger.")
        return cls(tagger.engine, tagger.settings, tagger) if tagger else cls(engine, checked(engine, settings or {}))

    @property
    def name(self) -> str:
        if self.tagger:
            return self.tagger.name
        own = ", ".join(changed(self.engine, self.settings))
        return f"{ENGINES[self.engine].title}{f' ({own})' if own else ''}"[:190]

    @property
    def learns(self) -> bool:
        return not self.tagger and learns(self.engine, self.settings)

    @property
    def parts(self) -> Mapping[str, Mapping[str, Any]]:
        """The engines that the experiment itself sets up."""
        return {} if self.tagger else parts_of(self.engine, self.settings)

    @property
    def models(self) -> int:
        """How many models one training of it fits."""
        return sum(learns(*part) for part in self.parts.items())

    def as_dict(self) -> dict[str, Any]:
        return {"tagger": str(self.tagger.id)} if self.tagger else {"engine": self.engine, "settings": self.settings}


@dataclass(frozen=True, slots=True)
class Plan:
    """With `training`, the contenders learn from that and are tested on `gold`. Without, `gold` is cross-validated."""

    gold: Layer
    contenders: Sequence[Contender]
    training: Layer | None = None
    folds: int = DEFAULT_FOLDS
    by_size: bool = False
    by_iteration: bool = False
    use_known: bool = True

    def __post_init__(self) -> None:
        if not 1 <= len(self.contenders) <= MOST_CONTENDERS:
            raise ClinSynthError(f"Choose from one to {MOST_CONTENDERS} engines or taggers to compare.")
        for at, contender in enumerate(self.contenders):
            if contender in self.contenders[:at]:
                raise ClinSynthError(f"{contender.name} is there twice. Change a setting of one, or remove it.")
        if self.training == self.gold:
            raise ClinSynthError(
                "That would test the taggers on the notes that they learnt from. Cross-validate instead."
            )
        if not all(layer.span_count for layer in self.layers):
            raise ClinSynthError("A layer with no spans can be neither learnt from nor scored against.")

    @property
    def layers(self) -> list[Layer]:
        return [self.gold, self.training] if self.training else [self.gold]

    def splits(self, items: Sequence[Item], tested: int) -> list[Split]:
        """The first `tested` items are gold's, and the rest are those of `training`."""
        if self.training or not any(contender.learns for contender in self.contenders):
            return [Split(list(range(tested, len(items))), list(range(tested)))]
        return design.cross_validation(items, self.folds)

    def trials(self, contender: Contender, items: Sequence[Item], splits: Sequence[Split]) -> list[Trial]:
        if not contender.learns:
            return [Trial(0, Split([], sorted(at for split in splits for at in split.test)))]
        by_iteration = self.by_iteration and contender.engine != "ensemble"  # Its members train one after another.
        return design.trials(items, splits, by_size=self.by_size, by_iteration=by_iteration)

    def as_dict(self) -> dict[str, Any]:
        return {
            "gold": str(self.gold.id),
            "training": str(self.training.id) if self.training else None,
            "contenders": [contender.as_dict() for contender in self.contenders],
            **{name: getattr(self, name) for name in ("folds", "by_size", "by_iteration", "use_known")},
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Plan":
        contenders = [
            Contender.of(tagger=Tagger.objects.get(id=one["tagger"])) if "tagger" in one else Contender.of(**one)
            for one in fields["contenders"]
        ]
        layers = {name: Layer.objects.get(id=fields[name]) for name in ("gold", "training") if fields[name]}
        given: dict[str, Any] = {**fields, **layers, "contenders": contenders}
        return cls(**given)


@dataclass(frozen=True, slots=True)
class Estimate:
    """`seconds` is for training alone, one after another, and is known only if each engine has been timed here."""

    folds: int
    trainings: int
    full_trainings: float
    seconds: float | None
    explanation: str


def estimate(plan: Plan) -> Estimate:
    """Deal the folds as the job will, and count."""
    parts = [_items(layer) for layer in plan.layers]
    items = [item for part in parts for item in part]
    splits = plan.splits(items, len(parts[0]))
    trainings, notes, times = 0, 0, []
    for contender in (one for one in plan.contenders if one.learns):
        sizes = [len(trial.split.train) for trial in plan.trials(contender, items, splits)]
        trainings += contender.models * len(sizes)
        notes += contender.models * sum(sizes)
        pace = _seconds_a_note(plan, contender)
        times.append(None if pace is None else pace * sum(sizes))
    if not trainings:
        return Estimate(len(splits), 0, 0, None, "This needs no training: each tagger reads the notes once.")
    full = notes / len(parts[-1])
    seconds = None if None in times else sum(time or 0 for time in times)
    said = [
        f"This is {counted(trainings, 'training')}, about as much work as training {full:.1f} times on all "
        f"{counted(len(parts[-1]), 'note')}."
    ]
    if not plan.training and len(splits) < plan.folds:
        said.append(f"The patients make only {len(splits)} folds.")
    if seconds is None:
        said.append(
            "How long that takes is unknown until an experiment here has timed each engine with these settings."
        )
    else:
        said.append(
            f"At the pace of earlier experiments that is about {duration(seconds)}, less if they run side by side."
        )
    return Estimate(len(splits), trainings, full, seconds, " ".join(said))


def _items(layer: Layer) -> list[Item]:
    entries = willing(layer.entries.all(), "note")
    rows = entries.order_by("note_id").values_list("note__patient_id", "note__digest", "labels")
    return [Item(patient, digest, bool(labels)) for patient, digest, labels in rows]


def _seconds_a_note(plan: Plan, contender: Contender) -> float | None:
    earlier = Analysis.objects.filter(project=plan.gold.corpus.project, engine=contender.engine, trials__isnull=False)
    for settings, trials in earlier.order_by("-created_at").values_list("settings", "trials")[:50]:
        if settings == contender.settings and trials and trials["time"]["trainings"]:
            return float(trials["time"]["training_seconds"] / trials["time"]["training_notes"])
    return None
