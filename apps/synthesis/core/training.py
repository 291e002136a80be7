"""From notes to a generator's folder."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note
from apps.ml.memory import memory_explained
from apps.synthesis.core import labels, store
from apps.synthesis.core.accounting import Mechanism, calibrate
from apps.synthesis.core.cohort import Cohort, gather
from apps.synthesis.core.destinations import check_writable
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.generator import Generator
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.statement import state
from apps.synthesis.core.workspace import Spend, Workspace, locked, unrecorded


def train(
    plan: Plan,
    notes: Iterable[Note] | Cohort,
    out: Path,
    *,
    work: Path | None = None,
    public_texts: Iterable[str] = (),
    progress: Progress = unwatched,
    spend: Spend = unrecorded,
    spent: float = 0.0,
) -> Generator:
    """Train, and write the generator to the folder `out`, whole or not at all.

    Everything that can be checked is checked before the first call of `spend`. `progress` cancels by raising.
    Called again with the same `work` folder, it goes on from what was stored there, and spends nothing twice. `spent`
    is the ε on record for earlier attempts. The work folder is confidential, and is the caller's to remove.
    """
    engine = ENGINES[plan.engine].module
    cohort = notes if isinstance(notes, Cohort) else gather(notes, plan, public_texts)
    check_writable(out, is_folder=True, replaces=store.MANIFEST)
    if work and work.resolve().is_relative_to(out.resolve()):
        raise InputError("the work folder is confidential, and must lie outside the generator's folder", work)
    with ExitStack() as stack:
        stack.enter_context(memory_explained("training", "use a smaller model or shorter chunks"))
        progress("Checking")
        engine.check(plan, cohort.census)
        work = work or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="clinsynth-")))
        stack.enter_context(locked(work, progress))
        calibrated = partial(mechanisms_of, plan, cohort.census.patients)
        workspace = Workspace(work, plan, cohort.digest(), calibrated, spend, spent)
        parts = engine.train(plan, cohort, workspace, progress) | labels.learn_labels(plan, cohort, workspace)
        progress("Saving the generator")
        store.save(out, plan, state(plan, cohort.census, list(workspace.mechanisms.values())), parts)
        return store.load(out)


def mechanisms_of(plan: Plan, patients: int) -> tuple[Mechanism, ...]:
    shares = ENGINES[plan.engine].module.shares(plan, patients)
    if plan.label_field:
        shares = {**shares, labels.MECHANISM: labels.SHARE * sum(shares.values())}
    return calibrate(shares, plan.epsilon, plan.delta)
