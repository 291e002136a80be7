"""Taking in a model that was trained elsewhere."""

from functools import partial
from pathlib import Path
from typing import Any

from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.progress import Progress
from apps.corpora.core.kinds import LANGUAGES
from apps.corpora.schemes import scheme_of
from apps.formats.core.limits import Limits
from apps.jobs.models import Job
from apps.jobs.run import Run
from apps.taggers.core import store
from apps.taggers.core.model_archive import unpack
from apps.taggers.core.processes import WORKER_DIED, run_tasks
from apps.taggers.models import Tagger
from apps.taggers.training import facts_of, model_folder, new_draft

_UNUSABLE = "This model does not run: it is damaged, or too large for the server's memory."


def upload_of(job: Job) -> Path:
    return job.folder / "upload.zip"


def import_draft(run: Run, *, name: str) -> Tagger:
    run.progress("Unpacking the model")
    folder = model_folder(run)
    unpack(upload_of(run.job), folder, Limits())
    try:
        # In a child process, since a damaged or huge model may crash the library that reads it.
        (found,) = run_tasks([partial(_inspect, folder)], "Checking the model", run.progress)
    except ClinSynthError as error:
        message = _UNUSABLE if str(error) == WORKER_DIED else str(error).replace(f"{folder}/", "")
        raise ClinSynthError(message.replace(str(folder), "the model")) from error
    facts, language = found["facts"], run.project.language
    if facts["language"] != language:
        raise ClinSynthError(
            f"This model reads {LANGUAGES[facts['language']]}, and this project's notes are in {LANGUAGES[language]}."
        )
    notices, scheme = found["notices"], scheme_of(run.project)
    if foreign := [label for label in facts["labels"] if label not in scheme.kinds]:
        notices.append(
            f"The model has labels that this project lacks: {', '.join(foreign[:30])}. A release replaces their spans "
            "by kind, but strict scores count them as wrong."
        )
    with run.write():
        origin = {"origin": Tagger.Origin.IMPORTED, "trained_elsewhere": True}
        return new_draft(run, facts, [], name=name, curve=found["curve"], notices=notices, **origin)


def _inspect(folder: Path, progress: Progress) -> dict[str, Any]:
    progress("Checking the model", 0, 1)
    try:
        tagger = store.load(folder)
        tagger.find("Seen by Dr. Ana Ruiz on 03/14/2021.")
        sound = all(isinstance(label, str) and label.isprintable() for label in tagger.scheme.kinds)
        if curve := tagger.curve:
            sound &= min(curve.patients, curve.gold_spans, curve.lowest_budget) > 0
    except (ClinSynthError, MemoryError):
        raise
    except Exception:  # Whatever a library makes of files that only look like a model.
        raise InputError(_UNUSABLE) from None
    if not sound:
        raise InputError(_UNUSABLE)
    return {
        "facts": facts_of(tagger),
        "curve": tagger.curve.as_dict() if tagger.curve else None,
        "notices": list(tagger.notices),
    }
