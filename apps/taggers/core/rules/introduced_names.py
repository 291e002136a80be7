"""Names that the word before them gives away: a title, a field's name, or a noun such as "daughter"."""

import re

from apps.corpora.core.kinds import Kind
from apps.taggers.core.eponyms import is_eponym
from apps.taggers.core.rules.capitals import Word, is_field_name
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, words_before
from apps.taggers.core.rules.name_shapes import CLINICIAN, DEGREE, OTHER, PATIENT, TITLES, Name, extent, may_be_name
from apps.taggers.core.wordlists import own_list

_FIELDS = {
    **dict.fromkeys(("patient", "pt", "name", "surname", "client", "re", "insured", "subscriber", "aka"), PATIENT),
    **dict.fromkeys(("nombre", "apellidos", "guarantor", "member", "baby", "infant"), PATIENT),
    **dict.fromkeys(own_list("clinician-roles"), CLINICIAN),
    **dict.fromkeys((*own_list("relatives"), "contact", "kin", "guardian", "proxy", "witness", "caregiver"), OTHER),
    **dict.fromkeys(("friend", "neighbor", "roommate", "interpreter", "caller", "informant", "attn"), OTHER),
}
_NAMED_THINGS = frozenset(
    {"drug", "test", "brand", "generic", "procedure", "medication", "study", "file", "plan", "exam", "model", "device"}
)
_NAME_FIELDS = frozenset({"name", "surname", "nombre", "apellidos"})
_INTRODUCERS = {"named": PATIENT, "dear": OTHER, "sincerely": CLINICIAN, "regards": CLINICIAN, "per": CLINICIAN}


def introduced(text: str, words: list[Word], at: int) -> Name | None:
    word = words[at]
    if word.known.folded in TITLES and text[word.end : word.end + 1] in (".", " "):
        return None
    before = words_before(text, word.start, 2)
    cue = before[1]
    if cue not in TITLES and cue not in _FIELDS and cue not in _INTRODUCERS and cue not in ("by", "and"):
        return None
    lead = re.search(rf"(?i:({re.escape(cue)}))(\W{{0,60}})$", text[max(word.start - 80, 0) : word.start])
    if not lead:
        return None
    if cue in TITLES:
        return (extent(text, words, at), TITLES[cue], CERTAIN) if _is_titled(text, word, *lead.groups()) else None
    if cue == "and":
        plural = "drs" in words_before(text, word.start, 4)
        return (extent(text, words, at), CLINICIAN, LIKELY) if plural and may_be_name(word) else None
    # A heading may leave out its colon: "Pt Ruiz, Ana".
    is_heading = cue in ("pt", "patient") and lead[2] == " " and _has_comma(text, words, at)
    if ":" in lead[2] or is_heading or (cue == "by" and before[0] in own_list("signing-verbs")):
        kind = _FIELDS.get(before[0] if cue == "name" and before[0] in _FIELDS else cue, CLINICIAN)
        if cue == "name" and before[0] in _NAMED_THINGS:
            return None
        # On the next line may stand the next field, where this one was left empty.
        return _field_value(text, words, at, kind, cue in _NAME_FIELDS and "\n" not in lead[2])
    if lead[2].strip() in ("", ",", "(") and ("\n" not in lead[2] or cue in ("sincerely", "regards")):
        return _after_noun(text, words, at, cue)
    return None


def _has_comma(text: str, words: list[Word], at: int) -> bool:
    return text.startswith(",", words[at].end) and extent(text, words, at, in_field=True) > at + 1


def _is_titled(text: str, word: Word, title: str, between: str) -> bool:
    if not re.fullmatch(r"\.?\s{0,6}", between) or between.count("\n") > 1:
        return False
    known = word.known
    if title.lower() in ("doctor", "professor", "miss", "sr", "rev"):
        ends_sentence = "." in between and len(title) > 3
        return not ends_sentence and may_be_name(word) and (title.istitle() or known.listed)
    if title.istitle():
        if known.grammar and not word.is_initial:
            return known.listed and known.folded not in ("the", "in", "on", "to", "she") and not word.in_capitals
        return not (is_field_name(text, word) and (known.ordinary or known.clinical))
    # MR, MS and DR are also mitral regurgitation, multiple sclerosis and diabetic retinopathy; ms is milliseconds.
    if title.lower() in ("mr", "ms") and not (word.in_capitals and "." in between):
        return known.listed and not known.ordinary and not known.clinical
    return (may_be_name(word) or word.is_initial) and not is_field_name(text, word)


def _field_value(text: str, words: list[Word], at: int, kind: Kind, is_name: bool) -> Name | None:
    word = words[at]
    if is_field_name(text, word) or DEGREE.match(text, word.start):
        return None
    stop = extent(text, words, at, in_field=True)
    if word.is_initial:
        return (stop, kind, LIKELY) if stop > at + 1 and text[word.end] == "." else None
    if is_name and not word.known.clinical and (not word.known.grammar or word.known.listed):
        return stop, kind, CERTAIN
    if not may_be_name(word) or is_eponym(text, word.start, word.end):
        return None
    if stop == at + 1 and word.known.ordinary and not word.known.common_name:
        return None
    # Family histories are fields too: "Mother: Lupus".
    if stop == at + 1 and not word.known.listed and (kind == OTHER or len(word.typed) < 5):
        return None
    if kind == OTHER and (
        (word.known.folded in own_list("eponyms") and stop == at + 1) or _none_listed(words[at:stop])
    ):
        return None
    return stop, kind, CERTAIN if stop > at + 1 else LIKELY


def _none_listed(words: list[Word]) -> bool:
    return not any(word.known.listed or (word.known.zipf == 0 and not word.in_capitals) for word in words)


def _after_noun(text: str, words: list[Word], at: int, cue: str) -> Name | None:
    """A name in running text: "her daughter Ana", "nurse Okafor", "a boy named Tavi"."""
    word = words[at]
    known, stop = word.known, extent(text, words, at)
    if word.is_initial:
        is_name = text.startswith(".", word.end) and not words[stop - 1].is_initial and cue not in ("by", "per")
        return (stop, _FIELDS.get(cue, OTHER), LIKELY) if is_name else None
    if not may_be_name(word) or word.in_capitals or is_eponym(text, word.start, word.end):
        return None
    if cue in ("by", "per", "re"):
        plausible = known.listed and not known.ordinary and known.folded not in own_list("eponyms")
    elif known.ordinary:
        plausible = (known.first or 0) >= 0.003 and not known.grammar
    else:
        plausible = known.listed or cue in _INTRODUCERS or _FIELDS.get(cue) == OTHER or stop > at + 1
    return (stop, _FIELDS.get(cue) or _INTRODUCERS.get(cue, CLINICIAN), LIKELY) if plausible else None
