"""Every tagger on public data, beside its peers: python -m benchmarks.engines --data FOLDER --work FOLDER [PART ...].

The data folder holds meddocan, asq-phi, mtsamples and aci-bench, as docs/engines.md describes. The work folder keeps
the models and each part's figures. With no PART, every part that it lacks is run. A named PART is run again.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from apps.corpora.core.notes import Note
from apps.formats.core.reading import read_notes
from apps.taggers.core import store
from apps.taggers.core.budget import BudgetError
from apps.taggers.core.engines import Tagger, ensemble_of
from apps.taggers.core.pipeline import budget_point
from apps.taggers.core.processes import available_cores
from benchmarks import peers, peers_crfsuite, rule_tagger
from benchmarks.tagging import Row, pipeline, scored, timed, took

_TRAINED = {
    "crf": [],
    # Their budgets show what the engine does by itself. `benchmarks.attacks` measures the defence.
    **{engine: ["defence=off"] for engine in ("semi-crf", "neural-crf")},
    # A fold costs these two as much again as the model does, so their rows go without a leak curve.
    **{engine: ["folds=0"] for engine in ("bilstm", "transformer")},
}
_BUDGET = 0.01


def _model(engine: str, options: argparse.Namespace) -> tuple[Tagger, dict[str, float]]:
    """The model in the work folder, trained by the real command if it is not there, and what its training took."""
    folder, record = options.work / engine, options.work / f"{engine}.training.json"
    if not (folder.exists() and record.exists()):
        command = [sys.executable, "-m", "clinsynth_web", "train", options.data / "meddocan/train", "--out", folder]
        command += ["--engine", engine, "--language", "es", *(f"--set={one}" for one in _TRAINED[engine])]
        command += [f"--workers={options.workers}"] if options.workers else []
        started, before = time.perf_counter(), _childrens_cpu_seconds()
        subprocess.run(command, check=True)
        times = {"seconds": time.perf_counter() - started, "cpu_seconds": _childrens_cpu_seconds() - before}
        record.write_text(json.dumps(times))
    return store.load(folder), json.loads(record.read_bytes())


def _childrens_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _remember_findings(tagger: Any) -> None:
    """So that a second threshold, or a second way to combine, costs no second reading."""
    tagger.find("Dr. Ruiz")  # Builds the model, which is no part of its speed.
    tagger.find = cache(tagger.find)


def _took(trainings: Sequence[dict[str, float]]) -> Row:
    return took(*(sum(one[part] for one in trainings) for part in ("seconds", "cpu_seconds")))


def _dev(options: argparse.Namespace) -> list[Note]:
    return list(read_notes(options.data / "meddocan/dev"))


def trained(engine: str, options: argparse.Namespace) -> list[Row]:
    (tagger, training), dev = _model(engine, options), _dev(options)
    _remember_findings(tagger)
    spans, speed = timed(pipeline(tagger), dev)
    rows = [scored(f"`{engine}`", dev, spans) | _took([training]) | {"Characters a CPU-second": f"{speed:,.0f}"}]
    if tagger.curve:
        name = f"`{engine}`, {_BUDGET:.0%} budget"
        try:
            budget_point(tagger, _BUDGET)
        except BudgetError:
            name = f"`{engine}`, {tagger.curve.lowest_budget:.2%} budget (its lowest)"
        budget = max(_BUDGET, tagger.curve.lowest_budget)
        rows.append(scored(name, dev, list(map(pipeline(tagger, budget), dev))))
    return rows


def ensemble(title: str, engines: Sequence[str], options: argparse.Namespace) -> list[Row]:
    members, trainings = zip(*(_model(engine, options) for engine in engines), strict=True)
    for member in members:
        _remember_findings(member)
    dev = _dev(options)
    spans, speed = timed(pipeline(ensemble_of(members, "vote")), dev)
    vote = scored(f"`ensemble` of {title}, by vote", dev, spans) | _took(trainings)
    union = scored(f"`ensemble` of {title}, by union", dev, list(map(pipeline(ensemble_of(members, "union")), dev)))
    return [vote | {"Characters a CPU-second": f"{speed:,.0f}"}, union]


def beside_peers(options: argparse.Namespace) -> list[Row]:
    if options.peers is None:
        print("peers: left out, since --peers does not name the Python of their environment", file=sys.stderr)
        return []
    return peers.compare(options.data, options.peers, _model("crf", options)[0])


_PARTS: dict[str, Callable[[argparse.Namespace], list[Row]]] = {
    **{engine: partial(trained, engine) for engine in _TRAINED},
    "ensemble-of-four": partial(ensemble, "the first four", list(_TRAINED)[:4]),
    "ensemble": partial(ensemble, "all five", list(_TRAINED)),
    "crfsuite": lambda options: peers_crfsuite.measure(options.data),
    "peers": beside_peers,
    "rules": lambda options: rule_tagger.measure(options.data),
}


def _tables(rows: Sequence[Row]) -> str:
    """Rows whose first column has the same heading make one table."""
    lines = []
    for heading in dict.fromkeys(next(iter(row)) for row in rows):
        own = [row for row in rows if next(iter(row)) == heading]
        columns = list(dict.fromkeys(column for row in own for column in row))
        cells = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in own)]
        lines += [*(f"| {' | '.join(line)} |" for line in cells), ""]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--work", type=Path, required=True, metavar="FOLDER", help="delete a model to train it again")
    parser.add_argument("--peers", type=Path, metavar="PYTHON", help="of an environment with Presidio and philter-lite")
    parser.add_argument("--workers", type=int, metavar="N", help="cores to train on (default: all)")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(_PARTS)}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(_PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    options.work.mkdir(parents=True, exist_ok=True)
    records = {name: options.work / f"{name}.rows.json" for name in _PARTS}
    for name in options.parts or [name for name in _PARTS if not records[name].exists()]:
        if rows := _PARTS[name](options):
            records[name].write_text(json.dumps(rows))
        print(f"{name}: done on {available_cores()} cores, under a load of {os.getloadavg()[1]:.1f}", file=sys.stderr)
    print(_tables([row for record in records.values() if record.exists() for row in json.loads(record.read_bytes())]))


if __name__ == "__main__":
    main()
