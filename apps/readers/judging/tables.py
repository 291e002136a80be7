"""A study's results as CSV. None quotes a note."""

from collections.abc import Iterator
from dataclasses import asdict

from django.http import FileResponse, Http404

from apps.exports.services import Content, Export, send
from apps.projects.access import Access
from apps.readers.core.crossed import Estimate
from apps.readers.judging.results import Results
from apps.readers.reports.rows import Row
from apps.readers.reports.tables import write_rows


def _cells(name: str, estimate: Estimate | None) -> Row:
    values = asdict(estimate).values() if estimate else [None] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _summaries(results: Results) -> Iterator[Row]:
    for finding in results.findings:
        if summary := finding.summary:
            row: Row = {"corpus": finding.title, "notes": summary.notes}
            row |= {"judges": summary.judges, "discerning": summary.discerning}
            for name in ("accuracy", "real_called_real", "synthetic_called_real", "alpha"):
                row |= _cells(name, getattr(summary, name))
            for one in summary.ratings:
                row |= {f"{one.name}_real": one.real, f"{one.name}_synthetic": one.synthetic}
                row |= _cells(f"{one.name}_gap", one.gap)
            yield row | {
                "agreement": summary.agreement,
                "meaning": finding.sentence,
                "warnings": " ".join(results.warnings),
            }


def _judges(results: Results) -> Iterator[Row]:
    for judge in results.judges:
        reader, score = judge.reader, judge.score
        yield {
            "judge": reader.name,
            "internal": reader.internal,
            "finished": reader.finished,
            "had_sight": " ".join(reader.seen),
            "notes": score.notes,
            "right": score.right,
            **_cells("accuracy", score.accuracy),
            "called_real": score.called_real,
            "p": judge.p,
            "adjusted_p": judge.adjusted_p,
            "finding": judge.finding,
        }


def _answers(results: Results) -> Iterator[Row]:
    for judge in results.judges:
        who = {"judge": judge.reader.name, "judge_id": str(judge.reader.id), "finished": judge.reader.finished}
        for pair in results.pairs:
            for is_real, answer in zip((True, False), judge.sheet.get(pair.number, ()), strict=False):
                about = {"pair": pair.number, "corpus": pair.source.name, "words": pair.words, "is_real": is_real}
                yield who | about | answer._asdict()


TABLES = {
    "summaries": ("Summaries", _summaries),
    "judges": ("Each judge", _judges),
    "answers": ("Every answer", _answers),
}


def send_table(access: Access, results: Results, name: str) -> FileResponse:
    if name not in TABLES:
        raise Http404
    return send(
        Export(access, Content.FIGURES, results.study),
        name=f"{results.study.name[:45]} {name}",
        suffix=".csv",
        write=lambda path: write_rows(path, list(TABLES[name][1](results))),
    )
