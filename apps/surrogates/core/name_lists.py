"""Given names and surnames with their real frequencies, for telling them apart and for drawing them."""

from collections import defaultdict
from functools import cache, cached_property
from itertools import product
from string import ascii_lowercase

from apps.surrogates.core.draws import Draw, Weighted
from apps.surrogates.core.language import HASHED_LANGUAGES, languages, value, words
from apps.surrogates.core.name_sources import NAME_SOURCES, Role
from apps.surrogates.core.spelling import fold

_SHORTEST = 3
_MOST_TAILS = 4000
_SEX_RATIO = 10  # A given name this many times commoner in one sex is taken for that sex.
_SPLICE_ATTEMPTS = 12
_COINED_SHARE = 0.35


class NameLists:
    """Names go in and come out folded; `spelt` gives them their capitals and accents."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._source = NAME_SOURCES[value(language, "names.lists")]
        self.shares = self._source.listed(language)
        self._spellings = {
            role: {
                fold(name).replace("'", ""): name
                for name in (*self._source.spellings(role, language), *value(language, "names.spellings").split())
            }
            for role in Role
        }
        self._pools: dict[tuple[Role, str, bool], Weighted[str]] = {}
        self._tails = cache(self._read_tails)
        self._given_shares = {name: share / 2 for name, share in self.shares[Role.MALE].items()}
        for name, share in self.shares[Role.FEMALE].items():
            self._given_shares[name] = self._given_shares.get(name, 0) + share / 2

    def spelt(self, name: str, role: Role) -> str:
        if name in self._spellings[role]:
            return self._spellings[role][name]
        return "Mc" + name[2:].capitalize() if name.startswith("mc") else name.capitalize()

    def given_share(self, name: str) -> float:
        return self._given_shares.get(name, 0)

    def is_listed(self, name: str) -> bool:
        return name in self.shares[Role.SURNAME] or name in self._given_shares

    def sex_of(self, name: str) -> Role | None:
        """None for a name that is not listed, or that both sexes bear."""
        male, female = self.shares[Role.MALE].get(name, 0), self.shares[Role.FEMALE].get(name, 0)
        return Role.MALE if male > _SEX_RATIO * female else Role.FEMALE if female > _SEX_RATIO * male else None

    @cached_property
    def initials(self) -> list[tuple[str, int]]:
        """The letters, commonest first, each with a weight for how many names it begins."""
        roles = (Role.MALE, Role.FEMALE, Role.SURNAME, Role.SURNAME)
        weights = {
            letter: 1 + sum(round(1000 * self._pool(role, letter).total) for role in roles)
            for letter in ascii_lowercase
        }
        return sorted(weights.items(), key=lambda pair: -pair[1])

    def fill_pools(self) -> None:
        for role, rare in product(Role, (False, True)):
            self._pool(role, "", rare=rare)

    def draw(self, role: Role, initial: str, draw: Draw, *, unlisted: bool = False) -> str:
        """A name that begins with `initial`, which may be empty. Some are unlisted, as some real names are."""
        rate = value(self._language, "names.unlisted_surnames" if role == Role.SURNAME else "names.unlisted_given")
        pool = self._pool(role, initial)
        # Whoever in Spain has a surname with W has a foreign one.
        if not pool.options and self._language != HASHED_LANGUAGES[0]:
            return name_lists(HASHED_LANGUAGES[0]).draw(role, initial, draw, unlisted=unlisted)
        if not draw.chance(rate) and not unlisted and pool.options:
            return pool.pick(draw)
        rare = self._pool(role, initial, rare=True)
        if not rare.options:
            return self._coined(role, draw.choice(pool.options) if pool.options else f"{initial}aril", draw)
        name = rare.pick(draw)
        return self._coined(role, name, draw) if role == Role.SURNAME and draw.chance(_COINED_SHARE) else name

    def _coined(self, role: Role, head: str, draw: Draw) -> str:
        """The start of one name and the end of another, joined where they share two letters so that it can be said."""
        for _ in range(_SPLICE_ATTEMPTS):
            cut = draw.between(min(2, len(head) - 2), len(head) - 2)
            tails = self._tails(role).get(head[cut : cut + 2])
            if tails and 5 <= len(name := head[:cut] + draw.choice(tails)) <= 10:
                return name
        return head

    def _read_tails(self, role: Role) -> dict[str, list[str]]:
        """The endings of names, by their first two letters."""
        tails, names = defaultdict(list), self._pool(role, "").options
        for name in names[:: len(names) // _MOST_TAILS + 1]:
            for joint in range(1, len(name) - 2):
                tails[name[joint : joint + 2]].append(name[joint:])
        return tails

    def _pool(self, role: Role, initial: str, *, rare: bool = False) -> Weighted[str]:
        if (role, initial, rare) not in self._pools:
            shares = self._source.unlisted(role) if rare else self.shares[role]
            unfit = words(self._language, "names.titles", "names.particles", "names.suffixes", "names.credentials")
            by_initial, rarest = defaultdict(list), value(self._language, "names.rarest_given")
            for name, share in shares.items():
                if len(name) < _SHORTEST or name in unfit or (rare and self.is_listed(name)):
                    continue
                if rare or role == Role.SURNAME or (share >= rarest and self.sex_of(name) == role):
                    by_initial[name[0]].append((name, share))
            by_initial[""] = [pair for pairs in by_initial.values() for pair in pairs]
            self._pools |= {(role, letter, rare): Weighted(by_initial[letter]) for letter in ("", *ascii_lowercase)}
        return self._pools[role, initial, rare]


@cache
def name_lists(language: str) -> NameLists:
    return NameLists(language)


def load_name_lists(language: str) -> None:
    """All that would otherwise be built when it is first drawn from."""
    for other in languages(language):
        name_lists(other)
    name_lists(language).fill_pools()
