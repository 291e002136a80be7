"""A run's work folder, where every noisy result is paid for before it is stored.

What a crash takes from memory was seen by nobody, so drawing it again costs nothing more. What was stored is never
drawn again. The accountant's state is the stored parts themselves, so the two cannot disagree.
"""

import fcntl
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Protocol

from apps.base.core.documents import read_json
from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress
from apps.synthesis.core.accounting import Mechanism, epsilon_of
from apps.synthesis.core.parts import SUFFIX, Part, write_durably
from apps.synthesis.core.plans import Plan

_JOURNAL = "journal.json"
_VERSION = 1
_LOST = "this run's saved progress is lost, and repeating it would spend its budget twice; start a new run"


class Spend(Protocol):
    def __call__(self, epsilon: float, delta: float) -> None:
        """Record durably that the run has now spent this much in all, or raise, and the result is never stored.

        The figures never fall, and may come twice. ε is infinite where the plan is not private.
        """


def unrecorded(epsilon: float, delta: float) -> None:
    """The spending of a run that no ledger follows."""


class ResumeError(ClinSynthError):
    """A run that cannot go on without spending its budget a second time."""


@contextmanager
def locked(folder: Path, progress: Progress) -> Iterator[None]:
    """Two deliveries of one job take turns, and the second finds the work done."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                progress("Waiting for an earlier attempt to stop")
                time.sleep(0.2)
        yield


class Workspace:
    """`spent` is what the caller has on record for this run, by which a lost folder is noticed."""

    def __init__(
        self,
        folder: Path,
        plan: Plan,
        digest: str,
        calibrate: Callable[[], Sequence[Mechanism]],
        spend: Spend = unrecorded,
        spent: float = 0.0,
    ) -> None:
        self._folder, self._plan, self._spend = folder, plan, spend
        run = {"version": _VERSION, "plan": plan.as_dict(), "notes": digest}
        if (folder / _JOURNAL).exists():
            self._journal = read_json(folder / _JOURNAL)
            if self._journal["run"] != run:
                raise ResumeError("the notes or the settings have changed since this run began; start a new run")
        elif any(folder.glob(f"*{SUFFIX}")):
            raise ResumeError(_LOST)  # Nothing says what noise these parts had.
        else:
            self._journal = {"run": run, "mechanisms": list(map(asdict, calibrate())), "announced": 0.0, "stored": {}}
        self.mechanisms = {each["name"]: Mechanism(**each) for each in self._journal["mechanisms"]}
        self._steps = {name: part.steps for name in self.mechanisms if (part := self.stored(name))}
        is_behind = any(self._steps.get(name, 0) < steps for name, steps in self._journal["stored"].items())
        if plan.is_private and (is_behind or spent > self._journal["announced"] + 1e-5):
            raise ResumeError(_LOST)
        self._write_journal()

    @property
    def epsilon(self) -> float:
        """What the stored parts have cost."""
        return self._cost(self._steps)

    def stored(self, name: str) -> Part | None:
        path = self._folder / f"{name}{SUFFIX}"
        return Part.read(path) if path.exists() else None

    def once(self, name: str, compute: Callable[[Mechanism], Part]) -> Part:
        """The stored result of a mechanism that takes all its steps at once, which is run if it has not been."""
        if (part := self.stored(name)) is None:
            self.store(name, part := compute(self.mechanisms[name]))
        return part

    def store(self, name: str, part: Part) -> None:
        """Pay for all the steps in `part`, then keep it."""
        if not self._steps.get(name, 0) < part.steps <= self.mechanisms[name].steps:
            raise ResumeError("the run has gone past the steps that its budget allows")
        steps = {**self._steps, name: part.steps}
        if self._plan.is_private:
            self._journal["announced"] = max(self._journal["announced"], self._cost(steps))
            self._write_journal()
        self._spend(self._journal["announced"] if self._plan.is_private else math.inf, self._plan.delta)
        part.write(self._folder / f"{name}{SUFFIX}")
        self._steps = self._journal["stored"] = steps
        self._write_journal()

    def store_public(self, name: str, part: Part) -> None:
        """Keep what was made from public notes alone, which costs nothing."""
        if name in self.mechanisms:
            raise ResumeError(f"the part {name} must be paid for")
        part.write(self._folder / f"{name}{SUFFIX}")

    def _cost(self, steps: dict[str, int]) -> float:
        ran = [replace(self.mechanisms[name], steps=count) for name, count in steps.items()]
        # A part of the run costs no more than the whole, whatever the accountant's rounding says.
        return min(epsilon_of(ran, self._plan.delta), self._plan.epsilon)

    def _write_journal(self) -> None:
        write_durably(self._folder / _JOURNAL, json.dumps(self._journal).encode())
