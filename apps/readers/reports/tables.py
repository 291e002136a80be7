"""A study's results as CSV. Each file holds both stages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.http import FileResponse, Http404

from apps.base.core.errors import ClinSynthError
from apps.exports.services import Content, Export, send
from apps.formats.core.tables.writing import write_csv
from apps.projects.access import MANAGERS, Access
from apps.readers.models import STAGES, Study
from apps.readers.reports import rows
from apps.readers.reports.cautions import warnings_of
from apps.readers.reports.leaks import leaks_of, record_sources
from apps.readers.reports.people import people_of
from apps.readers.reports.results import Results
from apps.readers.reports.rows import Row

Source = Callable[[Access, Study], Iterable[Row]]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    rows: Source
    content: Content = Content.FIGURES

    @property
    def confidential(self) -> bool:
        return self.content != Content.FIGURES


def _staged(of_stage: Callable[[Access, Results], Iterable[Row]]) -> Source:
    return lambda access, study: (
        {"stage": stage} | row for stage in STAGES for row in of_stage(access, Results(study, stage))
    )


def _figures(of_stage: Callable[[Results], Iterable[Row]], *, warned: bool = True) -> Source:
    """A summary that travels alone takes its warnings along."""

    def with_warnings(access: Access, stage: Results) -> Iterator[Row]:
        warnings = {"warnings": " ".join(warnings_of(stage))} if warned else {}
        return (row | warnings for row in of_stage(stage))

    return _staged(with_warnings)


def _leaks(access: Access, stage: Results) -> Iterator[Row]:
    leaks = leaks_of(access, stage)
    record_sources(access, (leak.source for leak in leaks))
    for row in map(rows.leak, leaks):
        finds = [f"{one['reader']} [{one['confidence']}] {one['reason']}".strip() for one in row["finds"]]
        yield row | {"finds": " | ".join(finds)}


TABLES = {
    "results": Table("Each result", _figures(rows.results, warned=False)),
    "summaries": Table("Summaries", _figures(rows.groups)),
    "pools": Table("Pools", _figures(rows.pools)),
    "risks": Table("Worst case and effective leak rate", _figures(rows.risks)),
    "leaks": Table("Leaks", _staged(_leaks), Content.ANSWER_KEY),
    "marks": Table("Marks", _staged(rows.marks), Content.ANSWER_KEY),
    "readers": Table(
        "Readers and their accounts", lambda _, study: map(rows.person, people_of(study)), Content.ANSWER_KEY
    ),
}


def send_table(access: Access, study: Study, name: str) -> FileResponse:
    """Figures are for officers too. What quotes the notes is for managers, as any download of notes is."""
    if (table := TABLES.get(name)) is None:
        raise Http404
    if table.confidential:
        access.require(MANAGERS)
    return send(
        Export(access, table.content, study),
        name=f"{'confidential ' * table.confidential}{study.name[:45]} {name}",
        suffix=".csv",
        write=lambda path: write_rows(path, list(table.rows(access, study))),
    )


def write_rows(path: Path, found: Sequence[Row]) -> None:
    if not found:
        raise ClinSynthError("That table has no rows yet. Most have none until a reader has finished.")
    write_csv(path, found[0], (row.values() for row in found))
