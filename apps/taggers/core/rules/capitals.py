"""The capitalised words of a note, among which names and places are looked for, and what the lists know of each."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from apps.taggers.core import wordlists
from apps.taggers.core.tokens import fold
from apps.taggers.core.wordlists import own_list

_ALPHABETS = [chr(code) for code in (*range(0x41, 0x530), *range(0x1E00, 0x1F00))]
UPPER = f"[{''.join(filter(str.isupper, _ALPHABETS))}]"
LOWER = f"[{''.join(filter(str.islower, _ALPHABETS))}\u0300-\u036f]"
_MARKS = "[\u0300-\u036f]{0,2}"
# McKay, DeShawn and MaryAnn are one word, but "QuillfordPhone:" is a name that ran into a field.
_TITLED = rf"(?:{UPPER}['’])?{UPPER}(?:{LOWER}{{1,3}}{UPPER}(?={LOWER}{{2,30}}+(?!:)))?{LOWER}{{1,30}}"
_CAPITALS = rf"(?:{UPPER}['’]|Mc)?(?:(?!(?<={UPPER}{{3}})(?:MRN|DOB|SSN)[:#\d]){UPPER}{_MARKS}(?!{LOWER})){{1,30}}"
_WORD = re.compile(
    rf"(?={UPPER})(?!(?<=\w['’])S\b)(?:{_TITLED}(?:-{_TITLED}){{0,2}}(?:['’](?!s\b){LOWER}{{2,9}})?|{_CAPITALS}(?:-{_CAPITALS}){{0,2}})"
)
_SPACES = re.compile(r"[ \xa0]{1,2}")
_SPECIALTY = re.compile(r"\w+(?:olog(?:y|ic|ical|ist)|iatry|scopy|ectomy|otomy|plasty|graphy|itis|osis|emia|pathy)")


@dataclass(slots=True)
class Known:
    """`first` and `last` are the percentage of people with the name: 0 for a rare one, and `None` for no name."""

    folded: str
    zipf: float
    first: float | None
    last: float | None
    ordinary: bool
    grammar: bool
    clinical: bool
    listed: bool = field(init=False)
    common_name: bool = field(init=False)

    def __post_init__(self) -> None:
        self.listed = self.first is not None or self.last is not None
        self.common_name = max(self.first or 0.0, self.last or 0.0) >= 0.003


class Word:
    __slots__ = ("end", "in_capitals", "is_initial", "known", "start", "typed")

    def __init__(self, match: re.Match[str]) -> None:
        self.start, self.end = match.span()
        self.typed = match[0]
        self.known = look_up(self.typed)
        self.is_initial = len(self.known.folded) == 1
        self.in_capitals = len(self.typed) > 1 and self.typed.isupper()


def capitalised_words(text: str) -> list[Word]:
    return [Word(match) for match in _WORD.finditer(text)]


@lru_cache(maxsize=1 << 16)
def look_up(typed: str) -> Known:
    folded = fold(typed)
    if "-" in folded and folded not in own_list("clinical-words"):
        parts = [look_up(part) for part in folded.split("-")]
        firsts, lasts = [part.first for part in parts], [part.last for part in parts]
        return Known(
            folded,
            min(part.zipf for part in parts),
            None if None in firsts else firsts[0],
            max((share for share in lasts if share is not None), default=None),
            all(part.ordinary for part in parts),
            False,
            any(part.clinical for part in parts),
        )
    plain = folded.replace("'", "")
    clinical = folded in own_list("clinical-words") or folded in own_list("not-names") or _SPECIALTY.fullmatch(folded)
    return Known(
        folded,
        wordlists.zipfs("en").get(folded, 0.0),
        wordlists.first_names("en").get(plain),
        wordlists.surnames("en").get(plain),
        wordlists.is_ordinary(plain, "en"),
        folded in own_list("function-words"),
        bool(clinical),
    )


def gap(text: str, left: Word, right: Word) -> str:
    """What lies between two words, with a short run of spaces as one, or "|" if they are far apart."""
    if right.start - left.end >= 14:
        return "|"
    between = text[left.end : right.start]
    return between if between == " " else _evened(between)


@lru_cache(maxsize=1 << 14)
def _evened(between: str) -> str:
    return _SPACES.sub(" ", between.replace("’", "'").replace("'S", "'s"))


def is_field_name(text: str, word: Word) -> bool:
    return text.startswith((":", " :"), word.end)
