"""What a manager should know of a study's notes, as things stand now."""

from apps.base.templatetags.figures import counted
from apps.readers.judging.desk import shown
from apps.readers.models import Lineup
from apps.readers.models.judging import LINEUP_VERSION
from apps.releases.models import Release


def warnings_on(lineup: Lineup) -> list[str]:
    found = [*lineup.cautions, *lineup.provenance.staleness(LINEUP_VERSION)]
    if Release.objects.filter(corrects__corpus=lineup.released_id).exists():
        found.append(
            "The release has been corrected since, and judges get its notes without the fixes. Close this study, and "
            "set up another."
        )
    if gone := lineup.pairs.count() - shown(lineup.pairs.all()).count():
        found.append(f"No longer shown, since a patient has opted out or been erased: {counted(gone, 'pair')}.")
    return found
