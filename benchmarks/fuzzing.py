"""Does any damaged file crash a parser, hang it, or get an unsound result out of it?

    python -m benchmarks.fuzzing --seconds N [--targets csv,backup] [--data FOLDER] [--keep FOLDER]

The targets of `tests/fuzz` share N seconds of processor time. With Atheris installed (`pip install atheris`), libFuzzer
builds on the files that reach new code. Without it, the tests' seeded cases go on for longer. FOLDER's `formats` adds
other tools' files to start from. Each target runs in a process of its own, so that a crash in a library is a finding.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

try:
    import atheris
except ImportError:
    atheris = None

LARGEST_SAMPLE, LARGEST_CASE = 50_000, 1 << 20
MOST_ADDRESS_SPACE, HANG_SECONDS = 12 << 30, 5


class Campaign:
    """Counts one target's outcomes, and keeps the first file of each kind of fault."""

    def __init__(self, name, target, seconds, scratch, keep):
        self.name, self.target, self.seconds, self.scratch, self.keep = name, target, seconds, scratch, keep
        self.counts, self.faults, self.deadline = Counter(), set(), None

    def run(self, guided):
        from tests.fuzz.trials import cases

        resource.setrlimit(resource.RLIMIT_AS, (MOST_ADDRESS_SPACE, MOST_ADDRESS_SPACE))
        for file, data in self.target.seeds.items():  # What is loaded on first use is no part of the time.
            self.attempt(file, data)
        self.deadline = time.process_time() + self.seconds
        if guided:
            self._guided()
        for file, data in cases(self.name, self.target, sys.maxsize):
            self.attempt(file, data)

    def attempt(self, file, data):
        from tests.fuzz.trials import Fault, trial

        bounds = {"most_seconds": HANG_SECONDS} if self.deadline else {"most_mb": math.inf}
        outcome = trial(self.target, self.scratch / "files" / file, data, **bounds)
        self.counts["faults" if isinstance(outcome, Fault) else "read" if outcome else "refused"] += 1
        if isinstance(outcome, Fault) and outcome.kind not in self.faults:
            self.faults.add(outcome.kind)
            (folder := self.keep / f"{self.name}-{len(self.faults)}").mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(data)
            (folder / "fault.log").write_text(outcome.detail, errors="backslashreplace")
            print(f"  {outcome.kind}: {folder / file}", flush=True)
        if self.deadline and time.process_time() > self.deadline:
            (self.scratch / "counts.json").write_text(json.dumps(self.counts))
            os._exit(0)  # libFuzzer has no other way out.

    def _guided(self):
        """An input is the number of a sample, which gives the file's name, and then the file."""
        from tests.fuzz.damage import damage

        names = list(self.target.seeds)
        (corpus := self.scratch / "corpus").mkdir()
        wholes = [bytes([number]) + self.target.seeds[name] for number, name in enumerate(names)]
        for number, case in enumerate(wholes):
            (corpus / str(number)).write_bytes(case)

        def scramble(data):
            return atheris.Mutate(data, len(data) + 64)

        def mutate(case, most, seed):
            rng = random.Random(seed)
            if rng.random() < 0.5:  # Most of what libFuzzer keeps is refused early, and so is what it builds on that.
                case = rng.choice(wholes)
            changed = damage(case[1:], rng, scramble, outside=not self.target.is_folder)
            return ((case[:1] or b"\0") + changed)[:most]

        def attempt(case):
            if case:
                self.attempt(names[case[0]], case[1:])

        os.dup2(os.open(self.scratch / "libfuzzer.log", os.O_WRONLY | os.O_CREAT), 2)
        flags = [f"-max_len={LARGEST_CASE}", "-rss_limit_mb=4000", f"-artifact_prefix={self.keep}/{self.name}-"]
        atheris.Setup(["fuzzing", str(corpus), *flags], attempt, custom_mutator=mutate)
        atheris.Fuzz()


def with_public_samples(targets, folder):
    from apps.formats.core.reading import preview

    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.stat().st_size < LARGEST_SAMPLE and (format := preview(path).report.format):
            seeds = {**targets[format].seeds, path.name: path.read_bytes()}
            targets[format] = replace(targets[format], samples=seeds.copy)


def enter_site(stack):
    import django
    from django.core.management import call_command
    from django.db import connection

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    call_command("migrate", verbosity=0)
    from tests.fuzz.site_targets import site_targets

    targets = stack.enter_context(site_targets())
    connection.close()
    return targets


def fuzz(name, target, seconds, keep, guided):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "files").mkdir()
        campaign = Campaign(name, target, seconds, Path(folder), keep)
        process = multiprocessing.get_context("fork").Process(target=campaign.run, args=[guided])
        process.start()
        process.join()
        if process.exitcode:
            log = Path(folder, "libfuzzer.log")
            print(
                f"  {name} crashed ({process.exitcode})",
                log.read_text(errors="replace")[-1500:] if log.exists() else "",
            )
            return Counter(faults=1)
        return Counter(json.loads(Path(folder, "counts.json").read_text()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--targets", help="their names, between commas; by default, all")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--keep", type=Path, help="where the files that cause faults go")
    options = parser.parse_args()
    keep = options.keep or Path(tempfile.mkdtemp(prefix="clinsynth-faults-"))
    keep.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with atheris.instrument_imports(include=["apps", "striprtf"]) if atheris else nullcontext():
            import striprtf.striprtf  # noqa: F401

            from tests.fuzz.targets import TARGETS
        targets, names = dict(TARGETS), options.targets and options.targets.split(",")
        if options.data:
            with_public_samples(targets, options.data / "formats")
        if not names or set(names) - set(targets):
            targets |= enter_site(stack)
        if unknown := set(names := names or list(targets)) - set(targets):
            parser.error(f"there is no target {min(unknown)}; choose from {', '.join(targets)}")
        total = Counter()
        for name in names:
            guided = bool(atheris) and name in TARGETS  # A site's code takes too long to instrument.
            total += (counts := fuzz(name, targets[name], options.seconds / len(names), keep, guided))
            print(f"{name}: {described(counts)}", flush=True)
    print(f"{len(names)} targets, {'guided' if atheris else 'not guided'} by coverage: {described(total)}")
    raise SystemExit(bool(total["faults"]))


def described(counts):
    return f"{counts.total():,} files, " + ", ".join(f"{counts[one]:,} {one}" for one in ("read", "refused", "faults"))


if __name__ == "__main__":
    main()
