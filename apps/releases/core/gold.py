"""What a release left of the identifiers that people labelled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from apps.corpora.core.coverage import leaks
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.releases.core.release import Replacement
from apps.stats.intervals import clopper_pearson_upper
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.rewriting import kept_on_purpose


class LeakCount:
    """A span that the policy keeps on purpose is no leak, and does not count among those that could have leaked."""

    def __init__(self, scheme: Scheme, policy: Policy, language: str) -> None:
        self._scheme, self._policy, self._language = scheme, policy, language
        self._spans: Counter[str] = Counter()
        self._leaks: Counter[str] = Counter()
        self._patients: dict[int, bool] = {}
        self._notes = self._kept = 0

    def add(self, patient: int, text: str, gold: Iterable[Span], replacements: Sequence[Replacement]) -> list[Span]:
        """Count one note, and give its leaks."""
        spans = set(gold)
        wanted = [span for span in spans if not self._is_kept(text[span.start : span.end], span.label)]
        found = leaks(text, wanted, [span for change in replacements if (span := change.treated(self._policy))])
        self._notes += 1
        self._kept += len(spans) - len(wanted)
        self._spans.update(self._scheme.kind_of(span.label).value for span in wanted)
        self._leaks.update(self._scheme.kind_of(span.label).value for span in found)
        self._patients[patient] = self._patients.get(patient, False) or bool(found)
        return found

    def _is_kept(self, text: str, label: str) -> bool:
        return kept_on_purpose(text, self._scheme.kind_of(label), policy=self._policy, language=self._language)

    def figures(self) -> dict[str, Any]:
        spans, leaked, exposed = self._spans.total(), self._leaks.total(), sum(self._patients.values())
        return {
            "notes": self._notes,
            "spans": spans,
            "kept_on_purpose": self._kept,
            "leaks": leaked,
            "leak_rate": leaked / spans if spans else None,
            "patients": len(self._patients),
            "patients_with_leak": exposed,
            "patients_upper_bound": clopper_pearson_upper(exposed, len(self._patients)),
            "by_kind": {kind: {"spans": count, "leaks": self._leaks[kind]} for kind, count in self._spans.items()},
        }
