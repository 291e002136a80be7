"""The dossiers of releases."""

from collections.abc import Sequence
from uuid import UUID

from apps.base.templatetags.figures import counted
from apps.corpora.consent import withheld
from apps.corpora.models import Corpus, Note
from apps.oversight.core.dossier import RELEASED, Dossier
from apps.oversight.evidence.leaks import Leaks
from apps.oversight.evidence.machines import Machines
from apps.oversight.evidence.reading import Readers
from apps.oversight.evidence.scene import Scene
from apps.projects.models import Project
from apps.releases.models import Fix, Release
from apps.surrogates.core.policies import Action


def dossiers_of(project: Project, corpora: Sequence[Corpus]) -> dict[UUID, Dossier]:
    scene = Scene(project, corpora)
    sources: list[Leaks | Readers | Machines] = [Leaks(scene), Readers(scene), Machines(scene)]
    unwilling = set(withheld(Note.with_drafts.filter(corpus__in=corpora)).values_list("corpus", flat=True).distinct())
    return {
        release.corpus_id: Dossier(
            RELEASED,
            tuple(item for source in sources for item in source.items(release)),
            _warnings(scene, release, release.corpus_id in unwilling),
        )
        for release in scene.releases
    }


def _warnings(scene: Scene, release: Release, holds_unwilling: bool) -> tuple[str, ...]:
    redacted = [one for one in release.policy["actions"].values() if one in (Action.PLACEHOLDER, Action.MASK)]
    found = {
        "A newer version corrects this one.": scene.is_corrected(release),
        "A patient in it has opted out or been erased since it was made.": holds_unwilling,
        "Nothing was replaced, so the text is that of the originals.": not release.replaced,
        "Someone has marked real identifiers in this version, to be replaced in the next.": any(
            kind == Fix.Type.MISS for _, kind in scene.fixes[release.id]
        ),
        f"The scan of the released notes found what may be a real identifier in {counted(release.scan_count, 'place')}"
        ".": release.scan_count,
        f"{counted(len(redacted), 'kind')} of identifier got placeholders or masks in place of surrogates. A leak of "
        "such a kind shows at once, with no attack.": redacted,
    }
    return tuple(sentence for sentence, holds in found.items() if holds)
