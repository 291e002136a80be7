"""Draws one recipient's own surrogate for a marked piece, as the surrogate scheme draws any other."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from apps.corpora.core.kinds import Kind
from apps.disclosures.core.fingerprints.reading import Reading, Surrogate
from apps.disclosures.core.fingerprints.sites import Piece, Sort
from apps.disclosures.core.fingerprints.tenth import Tenth
from apps.surrogates.core.language import phrases
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.people import People
from apps.surrogates.core.replacers.numbers import Numbers, digits_of, resembles
from apps.surrogates.core.replacers.organisations import Organisations
from apps.surrogates.core.replacers.phones import Phones
from apps.surrogates.core.replacers.shapes import same_shape
from apps.surrogates.core.replacers.streets import Streets
from apps.surrogates.core.spelling import tokens

_ATTEMPTS, _LISTED_ATTEMPTS = 200, 25
_RAREST_NAME, _RAREST_NUMBER = 1e-3, 1e-6
_CHECK_DIGITS = 2


class Variant(NamedTuple):
    """`chance` is how likely somebody who made up another such surrogate would be to hit on this one. It errs high."""

    text: str
    chance: float


class Variants:
    """Recipients draw independently. Keeping their names apart would leave the later ones only rare names."""

    def __init__(self, reading: Reading, tenth: Tenth, earlier: Mapping[Piece, Variant], secret: bytes) -> None:
        self._reading, self._secret = reading, secret.hex()
        self._language, self._people = reading.patient.language, reading.patient.use(People)
        self.drawn = dict(earlier)
        in_use = [piece.text for piece in tenth.seen] + [surrogate.text for surrogate in reading.surrogates]
        in_use += [variant.text for variant in earlier.values()]
        self._taken = {*reading.patient.real_tokens, *tokens(" ".join(in_use))}
        homes: dict[Piece, Surrogate] = {}
        for surrogate in reading.surrogates:
            for site in surrogate.sites:
                if site.piece in tenth.marked and site.piece not in earlier:
                    homes.setdefault(site.piece, surrogate)
        for piece in sorted(homes):
            drawn = (self._draw(piece, homes[piece], attempt) for attempt in range(_ATTEMPTS))
            if variant := next(filter(None, drawn), None):
                self.drawn[piece] = variant
                self._taken.update(tokens(variant.text))

    def _draw(self, piece: Piece, home: Surrogate, attempt: int) -> Variant | None:
        patient = self._reading.patient.redrawn(self._secret, str(piece), str(attempt), sharing=())
        patient.real_tokens = frozenset(self._taken)
        try:
            match piece.sort:
                case Sort.NAME:
                    return self._name(piece.text, patient, unlisted=attempt > _LISTED_ATTEMPTS)
                case Sort.STREET:
                    name = patient.use(Streets).other_name(piece.text)
                    return Variant(name, 1 / len(phrases(self._language, "streets.names")))
                case Sort.ORGANISATION:
                    name = patient.use(Organisations).other_name(piece.text)
                    return Variant(name, 1 / len(phrases(self._language, "organisations.names")))
                case Sort.HOUSE:
                    return _house(piece.text.rpartition(":")[2], home, patient)
                case _:
                    return _number(piece, home, patient)
        finally:
            patient.close()

    def _name(self, word: str, patient: Patient, *, unlisted: bool) -> Variant | None:
        """With the same initial, so that "A. Ruiz" and "aruiz@" need not change with the given name."""
        lists, role = name_lists(self._language), self._reading.names.role(word)
        name = lists.draw(role, word[0], patient.draw("name"), unlisted=unlisted)
        if name in self._taken or self._people.formal(name) in {self._people.formal(one) for one in self._taken}:
            return None
        others = (other for other in (word, *self._reading.identifiers) if len(other) > 3 or other == word)
        if any(other in name or other.startswith(name) for other in others):
            return None
        share = lists.shares[role].get(name, 0) / (_initial_shares(self._language, role)[word[0]] or 1)
        return Variant(lists.spelt(name, role), max(share, _RAREST_NAME))


@cache
def _initial_shares(language: str, role: Role) -> Mapping[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for name, share in name_lists(language).shares[role].items():
        totals[name[0]] += share
    return totals


def _house(number: str, home: Surrogate, patient: Patient) -> Variant | None:
    made = same_shape(number, patient.draw("house"))
    if made in (*tokens(home.real), *tokens(home.text)) or (len(made) > 2 and made in patient.real_tokens):
        return None
    return Variant(made, 1 / (6 * 10 ** (len(made) - 1)))


def _number(piece: Piece, home: Surrogate, patient: Patient) -> Variant | None:
    digits = piece.text
    if piece.sort == Sort.PHONE:
        made = patient.use(Phones).surrogate(Mention(Kind.PHONE, digits)).text
    else:
        # With its padding, which a social security number's rules count.
        padded = digits_of(home.text) if digits_of(home.text).lstrip("0") == digits else digits
        made = patient.use(Numbers).digits(padded)[-len(digits) :]
    real = digits_of(home.real)[-len(digits) :]
    if made in patient.real_tokens or (len(real) == len(made) and resembles(real, made)):
        return None
    return Variant(made, max(10.0 ** (_CHECK_DIGITS - len(made)), _RAREST_NUMBER))
