"""What to train, and under what guarantee. A plan holds nothing that was learnt from the notes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.corpora.core.kinds import LANGUAGES
from apps.synthesis.core.engines import ENGINES
from apps.taggers.core.settings import SettingError, resolve

DEFAULT_DELTA = 1e-6
# Outside these the accountants' arithmetic is not to be trusted.
LEAST_EPSILON, MOST_EPSILON = 0.05, 100.0
LEAST_DELTA, MOST_DELTA = 1e-12, 1e-2
MOST_LABEL_VALUES = 200
SYNTHETIC_MARK = "synthetic"


@dataclass(frozen=True, slots=True)
class Plan:
    """Checked when it is made: a `SettingError` names the field or the setting at fault.

    `epsilon` is `math.inf` for no privacy. `settings` is completed with the engine's defaults.
    """

    engine: str
    epsilon: float
    delta: float = DEFAULT_DELTA
    label_field: str = ""
    label_values: Sequence[str] = ()
    language: str = "en"
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise SettingError(f"there is no engine named {self.engine!r}; choose from {', '.join(ENGINES)}", "engine")
        if self.language not in LANGUAGES:
            raise SettingError(f"the language must be one of {', '.join(LANGUAGES)}", "language")
        object.__setattr__(self, "label_values", tuple(value.strip() for value in self.label_values))
        object.__setattr__(self, "settings", resolve(ENGINES[self.engine].settings, self.settings))
        self._check_budget()
        self._check_labels()

    @property
    def unit(self) -> str:
        return str(self.settings.get("unit", "patient"))

    @property
    def is_noised(self) -> bool:
        return math.isfinite(self.epsilon)

    @property
    def is_private(self) -> bool:
        """Whether each patient is protected. If not, what the generator writes is as confidential as the notes."""
        return self.is_noised and self.unit == "patient"

    def as_dict(self) -> dict[str, Any]:
        """As JSON, which has no infinity: there, no privacy is an `epsilon` of null."""
        return {
            "engine": self.engine,
            "epsilon": self.epsilon if self.is_noised else None,
            "delta": self.delta,
            "label_field": self.label_field,
            "label_values": list(self.label_values),
            "language": self.language,
            "settings": dict(self.settings),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Plan":
        return cls(**{**fields, "epsilon": math.inf if fields["epsilon"] is None else fields["epsilon"]})

    def _check_budget(self) -> None:
        if not self.epsilon > 0:
            raise SettingError("epsilon (ε) must be above 0, or inf for no privacy", "epsilon")
        if self.is_noised and not ENGINES[self.engine].can_be_private:
            raise SettingError(
                f"the {self.engine} engine adds no noise, so no finite epsilon (ε) would be true of it; "
                "give inf, or choose another engine",
                "epsilon",
            )
        if self.is_noised and not LEAST_EPSILON <= self.epsilon <= MOST_EPSILON:
            span = f"from {LEAST_EPSILON:g} to {MOST_EPSILON:g}"
            raise SettingError(f"epsilon (ε) must be {span}, or inf for no privacy", "epsilon")
        if not LEAST_DELTA <= self.delta <= MOST_DELTA:
            raise SettingError(f"delta (δ) must be from {LEAST_DELTA:g} to {MOST_DELTA:g}", "delta")

    def _check_labels(self) -> None:
        values = self.label_values
        if values and not self.label_field:
            raise SettingError("label values need the name of the label field", "label_field")
        if self.label_field == SYNTHETIC_MARK:
            raise SettingError(
                f"the field {SYNTHETIC_MARK} marks synthetic notes, and cannot be a label", "label_field"
            )
        if self.label_field and not values:
            raise SettingError(
                "list the label's public values: reading them from the notes would fall outside the guarantee",
                "label_values",
            )
        if len(values) > MOST_LABEL_VALUES:
            raise SettingError(f"a label can have at most {MOST_LABEL_VALUES} values", "label_values")
        if len(set(values)) < len(values) or not all(values):
            raise SettingError("each label value must be listed once, and none may be empty", "label_values")
