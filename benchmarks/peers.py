"""Presidio and philter-lite beside `rules` and `crf`: the same texts, in the same run."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from apps.corpora.core.notes import Note, Span
from apps.formats.core.reading import read_notes
from apps.taggers.core.engines import Tagger, rule_tagger
from benchmarks.rule_tagger import held_out_queries, query_figures
from benchmarks.tagging import Row, pipeline, timed

_TIMED_NOTES = 100


def compare(data: Path, python: Path, crf: Tagger) -> list[Row]:
    """Speed is on English notes, once every tagger is loaded. The CRF knows only Spanish, so only its speed counts."""
    queries = held_out_queries(data)
    notes = list(read_notes(data / "mtsamples/test.jsonl"))[:_TIMED_NOTES]
    found = {}
    for name, tagger in (("`rules`", rule_tagger()), ("`crf`", crf)):
        spans = [pipeline(tagger)(query) for query in queries]
        found[name] = spans if tagger.language == "en" else None, timed(pipeline(tagger), notes)[1]
    for peer in ("presidio", "philter-lite"):
        name, spans, speed = _run(python, peer, queries, notes)
        found[name] = spans, speed
    presidios = next(speed for name, (_, speed) in found.items() if name.startswith("presidio"))
    return [
        {"Beside the peers": name}
        | (query_figures(queries, spans) if spans else {})
        | {"Characters a CPU-second": f"{speed:,.0f}", "Times Presidio's": f"{speed / presidios:.1f}"}
        for name, (spans, speed) in found.items()
    ]


def _run(
    python: Path, peer: str, queries: Sequence[Note], notes: Sequence[Note]
) -> tuple[str, list[Sequence[Span]], float]:
    texts = json.dumps([[note.text for note in part] for part in (queries, notes)])
    # -P keeps this folder's modules from hiding the peers' own.
    command = [python, "-P", Path(__file__).with_name("peers_worker.py"), peer]
    answer = json.loads(subprocess.run(command, input=texts, stdout=subprocess.PIPE, text=True, check=True).stdout)
    on_queries, on_notes = answer["results"]
    spans: list[Sequence[Span]] = [[Span(start, end, "") for start, end in own] for own in on_queries["spans"]]
    return f"{peer} {answer['version']}", spans, sum(len(note.text) for note in notes) / on_notes["cpu_seconds"]
