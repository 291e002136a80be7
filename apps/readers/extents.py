"""What each of some studies shows, and to whom outside. The number of queries does not depend on how many they are."""

from collections.abc import Sequence

from apps.corpora.models import Corpus
from apps.readers.models import Lineup, Pair, Purpose, Reader, Reading, Study, StudyCorpus


def shown_corpora(studies: Sequence[Study]) -> dict[Study, list[Corpus]]:
    """The released and synthetic corpora that their notes come from."""
    attacked = StudyCorpus.objects.filter(study__in=studies).values_list("study", "release__corpus")
    real = Lineup.objects.filter(study__in=studies).values_list("study", "released")
    written = Pair.objects.filter(lineup__study__in=studies).values_list("lineup__study", "source")
    links = [link for rows in (attacked, real, written) for link in rows.order_by().distinct()]
    corpora = Corpus.objects.in_bulk({corpus for _, corpus in links if corpus})
    return {one: [corpora[key] for study, key in links if study == one.id and key in corpora] for one in studies}


def external_places(studies: Sequence[Study]) -> dict[Study, list[list[str]]]:
    """The place, the arm and any corpus for each external person, in an order that stays. Not who has taken it."""
    judges = Reader.objects.filter(study__in=studies, study__purpose=Purpose.JUDGING, internal=False)
    readings = Reading.objects.filter(reader__study__in=studies, internal=False)
    places = [
        *((*row, "") for row in judges.values_list("study", "id", "arm")),
        *readings.values_list("reader__study", "reader", "reader__arm", "corpus"),
    ]
    return {
        one: sorted([str(reader), arm, str(corpus)] for study, reader, arm, corpus in places if study == one.id)
        for one in studies
    }
