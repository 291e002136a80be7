"""What the comparisons found about a corpus, for the apps above."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.urls import reverse

from apps.comparison.core.groups import GROUPS
from apps.comparison.core.results import Result
from apps.comparison.freshness import Present
from apps.comparison.models import Candidate, Measurement
from apps.corpora.models import Corpus
from apps.jobs.models import UNFINISHED

MEASURE_QUICKLY, MEASURE_SLOWLY = "compare-quick", "compare-slow"
MEASURING = (MEASURE_QUICKLY, MEASURE_SLOWLY)


@dataclass(frozen=True, slots=True)
class Finding:
    """One group's result in one comparison. Flags that are `expected`, as a release's copying is, mean nothing."""

    group: str
    result: Result
    expected: bool
    staleness: tuple[str, ...]
    link: str
    made_at: datetime
    of_own_notes: bool = True  # Leakage is always sought in the notes that a corpus was made from, but utility is not.
    earlier_flags: tuple[str, ...] = ()  # What this measurement flagged before it was made again.


@dataclass(slots=True)
class Measures:
    """`findings` are from every comparison, the newest first. `link` is the page that starts another."""

    link: str
    findings: list[Finding] = field(default_factory=list)
    running: set[str] = field(default_factory=set)  # Names of groups.

    def of(self, group: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.group == group]


def measures_of_all(corpora: Iterable[Corpus]) -> dict[UUID, Measures]:
    """By the corpus's id. The corpora are of one project."""
    wanted = list(corpora)
    if not wanted:
        return {}
    project, present = wanted[0].project, Present(wanted[0].project)
    found = {one.id: Measures(f"{reverse('comparison:new', args=[project.id])}?corpus={one.id}") for one in wanted}
    candidates = (
        Candidate.objects.filter(corpus__in=wanted).select_related("comparison", "corpus", "generator").in_bulk()
    )
    rows = Measurement.objects.filter(candidate__corpus__in=wanted, group__in=GROUPS, failed=False)
    for row in rows.select_related("provenance").defer("places"):
        if candidate := candidates.get(row.candidate_id):
            staleness = tuple(present.staleness(row, candidate.comparison, [candidate]))
            link = f"{candidate.comparison.get_absolute_url()}?group={row.group}&corpus={candidate.corpus_id}#measures"
            is_own = (
                GROUPS[row.group].topic == "leakage"
                or present.originals_behind(candidate) == candidate.comparison.real_id
            )
            expected = candidate.expects_flags_in(row.group)
            finding = Finding(
                row.group, row.result, expected, staleness, link, row.created_at, is_own, tuple(row.earlier_flags)
            )
            found[candidate.corpus_id].findings.append(finding)
    for given in project.jobs.filter(kind__in=MEASURING, state__in=UNFINISHED).values_list("arguments", flat=True):
        for candidate in candidates.values():
            if given["comparison"] == str(candidate.comparison_id):
                found[candidate.corpus_id].running.update(given["groups"])
    return found
