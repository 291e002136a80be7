from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus, Layer
from apps.jobs.models import Job
from apps.jobs.services import start_job
from apps.projects.models import Project
from apps.releases.core.metadata import SHIFT_FIELD
from apps.surrogates.core.keys import Key, load_key, load_or_create
from apps.surrogates.core.policies import DEFAULT_POLICY, Policy
from apps.taggers.models import Tagger
from apps.taggers.services import tagging_settings

RELEASE = "release"


def start_release(
    *,
    actor: User,
    source: Corpus,
    tagger: Tagger | None = None,
    layer: Layer | None = None,
    policy: Policy = DEFAULT_POLICY,
    max_leak_rate: float | None = None,
    keep_meta: Sequence[str] = (),
    name: str = "",
) -> Job:
    """Replace the spans of `layer`, or else those that `tagger` finds, or else those that the built-in rules find."""
    if layer and (tagger or max_leak_rate is not None):
        raise ClinSynthError("A release from a layer's spans takes no tagger and no leak budget.")
    if layer and layer.corpus_id != source.id:
        raise ClinSynthError(f"That layer's spans are over {layer.corpus.name}, not {source.name}.")
    if SHIFT_FIELD in keep_meta:
        raise ClinSynthError(f"{SHIFT_FIELD} is never released: it would give every real date away.")
    if unknown := [field for field in keep_meta if field not in source.meta_fields]:
        raise ClinSynthError(f"{source.name} has no metadata field {unknown[0]}.")
    name = name or f"{source.name[:150]}, release {source.project.releases.filter(source=source).count() + 1}"
    return start_job(
        actor=actor,
        project=source.project,
        kind=RELEASE,
        title=f"Make {name}",
        name=name,
        source=str(source.id),
        layer=str(layer.id) if layer else None,
        policy=policy.as_dict(),
        keep_meta=list(keep_meta),
        **tagging_settings(tagger, max_leak_rate),
    )


def release_key(project: Project) -> Key:
    """One key for all of a project's releases: a note released under two keys shows which of its words are real."""
    path = Path(settings.HOME) / "keys" / "releases" / f"{project.id}.key"
    return load_key(path) if project.releases.exists() else load_or_create(path)
