from collections.abc import Callable, Sequence
from uuid import UUID

from apps.corpora.models import Corpus
from apps.oversight.core.dossier import RELEASED, SYNTHETIC, Dossier, Item, State, measures_for
from apps.oversight.evidence import released, synthetic

Dossiers = dict[UUID, Dossier]
Amender = Callable[[Sequence[Corpus], Dossiers], None]

_amenders: list[Amender] = []


def amender(amend: Amender) -> Amender:
    """Register a function that replaces some of the dossiers, by their corpus's id, with what a higher app knows.

    It is given a whole page of one project's corpora at once, so that its queries need not grow with their number.
    """
    _amenders.append(amend)
    return amend


def gather(corpus: Corpus) -> Dossier:
    return gather_all([corpus])[corpus.id]


def gather_all(corpora: Sequence[Corpus]) -> Dossiers:
    """The corpora are of one project. The number of queries does not depend on how many they are."""
    dossiers = {corpus.id: _blank(corpus.origin) for corpus in corpora}
    for origin, dossiers_of in ((RELEASED, released.dossiers_of), (SYNTHETIC, synthetic.dossiers_of)):
        if own := [corpus for corpus in corpora if corpus.origin == origin]:
            dossiers |= dossiers_of(corpora[0].project, own)
    for amend in _amenders:
        amend(corpora, dossiers)
    return dossiers


def _blank(origin: str) -> Dossier:
    return Dossier(origin, tuple(Item.of(one.key, State.MISSING) for one in measures_for(origin)))
