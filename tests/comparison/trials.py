"""Grids and audits for tests, stored without any training."""

from apps.comparison.core.audit import Audit
from apps.comparison.core.canaries import reading
from apps.comparison.core.canaries.design import Design
from apps.comparison.core.canaries.outcomes import Outcome
from apps.comparison.core.canaries.sentences import default_canary
from apps.comparison.core.results import Figure
from apps.corpora.models import Provenance
from apps.synthesis.core.plans import Plan
from tests.synthesis.steps import QUICK


def small_grid(**more):
    return Design(Plan("terms", 8, settings=QUICK), default_canary("en"), **{"counts": [30], "written": 20, **more})


def stored_trial(corpus, design, *, found=0, state="succeeded"):
    """`found` is the audit's bound, or how often the canary came back in every cell."""
    user, project = corpus.created_by, corpus.project
    job = project.jobs.create(created_by=user, kind="run-trial", title="Trial", state=state, tidied=True)
    if isinstance(design, Audit):
        outcomes = {run: {"included": 500, "right": 100, "bound": found} for run in design.plans}
    else:
        figures = (Figure(name, name, value=1.0) for name in ("exposure", "mauve", "perplexity"))
        outcomes = reading.keep(design.spots, Outcome(design.written, found, found, found, 60, 1.0, *figures))
    return project.trials.create(
        job=job,
        kind="audit" if isinstance(design, Audit) else "grid",
        name="Trial",
        source=corpus,
        source_name=corpus.name,
        source_fingerprint=corpus.fingerprint,
        last_note=0,
        designed=design.as_dict(),
        runs=1,
        seconds=1,
        created_by=user,
        outcomes={} if state == "running" else outcomes,
        provenance=Provenance.record(job, "trial", 1, inputs=[corpus], settings={}) if state == "succeeded" else None,
    )
