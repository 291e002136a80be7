"""Telling a name that is part of a medical term (a Foley catheter) from the name of a person (Mr. Foley)."""

import re

from apps.taggers.core.tokens import fold
from apps.taggers.core.wordlists import own_list

# After these nouns any name is an eponym, unless it is possessive: "Weller's disease" may be the patient's.
_CERTAIN = (
    "disease|syndrome|palsy|phenomenon|maneuver|manoeuvre|criteria|classification|triad|catheter|forceps|retractor"
    "|clamp|scissors|lymphoma|sarcoma|thyroiditis|esophagus|oesophagus|diverticulum|contracture|neuroma|encephalopathy"
    "|ataxia|chorea|dystrophy|granulomatosis|macroglobulinemia|fundoplication|equation|virus|fascia|ligament|elevator"
)
# After these, only a name that is known as an eponym.
_LIKELY = (
    "signs?|tests?|scores?|scales?|reflex(?:es)?|procedure|operation|repair|fractures?|cysts?|tumou?rs?|ulcers?|nodes?"
    "|nodules?|bod(?:y|ies)|cells?|glands?|ducts?|pouch|point|area|aphasia|position|incision|tubes?|drains?|bag|needle"
    "|monitor(?:ing)?|protocol|stag(?:e|es|ing)|grade|level|class|index|inventory|questionnaire|rules?|risk|study|trial"
    "|type|stain|lamp|block|lesion|deformity|anomaly|malformation|anemia|angina|dementia|disorder|tendon|membrane|capsule"
    "|canal|valve|shunt|filter|wires?|pins?|rods?|collar|boot|splint|stockings?|lift|solution|formula|method|technique"
    "|exercises|contractions|respirations?|breathing|murmur|spots|lines?|angle|chart|units|surgery|osteotomy|stitch"
    "|sutures?|dilators?|speculum|blade|balloon|cath|coma|depression|anxiety|sleepiness|cognitive|fall|stool|heart"
    "|chromosome|factor|gangrene|hernia|pupil|law|curve|ring|tear|colitis|ileitis|flare|exacerbation|patients|virus"
)
_MORE_NAMES = r"(?:(?:[-–/]| (?:and )?(?=[A-Z]))[^\W\d_]{2,20}){0,2}?"
_AFTER = re.compile(
    rf"{_MORE_NAMES}(?P<possessive>['’][sS]?)?[ \t]{{1,3}}(?i:(?P<certain>(?:{_CERTAIN})s?)|{_LIKELY})\b"
)
_AFTER_DIRECTLY = re.compile(
    rf"(?:[-–][^\W\d_]{{2,20}}){{0,2}} (?i:{_CERTAIN})s?\b|(?i:['’]?s wort|(?: york)? heart association)"
)
_NAMED = re.compile(rf"([A-Z][a-z]{{2,24}}+) (?:{_CERTAIN})s?\b")
_BEFORE = re.compile(
    r"(?i)\b(?:(?:circle|loop|pouch|sphincter|ligament|ampulla|tetralogy|foramen|angle|space|canal|islets|triangle"
    r"|vein|knot) of"
    r"|(?:enfermedad|s[ií]ndrome|signo|maniobra|test|prueba|escala|[ií]ndice|t[eé]cnica|linfoma|sarcoma|tumor|quiste"
    r"|criterios|clasificaci[oó]n|c[eé]lulas|fractura) de|(?:sonda|cat[eé]ter)(?: de| tipo)?) $"
)
# That pattern is slow to search for, and its last letters rule out most places.
_END_OF_BEFORE = re.compile(r"(?i)(?<=(?:of|de|da|er|po) )|(?<= \n)")
DEVICE_AFTER = re.compile(
    r" (?:T-)?(?:tube|brace|collar|valve|shunt|splint|stent|drain|needle|prosthesis|screw|plate|implant|cage|rod)s?\b"
)
_TITLE_BEFORE = re.compile(r"\b(?:Mr|Mrs|Ms|Mx|Miss|Dr|Dra|Prof|Sr|Sra|MR|MRS|DR|mr|mrs|dr)\.?\s{1,3}$")


def follows_title(text: str, start: int) -> bool:
    return bool(_TITLE_BEFORE.search(text, max(start - 9, 0), start))


def _follows_term(text: str, start: int) -> bool:
    return bool(_END_OF_BEFORE.match(text, start) and _BEFORE.search(text, max(start - 20, 0), start))


def certain_eponyms(text: str) -> set[str]:
    """The words, as typed, that this text puts directly before such a noun as "disease"."""
    return {match[1] for match in _NAMED.finditer(text)}


def is_eponym(text: str, start: int, end: int) -> bool:
    """Whether the word at these offsets names a disease, a sign or a device there, and not a person."""
    if follows_title(text, start):
        return False
    if _AFTER_DIRECTLY.match(text, end) or _follows_term(text, start):
        return True
    word, known = fold(text[start:end]), own_list("eponyms")
    return all(part in known for part in word.split("-")) and bool(_AFTER.match(text, end))
