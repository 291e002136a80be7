"""The fixes that a plan makes to its spans."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from apps.corpora.core import notes as core
from apps.corpora.core.folding import fold
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Note
from apps.releases.models import Finding, Fix, Plan, Release


def lasting_fixes(release: Release) -> list[Fix]:
    """The misses that the series' versions have fixed, which later deliveries fix too.

    False tags do not last: next month's Foley may be a patient, and nobody has seen those places.
    """
    made = Fix.objects.filter(release__series=release.series, release__correction__isnull=False)
    misses: list[Fix] = []
    for fix in made.exclude(scope=Fix.Scope.NOTE).select_related("note"):
        if fix.type == Fix.Type.MISS:
            misses.append(fix)
        elif fix.type == Fix.Type.FALSE_TAG and fix.scope == Fix.Scope.EVERYWHERE:
            misses = [miss for miss in misses if fold(miss.text) != fold(fix.text)]
    return misses


def fields_to_drop(release: Release) -> set[str]:
    """The metadata fields in which the scan found an identifier, if the next version is to fix its findings."""
    if not release.fixes.filter(type=Fix.Type.SCAN).exists():
        return set()
    in_fields = Finding.objects.filter(corpus=release.corpus_id).exclude(field="")
    return set(in_fields.order_by().values_list("field", flat=True).distinct())


class Corrections:
    def __init__(self, plan: Plan, scheme: Scheme) -> None:
        self._plan, self._scheme = plan, scheme
        self.fixes = lasting_fixes(plan.follows) if plan.follows else []
        if plan.corrects:
            self.fixes = list(plan.corrects.fixes.select_related("note"))
        self._scanned: defaultdict[int | None, list[core.Span]] = defaultdict(list)

    def prepare(self, rows: Sequence[Note]) -> None:
        self._scanned.clear()
        if self._plan.corrects and any(fix.type == Fix.Type.SCAN for fix in self.fixes):
            found = Finding.objects.filter(corpus=self._plan.corrects.corpus_id, group=Finding.Group.SCAN, field="")
            places = found.filter(note__source__in=rows).values_list("note__source", "start", "end", "label")
            for source, start, end, label in places:
                self._scanned[source].append(core.Span(start, end, label))

    def applied(self, row: Note, note: core.Note) -> core.Note:
        if note.spans is None:
            return note
        spans = list(note.spans)
        for fix in self.fixes:
            if fix.type == Fix.Type.SCAN:
                spans += self._scanned[row.id]
            elif fix.reaches(row) and fold(fix.text) in fold(note.text):
                spans = fix.correction.applied(note.text, spans, self._is_replaced)
        return replace(note, spans=tuple(spans))

    def _is_replaced(self, label: str) -> bool:
        return not self._plan.rules.keeps(self._scheme.kind_of(label))
