"""Reads one patient's released notes for everything in them that could differ between copies."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.people import PatientRecord
from apps.disclosures.core.fingerprints import other_sites
from apps.disclosures.core.fingerprints.name_sites import NameSites
from apps.disclosures.core.fingerprints.sites import Piece, Site, Sort
from apps.releases.core.release import Released, Replacement
from apps.surrogates.core.keys import Key
from apps.surrogates.core.patient import Doubt, Mention, Patient
from apps.surrogates.core.place_parsing import PLACE_KINDS
from apps.surrogates.core.policies import Action, Policy
from apps.surrogates.core.rewriting import rewrite
from apps.surrogates.core.spelling import tokens

_CONTEXT = 40
_NEVER = frozenset({Kind.DATE, Kind.AGE})
_HOST = re.compile(r"(?:[a-z]{3,6}://)?[^/?#]*", re.IGNORECASE)
_SORTS = {Kind.IDENTIFIER, Kind.PHONE, Kind.STREET, Kind.LOCATION, Kind.ORGANISATION, Kind.EMAIL, *NAME_KINDS}


class Pair(NamedTuple):
    original: str
    released: Released


@dataclass(frozen=True, slots=True)
class Surrogate:
    """One replacement. Its sites count from `start`, which is its place in the released note."""

    note: int
    start: int
    entity: str
    real: str
    text: str
    sites: Sequence[Site]


def can_be_marked(policy: Policy) -> bool:
    return any(policy.actions[kind] == Action.SURROGATE for kind in _SORTS)


class Reading:
    """`earlier` are the pieces of earlier deliveries, and `marked` those of them that differ between copies."""

    def __init__(
        self,
        notes: Sequence[Pair],
        *,
        language: str,
        policy: Policy,
        known: PatientRecord | None,
        earlier: Collection[Piece],
        marked: Collection[Piece],
    ) -> None:
        found = [
            (at, change, *_mention(pair.released, change))
            for at, pair in enumerate(notes)
            for change in pair.released.replacements
            if not change.kept and change.kind not in _NEVER and _is_made_up(change.kind, policy)
        ]
        mentions = [mention for _, _, _, mention in found]
        texts = [pair.released.note.text for pair in notes]
        self.patient = Patient(
            mentions, key=Key(b""), name="", language=language, policy=policy, rewrite=rewrite, texts=texts
        )
        tabled = [*known.names, *known.record_numbers, *map(str, known.attributes.values())] if known else []
        tagged = [pair.original[one.start : one.end] for pair in notes for one in pair.released.replacements]
        self.identifiers = frozenset(tokens(" ".join([*tabled, *tagged])))
        # Every word of the originals, since the tagger may have missed an identifier.
        self.patient.real_tokens = self.identifiers.union(*(tokens(pair.original) for pair in notes))
        self.names = NameSites(self.patient, _texts(earlier, Sort.NAME), _texts(marked, Sort.NAME))
        sites = [list(self._sites(mention, change, texts[at].isascii())) for at, change, _, mention in found]
        pieces = [*earlier, *(site.piece for own in sites for site in own)]
        streets, acronyms = _texts(pieces, Sort.STREET), _texts(pieces, Sort.ACRONYM)
        self.surrogates = []
        for (at, change, start, mention), own in zip(found, sites, strict=True):
            if not own and mention.kind in PLACE_KINDS and other_sites.is_run_together(mention.text):
                own += other_sites.in_run_together_place(mention.text, streets)
            if mention.kind == Kind.ORGANISATION:
                own[:] = list(other_sites.in_acronym(mention.text, acronyms, self.patient)) or own
            real = notes[at].original[change.start : change.end]
            made_up = [site for site in own if not _is_real(site, mention.text, real)]
            self.surrogates.append(Surrogate(at, start, change.entity, real, mention.text, made_up))

    def _sites(self, mention: Mention, change: Replacement, plain: bool) -> Iterator[Site]:
        text, kind = mention.text, mention.kind
        if change.doubt == Doubt.ORDINARY_WORD or kind == Kind.RELATIVE:
            yield from self.names.in_words(text, plain=plain)
            yield from other_sites.in_digit_runs(text)
        elif kind in NAME_KINDS:
            yield from self.names.in_name(text, plain=plain)
        elif kind in (Kind.EMAIL, Kind.USERNAME):
            yield from self.names.in_address(text.rpartition("@")[0] or text)
        elif kind == Kind.URL and (host := _HOST.match(text)):
            yield from self.names.in_words(text, plain=True, start=host.end())
            yield from other_sites.in_digit_runs(text, host.end())
        elif kind in (Kind.IDENTIFIER, Kind.PHONE):
            yield from other_sites.in_number(text, kind, self.patient.language)
        elif kind == Kind.ORGANISATION:
            yield from other_sites.in_organisation(mention, self.patient)
        elif kind in PLACE_KINDS:
            yield from other_sites.in_place(text, kind, self.patient)


def _is_made_up(kind: Kind, policy: Policy) -> bool:
    """A relative's span may be kept and still hold a surrogate name."""
    action = policy.actions[Kind.OTHER_NAME if kind == Kind.RELATIVE else kind]
    return action == Action.SURROGATE


def _mention(released: Released, change: Replacement) -> tuple[int, Mention]:
    text = released.note.text
    start, end = change.released_start + change.left[0], change.released_end - change.left[1]
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    return start, Mention(change.kind, text[start:end], before, after, note=released.note.id)


def _is_real(site: Site, text: str, real: str) -> bool:
    """A word that a surrogate has kept, such as a title, must not differ: that would pass it off as made up."""
    is_number = site.piece.sort in (Sort.NUMBER, Sort.PHONE, Sort.HOUSE)
    return not is_number and set(tokens(real)).issuperset(tokens(text[site.start : site.end]))


def _texts(pieces: Collection[Piece], sort: Sort) -> set[str]:
    return {piece.text for piece in pieces if piece.sort == sort}
