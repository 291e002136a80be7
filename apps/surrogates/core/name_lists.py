"""Given names and surnames with their real frequencies, for telling them apart and for drawing them."""

from collections import defaultdict
from functools import cache, cached_property
from string import ascii_lowercase

from apps.surrogates.core.draws import Draw, Weighted
from apps.surrogates.core.language import HASHED_LANGUAGES, value, words
from apps.surrogates.core.name_sources import NAME_SOURCES, Role
from apps.surrogates.core.spelling import fold

_SHORTEST = 3
_SEX_RATIO = 10  # A given name this many times commoner in one sex is taken for that sex.
_SPLICE_ATTEMPTS = 60
_COINED_SHARE = 0.5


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

    def spelt(self, name: str, role: Role) -> str:
        if name in self._spellings[role]:
            return self._spellings[role][name]
        return "Mc" + name[2:].capitalize() if name.startswith("mc") else name.capitalize()

    def given_share(self, name: str) -> float:
        return (self.shares[Role.MALE].get(name, 0) + self.shares[Role.FEMALE].get(name, 0)) / 2

    def is_listed(self, name: str) -> bool:
        return name in self.shares[Role.SURNAME] or self.given_share(name) > 0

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
        tails = self._pool(role, "").options
        for _ in range(_SPLICE_ATTEMPTS):
            cut, tail = draw.between(min(2, len(head) - 2), len(head) - 2), draw.choice(tails)
            joint = tail.find(head[cut : cut + 2], 1, -1)
            if joint > 0 and 5 <= cut + len(tail) - joint <= 10:
                return head[:cut] + tail[joint:]
        return head

    def _pool(self, role: Role, initial: str, *, rare: bool = False) -> Weighted[str]:
        if (role, initial, rare) not in self._pools:
            shares = self._source.unlisted(role) if rare else self.shares[role]
            unfit = words(self._language, "names.titles", "names.particles", "names.suffixes", "names.credentials")
            by_initial = defaultdict(list)
            for name, share in shares.items():
                if len(name) < _SHORTEST or name in unfit or (rare and self.is_listed(name)):
                    continue
                if rare or role == Role.SURNAME or self.sex_of(name) == role:
                    by_initial[name[0]].append((name, share))
            by_initial[""] = [pair for pairs in by_initial.values() for pair in pairs]
            self._pools |= {(role, letter, rare): Weighted(by_initial[letter]) for letter in ("", *ascii_lowercase)}
        return self._pools[role, initial, rare]


@cache
def name_lists(language: str) -> NameLists:
    return NameLists(language)
