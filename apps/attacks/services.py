"""Starting attacks, and acting on what they found."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings as site
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from apps.accounts.models import User
from apps.attacks.core.linkage.choices import DEFAULT_EPOCHS, ENCODER, QUICK, SHARES
from apps.attacks.core.linkage.design import FEWEST_PATIENTS, Design
from apps.attacks.core.linkage.learners import learner
from apps.attacks.core.linkage.population import attributes_of, read_people
from apps.attacks.core.parrot.parroting import Parrot
from apps.attacks.models import Attack, PatientAtRisk
from apps.base.core.errors import ClinSynthError
from apps.corpora.people import patient_table
from apps.formats.core.limits import Limits
from apps.jobs.models import Job
from apps.jobs.services import start_job
from apps.ml.classifiers import DEFAULT_ENCODER
from apps.releases.core.metadata import SHIFT_FIELD
from apps.releases.making.measuring import gold_for
from apps.releases.models import Release
from apps.releases.services.opt_outs import add_opt_outs
from apps.taggers.confined import MODEL, checked, located

PARROT, LINKAGE = "parrot-attack", "linkage-attack"

_ROWS_SAMPLED = 500


def why_no_parrot(release: Release) -> str:
    """Empty if it can run."""
    if gold_for(release):
        return ""
    cause = (
        "This release was made from the only gold that its notes have, so nothing shows what that gold missed."
        if release.layer
        else "None of this release's notes has gold, so nothing says which identifiers leaked."
    )
    return (
        f"{cause} The parrot and the two cheap attackers cannot run, since their accusations could not be scored. "
        "Annotate some of the originals, or import spans for them. Inference and linkage need no gold."
    )


def why_no_linkage(release: Release) -> str:
    if release.corpus.patient_count < FEWEST_PATIENTS:
        return f"Inference needs notes of {FEWEST_PATIENTS} patients or more, to learn from some and test on others."
    if not fields_of(release):
        return "Nothing is known of these patients to infer. Import a patient table, or notes with metadata."
    return ""


def fields_of(release: Release) -> dict[str, str]:
    """The attributes that can be chosen, each with where it comes from."""
    table = patient_table(release.project)
    rows = [*table[:_ROWS_SAMPLED], *table.reverse()[:_ROWS_SAMPLED]]
    columns = {name: "patient table" for row in rows for name in attributes_of(row.as_core())}
    return columns | {name: "metadata" for name in release.source.meta_fields if name not in (*columns, SHIFT_FIELD)}


def start_parrot(
    *, actor: User, release: Release, engine: str = "crf", settings: Mapping[str, Any] | None = None, seed: int = 0
) -> Job:
    if reason := why_no_parrot(release):
        raise ClinSynthError(reason)
    values = checked(engine, settings or {})
    Parrot(engine, values).checked_settings()
    return _start(actor, release, PARROT, "Parrot attack", {"engine": engine, "settings": values, "seed": seed})


def start_linkage(
    *,
    actor: User,
    release: Release,
    attributes: Sequence[str],
    diagnoses: str = "",
    population: "UploadedFile[Any] | None" = None,
    classifier: str = QUICK,
    base_model: str = DEFAULT_ENCODER,
    epochs: int = DEFAULT_EPOCHS,
    sizes: Sequence[float] = SHARES,
    seed: int = 0,
) -> Job:
    """With no `population`, the patient table is used."""
    if reason := why_no_linkage(release):
        raise ClinSynthError(reason)
    known = fields_of(release)
    if unknown := [name for name in (*attributes, *filter(None, [diagnoses])) if name not in known]:
        raise ClinSynthError(f"Neither the patient table nor the notes' metadata has a field {unknown[0]}.")
    given: dict[str, Any] = {"attributes": list(attributes), "diagnoses": diagnoses, "classifier": classifier}
    given |= {"sizes": list(sizes), "seed": seed}
    given |= {MODEL: base_model, "epochs": epochs} if classifier == ENCODER else {}
    design_of(given)
    if population is None:
        return _start(actor, release, LINKAGE, "Linkage attack", given | {"population": ""})
    if (population.size or 0) > Limits().upload_bytes:
        raise ClinSynthError(f"The population {Limits().upload_too_large}.")
    name = Path(population.name or "").name[-200:] or "population"
    # Copied first, so that the transaction has only to rename it.
    with tempfile.TemporaryDirectory(dir=Path(site.HOME) / "tmp") as folder:
        with (copy := Path(folder) / "upload").open("wb") as file:
            file.writelines(population.chunks())
        next(read_people(copy, attributes, name=name), None)  # A wrong header is refused now, and not by the job.
        with transaction.atomic():
            job = _start(actor, release, LINKAGE, "Linkage attack", given | {"population": name})
            job.folder.mkdir(parents=True, mode=0o700)
            shutil.move(copy, population_of(job))
    return job


def design_of(given: Mapping[str, Any]) -> Design:
    base_model = located("transformer", given)[MODEL] if MODEL in given else DEFAULT_ENCODER
    learn = learner(given["classifier"], base_model, given.get("epochs", DEFAULT_EPOCHS), given["seed"])
    uses_torch = given["classifier"] == ENCODER
    return Design(tuple(given["attributes"]), learn, uses_torch, tuple(given["sizes"]), given["seed"])


def population_of(job: Job) -> Path:
    return job.folder / "population"


def leave_out(*, actor: User, attack: Attack, patients: Sequence[PatientAtRisk]) -> int:
    """Put them on the project's opt-out list, which the release's next version obeys. Returns how many were new."""
    if not patients:
        raise ClinSynthError("Choose at least one patient to leave out.")
    return add_opt_outs(actor=actor, project=attack.project, patients=[one.patient for one in patients]).added


def _start(actor: User, release: Release, kind: str, title: str, given: Mapping[str, Any]) -> Job:
    title, project = f"{title} on {release.name}", release.project
    return start_job(actor=actor, project=project, kind=kind, title=title, release=str(release.id), given=given)
