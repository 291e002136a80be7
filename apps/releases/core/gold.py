"""What a release left of the identifiers that people labelled."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from apps.corpora.core.coverage import leaks
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.releases.core.release import Replacement
from apps.stats.intervals import clopper_pearson_upper, fay_feuer_upper
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.rewriting import kept_on_purpose

# Counts with no version may take a real name that stayed as a harmless word for replaced.
COUNT_VERSION = 2


class LeakCount:
    """A span that the policy keeps on purpose is no leak, and does not count among those that could have leaked."""

    def __init__(self, scheme: Scheme, policy: Policy, language: str) -> None:
        self._scheme, self._policy, self._language = scheme, policy, language
        # For each kind, each patient's count.
        self._spans: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._leaks: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._patients: dict[int, bool] = {}
        self._notes = self._kept = 0
        self._earlier: Counter[Hashable] = Counter()

    def add(self, patient: int, text: str, gold: Iterable[Span], replacements: Sequence[Replacement]) -> list[Span]:
        """Count one note, and give its leaks."""
        spans = set(gold)
        wanted, found = self._leaks_among(spans, text, replacements)
        self._notes += 1
        self._kept += len(spans) - len(wanted)
        for counts, own in ((self._spans, wanted), (self._leaks, found)):
            for span in own:
                counts[self._scheme.kind_of(span.label).value][patient] += 1
        self._patients[patient] = self._patients.get(patient, False) or bool(found)
        return found

    def recall(self, count: Hashable, text: str, leaked: Iterable[Span], replacements: Sequence[Replacement]) -> None:
        """Add what an earlier count, against other gold, found in one note, as far as this release has it too."""
        self._earlier[count] += len(self._leaks_among(leaked, text, replacements)[1])

    def _leaks_among(
        self, spans: Iterable[Span], text: str, replacements: Sequence[Replacement]
    ) -> tuple[list[Span], list[Span]]:
        """Those that could have leaked, and those that did."""
        wanted = [span for span in spans if not self._is_kept(text[span.start : span.end], span.label)]
        return wanted, leaks(text, wanted, [span for change in replacements if (span := change.treated(self._policy))])

    def _is_kept(self, text: str, label: str) -> bool:
        return kept_on_purpose(text, self._scheme.kind_of(label), policy=self._policy, language=self._language)

    def figures(self) -> dict[str, Any]:
        spans, leaked = (sum(counts.values(), Counter[int]()) for counts in (self._spans, self._leaks))
        exposed = sum(self._patients.values())
        return {
            "version": COUNT_VERSION,
            "notes": self._notes,
            "spans": spans.total(),
            "kept_on_purpose": self._kept,
            "leaks": leaked.total(),
            "earlier_leaks": max(self._earlier.values(), default=0),
            "leak_rate": leaked.total() / spans.total() if spans else None,
            "leak_rate_upper_bound": _upper_bound(spans, leaked),
            "patients": len(self._patients),
            "patients_with_leak": exposed,
            "patients_upper_bound": clopper_pearson_upper(exposed, len(self._patients)),
            "by_kind": {
                kind: {"spans": own.total(), "leaks": self._leaks[kind].total()} for kind, own in self._spans.items()
            },
            "upper_bounds_by_kind": {kind: _upper_bound(own, self._leaks[kind]) for kind, own in self._spans.items()},
        }


def _upper_bound(spans: Counter[int], leaked: Counter[int]) -> float | None:
    """Leaks cluster in patients, so the bound allows for one more patient, as bad as the worst or wholly missed."""
    if not spans:
        return None
    added = max([spans.total() / len(spans), *leaked.values()])
    return min(1.0, fay_feuer_upper(list(leaked.values()), added) / spans.total())
