"""Names with nothing to introduce them, known by the lists of names and by what follows."""

import re

from apps.taggers.core import wordlists
from apps.taggers.core.eponyms import DEVICE_AFTER, is_eponym
from apps.taggers.core.rules.capitals import Word, gap, is_field_name
from apps.taggers.core.rules.finds import DOUBTFUL, LIKELY, POSSIBLE, no_noun_after, words_before
from apps.taggers.core.rules.name_shapes import CLINICIAN, DEGREE_AFTER, OTHER, PATIENT, Name, extent, may_be_name
from apps.taggers.core.wordlists import own_list

_DESCRIBED = re.compile(
    r"(?i)\.?(?:,| is| was|\s?\()\s?(?:an? )?(?:[a-z]{2,12},? ){0,3}\d{1,3}[- ]?(?:year|yr|y/?\.?o|month-)"
)
_ACTS = re.compile(
    r" (?:denies|denied|reports|reported|states|stated|says|said|agrees|agreed|presents|complains|endorses|feels|lives"
    r"|returns|declines|declined|understands|called|asked|wants|told|came|comes|(?:was|is) (?:seen|admitted|here))\b"
)
# An article or a size comes before a device that is named for someone, and not before a person.
_A_THING = re.compile(r"(?:\b(?:[Aa]n?|[Tt]he|another|two|French|blade|gauge|mm|St\.|San|Santa)|(?:#|size )\d{1,2}) $")
_DESCRIBED_THING = re.compile(r"\b(?:[Aa]n?|[Tt]he|of)(?: [a-z]{3,14}){0,2} $")
_DOSE_AFTER = re.compile(r" \d{1,4}(?:\.\d{1,3})? ?(?:mg|mcg)\b")
_CALLED = re.compile(r"\.(?:,| \(| who\b| was\b| is\b)")
_RECORD_AFTER = re.compile(r"\.?[\s,(|-]{0,30}(?i:MRN|MR ?#|DOB|D\.O\.B|date of birth|medical record)\b")
_CONTACTED = re.compile(
    r"(?i)\b(?:d/w|(?:spoke|discussed|met|talked|reviewed) (?:with|to|w/)|paged|called|notified|updated?|informed"
    r"|(?:message|msg|voicemail)(?: left)? for|to be called|goes by|known as) $"
)


def from_lists(text: str, words: list[Word], at: int) -> Name | None:
    word = words[at]
    if not _may_begin_name(text, word):
        return None
    stop, inverted_stop = extent(text, words, at), extent(text, words, at, in_field=True)
    if word.is_initial and all(part.is_initial for part in words[at:stop]):
        return None
    if found := _by_what_follows(text, words, at, stop, inverted_stop):
        return found
    found = _by_itself(text, words, at, stop, inverted_stop)
    return found if found and not _is_thing(text, words[at:stop]) else None


def _by_itself(text: str, words: list[Word], at: int, stop: int, inverted_stop: int) -> Name | None:
    word = words[at]
    if stop > at + 1:
        return (stop, OTHER, LIKELY) if _is_full_name(text, words[at:stop]) else None
    if inverted_stop > stop and "," in gap(text, word, words[stop]) and _is_inverted(text, word, words[stop]):
        return inverted_stop, OTHER, LIKELY
    score = _score_alone(text, word)
    return (stop, OTHER, score) if score else None


def _may_begin_name(text: str, word: Word) -> bool:
    known = word.known
    if (known.ordinary and not known.common_name and not word.is_initial) or text[
        word.start - 1 : word.start
    ].isdigit():
        return False
    if word.is_initial:
        return text.startswith(".", word.end)
    # A sentence may start with any word, and many are somebody's name: "See Ana Ruiz", "Son Joaquim".
    is_verb = known.folded.endswith("ed") and known.first is None and (known.last or 0) < 0.005
    return may_be_name(word) and not is_verb and known.folded not in own_list("relatives")


def _by_what_follows(text: str, words: list[Word], at: int, stop: int, inverted_stop: int) -> Name | None:
    word, end = words[at], words[stop - 1].end
    if _RECORD_AFTER.match(text, words[inverted_stop - 1].end) and (inverted_stop > at + 1 or not word.known.ordinary):
        return inverted_stop, PATIENT, LIKELY
    if _DESCRIBED.match(text, end) and (not word.in_capitals or stop > at + 1 or word.known.listed):
        return stop, PATIENT, LIKELY
    if DEGREE_AFTER.match(text, end) and (stop > at + 1 or (word.known.listed and not word.known.ordinary)):
        return stop, CLINICIAN, LIKELY
    return None


def _is_thing(text: str, name: list[Word]) -> bool:
    start = name[0].start
    return (
        _is_medical_term(text, name)
        or bool(_A_THING.search(text, max(start - 12, 0), start))
        or _is_product(text, name)
    )


def _is_medical_term(text: str, name: list[Word]) -> bool:
    last = name[-1]
    if len(name) > 1 and (name[0].known.first or 0) >= 0.02 and name[0].known.folded not in own_list("eponyms"):
        return False
    if len(name) > 1 and all(word.known.folded in own_list("eponyms") for word in name) and _is_disease(text, last):
        return True
    return any(is_eponym(text, word.start, word.end) for word in (name[0], last)) and not last.is_initial


def _is_disease(text: str, word: Word) -> bool:
    """A possessive with nothing after it, of a name that hardly anyone has: Lou Gehrig's."""
    return not word.known.common_name and bool(re.match(r"['’]s[.,;)]", text[word.end : word.end + 3]))


def _is_product(text: str, name: list[Word]) -> bool:
    """Whether a device's noun or a dose follows. Neither is enough by itself after a likely name: "Ana Ruiz 5 mg"."""
    end = name[-1].end
    if DEVICE_AFTER.match(text, end) and _DESCRIBED_THING.search(text, max(name[0].start - 40, 0), name[0].start):
        return True
    follows = DEVICE_AFTER.match(text, end) or _DOSE_AFTER.match(text, end)
    return bool(follows) and not (name[0].known.listed or name[0].is_initial or name[-1].known.common_name)


def _is_full_name(text: str, name: list[Word]) -> bool:
    first, last = name[0].known, name[-1].known
    if name[0].is_initial:
        spaced = text[max(name[0].start - 1, 0) : name[0].start] in ("", " ", "\n", "(")
        lettered = words_before(text, name[0].start, 1)[0] in own_list("lettered-things")
        tight = name[1].start == name[0].end + 1
        return spaced and not lettered and last.last is not None and (not last.ordinary or (tight and last.common_name))
    if name[0].in_capitals and (
        (len(first.folded) < 4 and not first.common_name) or not (last.listed or first.common_name)
    ):
        return False
    if name[-1].is_initial:
        dotted = text[name[-1].end : name[-1].end + 1] == "."
        if first.first is None or first.folded in own_list("lettered-things"):
            return (
                not first.ordinary
                and (first.zipf < 2.5 or first.common_name)
                and _CALLED.match(text, name[-1].end) is not None
            )
        return not first.ordinary or (first.common_name and dotted)
    if first.first is not None:
        if not first.ordinary:
            return first.first >= 0.003 or (len(first.folded) > 2 and first.folded not in own_list("eponyms"))
        return first.first >= 0.002 and (last.common_name or not last.ordinary)
    is_adjective = (
        first.folded.endswith(("ial", "ical", "eral", "ic", "ous", "ive", "ary", "ular")) and not first.listed
    )
    rare = not first.ordinary and not is_adjective and first.folded.split("-")[0] not in own_list("eponyms")
    if rare and _ACTS.match(text, name[-1].end):
        return True
    return (
        rare
        and (first.zipf < 2.5 or first.listed)
        and bool(last.last)
        and not last.ordinary
        and last.folded not in own_list("eponyms")
    )


def _is_inverted(text: str, last: Word, first: Word) -> bool:
    if is_eponym(text, first.start, first.end) or first.known.folded in wordlists.regions("en"):
        return False
    if (
        first.known.first is None
        or first.known.grammar
        or (last.in_capitals and not last.known.listed and len(last.typed) < 6)
        or min(len(first.typed), len(last.typed)) < 3
    ):
        return False
    if first.known.ordinary:
        return first.known.first >= 0.01 and not last.known.ordinary and bool(last.known.last)
    if last.known.last is None:
        return first.known.first >= 0.01 and last.known.zipf < 2 and last.known.first is None
    # "Ana, Maria and Lee" is a list of people, and tagged either way.
    return first.known.first >= 0.003 or (last.known.common_name and first.known.last is None)


def _score_alone(text: str, word: Word) -> float | None:
    """A single word, which may as well be an instrument, a drug or the first word of a sentence."""
    known = word.known
    if word.in_capitals or known.grammar or known.clinical or len(known.folded) < 3 or is_field_name(text, word):
        return None
    if _CONTACTED.search(text, max(word.start - 24, 0), word.start):
        return POSSIBLE if known.listed or known.zipf < 2 else None
    if _ACTS.match(text, word.end):
        return POSSIBLE if known.listed and (not known.ordinary or (known.first or 0) >= 0.003) else None
    places = wordlists.regions("en"), wordlists.countries("en"), own_list("months")
    is_term = "-" in known.folded and (known.first is None or known.folded.split("-")[0] in own_list("eponyms"))
    if is_term or not known.listed or any(known.folded in names for names in places):
        return None
    given, stands_alone = (known.first or 0) >= 0.01, no_noun_after(text, word.end)
    if known.ordinary or known.folded in own_list("eponyms"):
        in_sentence = text[max(word.start - 2, 0) : word.start].strip().islower()
        is_device = known.folded in own_list("eponyms") and (known.first or 0) < 0.1
        return DOUBTFUL if given and stands_alone and in_sentence and not is_device else None
    if text.startswith(("'s", "’s"), word.end) and known.first is None:  # Langer's lines.
        return None
    if given or (stands_alone and (known.first is not None or known.common_name)):
        return POSSIBLE if stands_alone or (known.first or 0) > (known.last or 0) else None
    return None
