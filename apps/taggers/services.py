import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings as site
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import RestrictedError

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Corpus, Layer
from apps.formats.core.limits import Limits
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.projects.models import Project
from apps.taggers.budgets import curve_of
from apps.taggers.confined import MODEL, checked
from apps.taggers.core.engines import ENGINES, learns
from apps.taggers.importing import upload_of
from apps.taggers.models import Tagger, name_of

DELETED = Action("tagger.delete", "Deleted a tagger")

TRAIN, COMBINE, IMPORT, TAG, EVALUATE = "train", "combine-taggers", "import-tagger", "tag", "evaluate"
TRAINABLE = {name: engine for name, engine in ENGINES.items() if engine.trains}
COMBINATIONS = {
    "union": "Union. Whatever any of them finds: the fewest leaks, and the most harmless words tagged.",
    "vote": "Vote. What most of them agree on. It suits three or more.",
}
MOST_MEMBERS = 7


def start_training(
    *,
    actor: User,
    project: Project,
    layers: Sequence[Layer],
    engine: str,
    name: str = "",
    settings: Mapping[str, Any] | None = None,
) -> Job:
    """A ready-made classifier needs no layers. Given some, its leaks are measured on them."""
    values = checked(engine, settings or {})
    ready = not learns(engine, values)
    if (layers or not ready) and not any(layer.span_count for layer in layers):
        raise ClinSynthError("These layers have no spans to learn from." if layers else "Choose at least one layer.")
    if len({layer.corpus_id for layer in layers}) < len(layers):
        raise ClinSynthError("Choose one layer of each corpus: two could disagree about the same note.")
    corpora = ", ".join(layer.corpus.name for layer in layers)
    name = (name or (values[MODEL] if ready else f"{ENGINES[engine].title} on {corpora}"))[:200]
    given = {"name": name, "engine": engine, "layers": [str(layer.id) for layer in layers], "settings": values}
    return start_job(actor=actor, project=project, kind=TRAIN, title=f"{'Add' if ready else 'Train'} {name}", **given)


def start_combining(
    *, actor: User, project: Project, taggers: Sequence[Tagger], rules: bool, combine: str, name: str = ""
) -> Job:
    """An ensemble of taggers that exist already, and of the built-in rules if `rules`."""
    members: list[Tagger | None] = [*dict.fromkeys(taggers), *([None] if rules else [])]
    if not 2 <= len(members) <= MOST_MEMBERS:
        raise ClinSynthError(f"Choose from two to {MOST_MEMBERS} taggers. The built-in rules count as one.")
    name = name or f"{combine.capitalize()} of {', '.join(map(name_of, members))}"[:200]
    given = {"name": name, "combine": combine, "members": [str(one.id) if one else None for one in members]}
    return start_job(actor=actor, project=project, kind=COMBINE, title=f"Make {name}", **given)


def start_import(*, actor: User, project: Project, file: "UploadedFile[Any]", name: str = "") -> Job:
    limits = Limits()
    if (file.size or 0) > limits.upload_bytes:
        raise ClinSynthError(f"The file {limits.upload_too_large}.")
    name = name or Path(file.name or "").stem[:200] or "Imported model"
    # Copied first, so that the transaction has only to rename it.
    with tempfile.TemporaryDirectory(dir=Path(site.HOME) / "tmp") as folder:
        with (Path(folder) / "upload").open("wb") as copy:
            copy.writelines(file.chunks())
        with transaction.atomic():
            job = start_job(actor=actor, project=project, kind=IMPORT, title=f"Import {name}", name=name)
            job.folder.mkdir(parents=True, mode=0o700)
            shutil.move(copy.name, upload_of(job))
    return job


def start_tagging(*, actor: User, corpus: Corpus, tagger: Tagger | None, max_leak_rate: float | None = None) -> Job:
    title = f"Tag {corpus.name} with {name_of(tagger)}"
    settings = tagging_settings(tagger, max_leak_rate)
    return start_job(actor=actor, project=corpus.project, kind=TAG, title=title, corpus=str(corpus.id), **settings)


def start_evaluation(*, actor: User, gold: Layer, tagger: Tagger | None, max_leak_rate: float | None = None) -> Job:
    title = f"Evaluate {name_of(tagger)} on {gold.corpus.name}"
    settings = tagging_settings(tagger, max_leak_rate)
    return start_job(
        actor=actor, project=gold.corpus.project, kind=EVALUATE, title=title, gold=str(gold.id), **settings
    )


def tagging_settings(
    tagger: Tagger | None, max_leak_rate: float | None, *, budget_kinds: Collection[Kind] | None = None
) -> dict[str, str | float | None]:
    """A job's arguments for a tagger. A budget that it cannot keep is refused now, and not by the job."""
    if max_leak_rate is not None:
        curve_of(tagger, budget_kinds).point_for(max_leak_rate)
    return {"tagger": str(tagger.id) if tagger else None, "max_leak_rate": max_leak_rate}


@transaction.atomic
def delete_tagger(*, actor: User, tagger: Tagger) -> None:
    """Its evaluations go with it. The layers that it tagged stay."""
    if tagger.project.jobs.filter(state__in=UNFINISHED).exists():
        raise ClinSynthError("Wait until this project's jobs have ended: one of them may be using the tagger.")
    DELETED.record(actor=actor, project=tagger.project, target=tagger)
    try:
        tagger.delete()
    except RestrictedError as error:
        users = sorted({str(row._meta.verbose_name_plural) for row in error.restricted_objects})
        raise ClinSynthError(f"This tagger is still needed by: {', '.join(users)}.") from error
    transaction.on_commit(partial(shutil.rmtree, tagger.folder, ignore_errors=True))
