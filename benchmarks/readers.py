"""Reader studies on MEDDOCAN: python -m benchmarks.readers --data FOLDER [--work FOLDER].

It starts the real server and its workers on SQLite. The gold is FOLDER/meddocan/train and dev together, since a
candidate needs 600 notes. The work folder keeps the site, so that a second run measures all but the build again.
"""

import argparse
import http.client
import json
import os
import random
import resource
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django

from apps.corpora.core.coverage import WORD
from apps.formats.core.reading import read_notes
from apps.readers.core import advice, drawing
from apps.readers.core.keys import Keyed
from apps.readers.core.scoring import Key
from apps.readers.core.scripts import random_reader, sights_of
from apps.readers.core.significance import ALPHA
from tests.server import serving, site_environment

MOST_MINUTES, MOST_MILLISECONDS = 15, 200
SEARCHES, RUNS = 200, 2000


def build(data: Path, **sizes: int) -> Any:
    from apps.demo.waiting import completed
    from apps.readers.making.plans import CandidatePlan
    from apps.readers.models import Study
    from apps.readers.services.studies import start_study
    from apps.taggers.confined import checked
    from tests.factories import Team

    if not Study.objects.exists():
        team = Team(language="es", scheme="meddocan")
        corpora = [team.corpus(list(read_notes(data / "meddocan" / part)), part) for part in ("train", "dev")]
        plan = CandidatePlan([one.layers.get() for one in corpora], "crf", checked("crf", {}), seed=0, **sizes)
        completed(start_study(actor=team.manager, plan=plan, corpus_name="MEDDOCAN"))
    return Study.objects.earliest("created_at").corpora.get()


def report_build(corpus: Any) -> bool:
    minutes = corpus.job.elapsed.total_seconds() / 60
    is_full = (len(corpus.candidates), corpus.training_notes) == (drawing.DEFAULT_CANDIDATES, drawing.DEFAULT_TRAINING)
    target = f"target {MOST_MINUTES}" if is_full else "these are not the target's sizes"
    print(f"{len(corpus.candidates)} candidates, with the advice: {minutes:.1f} minutes ({target})")
    totals = sorted(sum(one.values()) for one in corpus.candidates)
    print(f"Leaks of the attacked kinds: {totals}; medians {drawing.median_counts(corpus.candidates)}")
    for trial in [advice.Trial(corpus.training_notes, corpus.tallies), *corpus.trials]:
        leaks = ", ".join(f"{kind} {one.leaks}/{one.instances}" for kind, one in trial.tallies.items())
        print(f"Trained on {trial.training}: {leaks}; enough: {', '.join(trial.enough) or 'none'}")
    return bool(minutes <= MOST_MINUTES)


def report_search(corpus: Any, address: str) -> bool:
    """Words drawn from the notes, so mostly common ones; and single letters, which every note has."""
    from django.urls import reverse

    from apps.accounts.services import create_token
    from apps.readers.models import Phase
    from apps.readers.services.enrolling import Place, enrol
    from tests.factories import make_user

    study, user = corpus.study, make_user(f"reader-{time.time_ns()}")
    reader = enrol(actor=study.created_by, study=study, user=user, place=Place(external=[corpus]))
    reader.phase = Phase.STAGE_1
    reader.save()
    headers = {"Authorization": f"Bearer {create_token(user=user, name='benchmark', days=1)[1]}"}
    path = reverse("api:reading-search", args=[study.project_id, study.id, 1, 1])
    words = WORD.findall(" ".join(corpus.notes.filter(arm="release").values_list("text", flat=True)))
    times = []
    for query in ["warm", *"aeo", *random.Random(0).sample(words, SEARCHES - 3)]:
        started = time.perf_counter()
        with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)) as web:
            web.request("POST", path, json.dumps({"query": query}), headers | {"Content-Type": "application/json"})
            response = web.getresponse()
            assert response.status == 200, f"a search got {response.status}"
            response.read()
        times.append(1000 * (time.perf_counter() - started))
    reader.delete()
    times = sorted(times[1:])
    usual, slow = statistics.median(times), times[int(0.95 * len(times))]
    print(
        f"Search: median {usual:.0f} ms, 95% within {slow:.0f} ms, slowest {times[-1]:.0f} (target {MOST_MILLISECONDS})"
    )
    return slow <= MOST_MILLISECONDS


def report_chance(corpus: Any) -> bool:
    """The random script, many times over, on the corpus's real key. The level is not corrected, to test it harder."""
    rows = corpus.notes.filter(arm="release", practice=False)
    notes = [Keyed("", str(row.patient), row.text, tuple(row.instances)) for row in rows]
    key = Key({number: note.instances for number, note in enumerate(notes, 1)}, corpus.kinds)
    sights, met = sights_of(notes, corpus.kinds), True
    for whole in (False, True):
        runs = [key.score(key.place(random_reader(sights, random.Random(run), whole=whole)).on) for run in range(RUNS)]
        for kind in (kind for kind in corpus.kinds if corpus.tallies[kind].leaks):
            scores = [run[kind] for run in runs]
            precision = sum(one.found for one in scores) / sum(one.marks for one in scores)
            ours = statistics.fmean(one.is_significant(ALPHA) for one in scores)
            theirs = statistics.fmean(bool(one.published_test and one.published_test[1] < ALPHA) for one in scores)
            print(
                f"Random {'entities' if whole else 'mentions'}, {kind}: precision {precision:.2%}, chance "
                f"{scores[0].chance:.2%}; significant {ours:.1%}, by chi-square {theirs:.1%}"
            )
            met = met and ours <= ALPHA + 3 * (ALPHA * (1 - ALPHA) / RUNS) ** 0.5
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--candidates", type=int, default=drawing.DEFAULT_CANDIDATES)
    parser.add_argument("--training", type=int, default=drawing.DEFAULT_TRAINING)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = (options.work or Path(folder)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        with serving(work / "home") as server:
            os.environ.update(site_environment(work / "home"), DJANGO_SETTINGS_MODULE="clinsynth_web.settings")
            django.setup()
            corpus = build(options.data, candidates=options.candidates, training=options.training)
            print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
            met = [report_build(corpus), report_search(corpus, server.address), report_chance(corpus)]
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"The server and its workers used {used.ru_utime + used.ru_stime:.0f} processor seconds in all")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
