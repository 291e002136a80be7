"""Chooses the secret tenth of a patient's entities in which copies differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.disclosures.core.fingerprints import FINGERPRINT_SCHEME
from apps.disclosures.core.fingerprints.reading import Reading
from apps.disclosures.core.fingerprints.sites import NOTED, Piece, Sort
from apps.surrogates.core.draws import Draw
from apps.surrogates.core.keys import Key

ONE_IN = 10


@dataclass(frozen=True, slots=True)
class Tenth:
    """What has been decided for one patient. It only grows, so a later delivery changes nothing that has left.

    `turns` counts the entities that have had their chance. It holds surrogates, and no word of the originals.
    """

    turns: int = 0
    seen: frozenset[Piece] = frozenset()
    marked: frozenset[Piece] = field(default_factory=frozenset)

    def as_dict(self) -> dict[str, Any]:
        pieces = {"passed": sorted(map(str, self.seen - self.marked)), "marked": sorted(map(str, self.marked))}
        return {"version": FINGERPRINT_SCHEME, "turns": self.turns, **pieces}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Tenth":
        if fields["version"] != FINGERPRINT_SCHEME:
            raise ClinSynthError("These fingerprints were made by a newer ClinSynth; upgrade to use them.")
        marked = frozenset(map(Piece.parse, fields["marked"]))
        return cls(fields["turns"], marked.union(map(Piece.parse, fields["passed"])), marked)

    def extended(self, reading: Reading, key: Key, patient: str) -> "Tenth":
        """Every tenth new entity is marked, in a secret order and from a secret start.

        So each has one chance in ten, as with a die for each, but far fewer notes are left with no mark at all.
        """
        secret = Key(key.derive("fingerprint tenth", str(FINGERPRINT_SCHEME), patient))
        sites = [site for surrogate in reading.surrogates for site in surrogate.sites]
        sure = {site.piece for site in sites if site.sure and site.piece.sort not in NOTED}
        # A name that an earlier email address spelt out has left already, the same in every copy.
        before = self.seen | {Piece(Sort.NAME, piece.text) for piece in self.seen if piece.sort == Sort.UNREAD}
        groups = list(_groups(reading))
        new = [group & sure for group in groups if group & sure and before.isdisjoint(group)]
        new.sort(key=lambda group: secret.derive("order", str(min(group))))
        first = (Draw(secret.derive("start")).below(ONE_IN) - self.turns) % ONE_IN
        seen = self.seen.union(*groups, (site.piece for site in sites))
        return Tenth(self.turns + len(new), seen, self.marked.union(*new[first::ONE_IN]))


def _groups(reading: Reading) -> Iterator[set[Piece]]:
    """Entities that share a piece, as relatives do a surname, differ together. So they take one turn together."""
    group_of: dict[Piece, set[Piece]] = {}
    for surrogate in reading.surrogates:
        if pieces := {site.piece for site in surrogate.sites if site.piece.sort not in NOTED}:
            pieces.add(Piece(Sort.ENTITY, surrogate.entity))
            group = max((group_of.get(piece, set()) for piece in pieces), key=len)
            for piece in pieces:
                if piece not in group:
                    joining = group_of.get(piece, {piece})
                    group |= joining
                    group_of |= dict.fromkeys(joining, group)
    yield from {id(group): group for group in group_of.values()}.values()
