"""The lab's figures as CSV."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from django.http import FileResponse, Http404

from apps.base.models import in_batches
from apps.exports.services import Content, Export, send
from apps.formats.core.tables.writing import write_csv
from apps.lab.access import examples_for, record_examples
from apps.lab.core.confusion import Outcome
from apps.lab.core.label_scores import MEASURES
from apps.lab.findings import differences, in_context, terms_of
from apps.lab.models import Analysis, Experiment
from apps.projects.access import Access

Rows = Iterable[Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Table:
    """A column NAME_low or NAME_high is an end of its row's NAME_interval."""

    title: str
    columns: str
    rows: Callable[[Access, Analysis], Rows]
    content: Content = Content.FIGURES
    needs: str = ""  # A part of the results that is not always measured.


def _summary(access: Access, analysis: Analysis) -> Rows:
    overall, scores = analysis.overall, analysis.scores
    f1 = {f"{name}_{key}": overall[name][key] for name in MEASURES for key in ("f1", "f1_interval")}
    patients = {f"patients_with_leak_{key}": value for key, value in scores["patients_with_leak"].items()}
    return [scores | overall | f1 | patients | {"engine": analysis.engine, "warnings": " ".join(analysis.warnings)}]


def _labels(access: Access, analysis: Analysis) -> Rows:
    return (row | row[measure] | {"measure": measure} for row in analysis.figures["labels"] for measure in MEASURES)


def _types(access: Access, analysis: Analysis) -> Rows:
    return (row | {"patients_with_leak": row["patients_with_leak"]["count"]} for row in analysis.figures["types"])


def _errors(access: Access, analysis: Analysis) -> Rows:
    cells = {cell["group"]: cell for cell in analysis.figures["confusion"] if cell["outcome"] != Outcome.CORRECT}
    for batch in in_batches(examples_for(access, analysis).filter(group__in=cells)):
        record_examples(access, analysis, batch)
        for one in batch:
            place = {"note": one.note.external_id, "start": one.start, "end": one.end}
            tagged = " | ".join(one.note.text[span.start : span.end] for span in one.predicted_spans)
            texts = {"text": one.note.text[one.start : one.end], "tagged": tagged, "context": in_context(one).text}
            yield cells[one.group] | place | texts


def _trials(part: str) -> Callable[[Access, Analysis], Rows]:
    return lambda access, analysis: [analysis.trials[part]] if part == "time" else analysis.trials[part]


_POINT = "f1 f1_low f1_high leaks leak_rate leak_upper_bound"
TABLES = {
    "summary": Table(
        "Summary",
        "engine notes patients gold_spans strict_f1 strict_f1_low strict_f1_high span_f1 span_f1_low span_f1_high "
        "token_f1 token_f1_low token_f1_high leaks leak_rate leak_upper_bound patients_with_leak_count "
        "patients_with_leak_share patients_with_leak_upper_bound over_scrub_rate warnings",
        _summary,
    ),
    "labels": Table(
        "Scores by label",
        "label measure gold predicted precision precision_low precision_high recall recall_low recall_high "
        "f1 f1_low f1_high leaks leak_rate leak_upper_bound",
        _labels,
    ),
    "confusion": Table("Confusion matrix", "gold predicted outcome count", lambda _, one: one.figures["confusion"]),
    "folds": Table("Folds", f"fold notes {_POINT}", _trials("folds"), needs="folds"),
    "by-size": Table("Curve by size", f"share patients notes {_POINT}", _trials("by_size"), needs="by_size"),
    "by-iteration": Table("Curve by iteration", f"step {_POINT}", _trials("by_iteration"), needs="by_iteration"),
    "time": Table(
        "Times",
        "trainings training_notes training_seconds training_cpu_seconds tagging_seconds characters_a_second "
        "characters_a_cpu_second",
        _trials("time"),
        needs="time",
    ),
    # These three hold metadata or words from the notes.
    "types": Table(
        "Leaks by note type",
        "field value notes patients gold_spans leaks leak_rate leak_upper_bound patients_with_leak over_scrub_rate",
        _types,
        Content.ORIGINALS,
        needs="types",
    ),
    "terms": Table("Over-scrubbed terms", "term medical label count patients", terms_of, Content.ORIGINALS),
    "errors": Table("Errors", "outcome gold predicted note start end text tagged context", _errors, Content.ORIGINALS),
}
TESTS = "paired-tests"
_TEST_COLUMNS = "first_tagger second_tagger measure first second difference low high p adjusted_p better"


def tables_of(subject: Experiment | Analysis) -> list[dict[str, Any]]:
    """What there is to download."""
    analyses = _analyses(subject)
    measured = {part for one in analyses for part, rows in (one.figures | (one.trials or {})).items() if rows}
    found = [
        {"name": name, "title": table.title, "confidential": table.content != Content.FIGURES}
        for name, table in TABLES.items()
        if not table.needs or table.needs in measured
    ]
    if len(analyses) > 1:
        found.insert(1, {"name": TESTS, "title": "Paired tests", "confidential": False})
    return found


def _analyses(subject: Experiment | Analysis) -> list[Analysis]:
    return list(subject.analyses.all()) if isinstance(subject, Experiment) else [subject]


def send_table(access: Access, subject: Experiment | Analysis, name: str) -> FileResponse:
    if name not in [table["name"] for table in tables_of(subject)]:
        raise Http404
    analyses = _analyses(subject)
    if name == TESTS:
        content, columns, rows = Content.FIGURES, _TEST_COLUMNS, _tests(analyses)
    else:
        content, columns = TABLES[name].content, f"tagger {TABLES[name].columns}"
        rows = ({**row, "tagger": one.name} for one in analyses for row in TABLES[name].rows(access, one))
    title = f"{'' if content == Content.FIGURES else 'confidential '}{subject.name[:45]} {name}"
    return send(
        Export(access, content, subject), name=title, suffix=".csv", write=lambda path: _write(path, columns, rows)
    )


def _tests(analyses: Sequence[Analysis]) -> Iterator[Mapping[str, Any]]:
    for first, second in combinations(analyses, 2):
        names = {"first_tagger": first.name, "second_tagger": second.name}
        for one in differences(first, second):
            yield asdict(one) | names | {"better": names.get(f"{one.better}_tagger")}


def _write(path: Path, columns: str, rows: Rows) -> None:
    write_csv(path, columns.split(), ([_cell(row, column) for column in columns.split()] for row in rows))


def _cell(row: Mapping[str, Any], column: str) -> Any:
    if column not in row:
        end = column.rpartition("_")[2]
        interval = row[f"{column.removesuffix(end)}interval"]
        return interval[("low", "high").index(end)] if interval else None
    return row[column]
