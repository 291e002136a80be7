"""What a person's name looks like, and how far one runs once it has begun."""

import re

from apps.corpora.core.kinds import Kind
from apps.taggers.core.rules.capitals import Word, gap, is_field_name
from apps.taggers.core.wordlists import own_list

# Where a name stops among the note's capitalised words, whose it is, and the rule's score.
Name = tuple[int, Kind, float]

PATIENT, CLINICIAN, OTHER = Kind.PATIENT_NAME, Kind.CLINICIAN_NAME, Kind.OTHER_NAME
TITLES = {
    **dict.fromkeys(("mr", "mrs", "ms", "mx", "miss", "mister", "sra", "srta"), PATIENT),
    **dict.fromkeys(("dr", "drs", "dra", "doctor", "prof", "professor"), CLINICIAN),
    **dict.fromkeys(("rev", "sr", "sgt", "capt"), OTHER),
}
_DEGREES = (
    r"(?:M\.? ?D|D\.O|Ph\.?D|Pharm\.?D|R\.?N|N\.?P|PA-C|APRN|[ACDF]NP|CRNA|CNM|LPN|LCSW|MSW|DDS|DMD|DPM|DPT|MBBS)"
)
DEGREE = re.compile(rf"{_DEGREES}\b")
DEGREE_AFTER = re.compile(rf"\.?(?:,? ?{_DEGREES}|, ?(?:DO|PA|RD|PT|OT|RT|CNA|OD))(?![\w:])")
_SUFFIXES = frozenset({"jr", "sr", "ii", "iii"})
_PARTICLES = re.compile(
    r" (?:(?:de|del|della|la|los|las|da|dos|di|du|van|von|der|den|ter|bin|ibn|al|el) ){1,2}| [ae]l-"
)
_LONGEST_NAME = 5


def may_be_name(word: Word) -> bool:
    known = word.known
    if known.folded in TITLES or (known.clinical and not known.common_name):
        return False
    if known.grammar:
        return known.common_name and not word.in_capitals and known.zipf < 6.5
    return not known.ordinary or known.common_name or (known.listed and known.zipf < 4.6)


def extent(text: str, words: list[Word], first: int, *, in_field: bool = False) -> int:
    """Where the name that starts at a word stops. A field may hold "Last, First", and words that are seldom names."""
    stop, comma_allowed = first + 1, in_field
    while stop < min(len(words), first + _LONGEST_NAME):
        last, word = words[stop - 1], words[stop]
        between = gap(text, last, word)
        if comma_allowed and between in (", ", ",", "^") and stop - first <= 3:
            comma_allowed = False
        elif not _joins(between, last, word):
            break
        if not _continues(text, last, word, in_field):
            break
        stop += 1
    return stop


def _joins(between: str, last: Word, word: Word) -> bool:
    if last.is_initial and between in (".", ". "):
        # The stop after an initial may also end a sentence.
        return (
            word.is_initial
            or between == "."
            or not word.known.ordinary
            or (word.known.common_name and not word.known.grammar)
        )
    if between in ("\n", "\r\n", " \n"):  # A name that was wrapped.
        return last.known.first is not None and not word.in_capitals and word.known.listed and not word.known.ordinary
    return (
        between in (" ", ' "', '" ')
        or (last.known.folded == "st" and between == ". ")
        or bool(_PARTICLES.fullmatch(between))
    )


def _continues(text: str, last: Word, word: Word, in_field: bool) -> bool:
    after = text[word.end : word.end + 2]
    if DEGREE.match(text, word.start) or after[:1].isdigit() or word.known.folded in _SUFFIXES:
        return False
    if is_field_name(text, word) and (word.known.ordinary or word.known.clinical or not word.known.listed):
        return False
    if word.is_initial:
        is_word = word.typed in ("I", "A") and (bool(re.match(r" \w", after)) or not in_field)
        return after[:1] == "." or not (is_word or after[:1] in ("/", "-", "'", "’", "&"))
    if word.in_capitals and not (last.in_capitals or last.is_initial or in_field):
        return len(word.typed) > 3 and word.known.listed and not word.known.ordinary
    if word.known.folded in own_list("months") and re.match(r" \d", after):
        return False
    if word.known.folded in own_list("name-affixes") and word.known.folded not in TITLES:
        return not word.in_capitals or word.known.folded != "pa"
    # In running text, whatever has a capital after a given name is a surname.
    after_given_name = (last.known.first or 0) >= 0.003 and not last.known.ordinary and not word.in_capitals
    if after_given_name and not (word.known.grammar or word.known.clinical or word.known.folded in TITLES):
        return word.known.folded not in own_list("organisation-words")
    return may_be_name(word) or (word.known.listed and not word.known.grammar and not word.known.clinical and in_field)
