"""Identifiers that have a shape: emails, web and IP addresses, phones, and record, plan and device numbers."""

import re
from collections.abc import Iterator

from apps.corpora.core.kinds import Kind
from apps.taggers.core.rules.capitals import look_up
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, POSSIBLE, Find, has_unit, words_before
from apps.taggers.core.rules.landmarks import Landmarks
from apps.taggers.core.wordlists import own_list

_MAILBOX = re.compile(r"\w[\w.+'%-]{0,63}$")
_DOMAIN = re.compile(r"(?<=\w)@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[^\W\d_]{2,24}")
_SPELT_DOMAIN = re.compile(r" at [\w-]{1,40}(?: dot [\w-]{1,40}){0,2} dot (?:com|org|net|edu|gov)\b")
_SPELT_MAILBOX = re.compile(r"\b[\w.-]{1,30}(?: (?:dot|underscore) [\w-]{1,30}){0,2}$")
_HANDLE = re.compile(r"@(?<![^\s(]@)([A-Za-z]\w{3,29})\b")
_URL = re.compile(r"(?i)(?=[hfw])(?:(?:https?|ftp)://|www\.)[^\s<>\"]+")
_BARE_ENDING = re.compile(r"\.(?:com|org|net|edu|gov|io|health|info)\b(?:\.[a-z]{2}\b)?(?:/[^\s<>\"]{0,500})?")
_BARE_HOST = re.compile(r"(?:[A-Za-z0-9][\w-]{0,40}\.){0,3}[A-Za-z0-9][\w-]{1,40}$")
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_IPV4 = re.compile(rf"(?<![\d.]){_OCTET}(?:\.{_OCTET}){{3}}(?!\.?\d)")
_HEX_GROUPS = re.compile(r"(?<![\w:])[0-9A-Fa-f]{1,4}(?:::?[0-9A-Fa-f]{1,4}){2,7}(?![\w:])")
_INNER_HEX_GROUP = re.compile(r":[0-9A-Fa-f]{1,4}:")

_EXTENSION = r"(?:,? ?(?i:x|ext\.?|extension) ?\d{1,6})?"
_DASH = r"[-‐‑–. ]"
_PHONE = re.compile(
    rf"(?<!\d)(?:(?:\+?1{_DASH}?)?(?:\(\d{{3}}\) ?-?|\d{{3}}(?:{_DASH}|/| - ))\d{{3}}(?:{_DASH}| - )\d{{4}}"
    rf"|\(\d{{3}}\) ?\d{{7}}|\+\d(?:[-. ()]{{0,2}}\d){{7,14}})(?!\d){_EXTENSION}"
)
_LOCAL_PHONE = re.compile(rf"(?<![\d.,/-])([2-9]\d\d)-(\d{{4}})(?![\d/-]){_EXTENSION}")
_PHONE_CUES = own_list("phone-cues")
_PHONE_DIGITS = re.compile(r"\(?\d(?:[-. ()]{0,2}\d){2,14}(?!\d)")

# Letters and digits with inner punctuation, of which some piece has a digit.
_DIGIT = re.compile(r"\d")
_CODE_END = re.compile(r"[A-Za-z0-9]*(?:[-_/.][A-Za-z0-9]+)*")
_CODE_START = re.compile(r"(?:[A-Z]{1,8}[-_]){0,3}[A-Za-z]{0,24}$")
_CUE_IN_CODE = re.compile(r"(?i:[a-z]{0,24}?(?:mrn|ssn|acct|npi|dob)[-_]?(?=\d))|[A-Z]?[a-z]{4,}(?=\d)")
_MORE_GROUPS = re.compile(r"(?: \d{2,6}(?![\w/:%-]|[.,]\d)){1,4}")
_FRACTION = re.compile(r"\d+\.\d+|\d{1,3}/\d{1,3}")
_FILLERS = frozenset({"#", "no", "nos", "num", "number", "nbr", "is", "was", "of", "code", "nº", "s"})
_ANNOUNCED = re.compile(r"(?i)(?:[#:]|\b(?:mrn|ssn|id|no|number|acct)\.?(?: is)?)\s{0,9}$")
_VARIANT = re.compile(
    r"rs\d+|[cgmp]\.\S+|[ACGT]\d+[ACGT]|[A-Z]\d{2,4}[A-Z]|\d+(?:del|ins|dup)\w*|(?:N[MCPG]_|NCT)[\d.]+"
)


def find_addresses(marks: Landmarks) -> Iterator[Find]:
    yield from _internet_addresses(marks)
    yield from _machine_addresses(marks)


def _internet_addresses(marks: Landmarks) -> Iterator[Find]:
    text = marks.text
    for match in _URL.finditer(text) if "://" in text or marks.has_letters("www") else ():
        yield Find(match.start(), match.start() + len(match[0].rstrip(".,;:!?)]'’”")), Kind.URL, CERTAIN)
    for match in _DOMAIN.finditer(text) if "@" in text else ():
        if mailbox := _MAILBOX.search(text, max(match.start() - 64, 0), match.start()):
            yield Find(mailbox.start(), match.end(), Kind.EMAIL, CERTAIN)
    for match in _SPELT_DOMAIN.finditer(text) if " dot " in text else ():
        if mailbox := _SPELT_MAILBOX.search(text, max(match.start() - 80, 0), match.start()):
            yield Find(mailbox.start(), match.end(), Kind.EMAIL, LIKELY)
    for match in _HANDLE.finditer(text):
        if look_up(match[1]).zipf < 2 and not re.fullmatch(r"[A-Za-z]{1,3}\d+", match[1]):  # @HS2100 is a time.
            yield Find(*match.span(1), Kind.USERNAME, POSSIBLE)
    for match in _BARE_ENDING.finditer(text):
        if host := _BARE_HOST.search(text, max(match.start() - 80, 0), match.start()):
            yield Find(host.start(), match.start() + len(match[0].rstrip(".,;:!?)]")), Kind.URL, LIKELY)


def _machine_addresses(marks: Landmarks) -> Iterator[Find]:
    text = marks.text
    for match in marks.at_numbers(_IPV4):
        if len(match[0]) > 8 or "ip" in words_before(text, match.start(), 3):
            yield Find(*match.span(), Kind.IP_ADDRESS, LIKELY)
    for match in _HEX_GROUPS.finditer(text) if _INNER_HEX_GROUP.search(text) else ():
        if match[0].count(":") == 7 or ("::" in match[0] and len(match[0]) > 8):
            yield Find(*match.span(), Kind.IP_ADDRESS, LIKELY)
        elif match[0].count(":") == 5 and len(match[0]) == 17:
            yield Find(*match.span(), Kind.IDENTIFIER, LIKELY)


def find_phones(marks: Landmarks) -> Iterator[Find]:
    text = marks.text
    signs = [at - 1 for at in marks.numbers if text[at - 1] in "(+"]
    for match in marks.matches(_PHONE, marks.numbers + signs):
        if not has_unit(text, match.end()) or not re.fullmatch(r"(?:\d+0\D?)+", match[0]):
            kind = Kind.IDENTIFIER if _cue(text, match.start()) in own_list("identifier-cues") else Kind.PHONE
            yield Find(*match.span(), kind, CERTAIN)
    for match in marks.at_numbers(_LOCAL_PHONE):
        is_range = has_unit(text, match.end()) or (match[1].endswith("0") and match[2].endswith("00"))
        if not is_range and _cue(text, match.start()) not in own_list("measure-cues") | own_list("identifier-cues"):
            yield Find(*match.span(), Kind.PHONE, POSSIBLE)


def find_numbers(text: str) -> Iterator[Find]:
    """Numbers that a word such as MRN introduces, and long ones that nothing explains."""
    end = 0
    while digit := _DIGIT.search(text, end):
        at = digit.start()
        floor, end = max(at - 32, end), max(_CODE_END.match(text, at).end(), at + 1)  # type: ignore[union-attr]
        start = at
        if at > floor and text[at - 1] not in " \n(":
            start = _CODE_START.search(text, floor, at).start()  # type: ignore[union-attr]
            if (glued := _CUE_IN_CODE.match(text, start, end)) and _cue(text, start) not in own_list("identifier-cues"):
                start = glued.end()
        if (end - start > 2 or _MORE_GROUPS.match(text, end)) and (find := _number(text, start, end)):
            yield find
            end = max(end, find.end)


def _cue(text: str, start: int) -> str:
    """The word that introduces a number: "record" in "record no. is 12", and "#" if that is all there is."""
    before = words_before(text, start, 4)
    cue = next((word for word in reversed(before) if word not in _FILLERS), "")
    if cue in own_list("numbered-things"):
        return "id" if _FILLERS.intersection(before[before.index(cue) :]) - {"is", "was", "of", "s"} else cue
    return cue


def _number(text: str, start: int, end: int) -> Find | None:
    if _FRACTION.fullmatch(text, start, end) or has_unit(text, end):
        return None
    code, cue = text[start:end], _cue(text, start)
    if cue in _PHONE_CUES and (phone := _PHONE_DIGITS.match(text, start)):
        long_enough = len(phone[0]) >= 7 or cue in ("pager", "pgr", "beeper", "ext")
        if long_enough or (cue == "extension" and phone[0].isdigit() and len(code) > 3):
            # Letters that ran on are the next field's name.
            end = phone.end() if text[phone.end() : end].isalpha() else max(end, phone.end())
            return Find(start - (text[start - 1 : start] == "("), end, Kind.PHONE, LIKELY)
    if re.fullmatch(r"x\d{4,5}", code) and not code.endswith("00"):
        return Find(start, end, Kind.PHONE, POSSIBLE)
    if cue == "plate" and re.fullmatch(r"(?i)(?=.*\d.*\d)(?=.*[a-z])[a-z\d-]{5,8}", code) and "mm" not in code:
        return Find(start, end, Kind.IDENTIFIER, LIKELY)
    if cue in ("zip", "zipcode", "postal", "postcode") and re.fullmatch(r"\d{5}(?:-\d{4})?", code):
        return Find(start, end, Kind.POSTAL_CODE, CERTAIN)
    if cue in own_list("identifier-cues") and (len(code) > 4 or _is_announced(text, start, end)):
        more = _MORE_GROUPS.match(text, end)
        if more and not has_unit(text, more.end()) and len(code) <= 4:
            end = more.end()
        return Find(start, end, Kind.IDENTIFIER, CERTAIN) if end - start > 2 else None
    is_measure = cue in own_list("measure-cues") and not code[0].isalpha()
    if is_measure or len(code) < 5 or _VARIANT.fullmatch(code):
        return None
    introduced = cue in own_list("numbered-things") or "#" in text[max(start - 2, 0) : start]
    return Find(start, end, Kind.IDENTIFIER, LIKELY) if _has_shape_of_identifier(code, introduced) else None


def _is_announced(text: str, start: int, end: int) -> bool:
    """Whether a short number is plainly what its cue stands for, unlike the year in "on Medicare, 2019"."""
    return bool(_ANNOUNCED.search(text, max(start - 16, 0), start) or _MORE_GROUPS.match(text, end))


def _has_shape_of_identifier(code: str, introduced: bool) -> bool:
    groups = re.findall(r"\d+", code)
    if re.match(r"(?:19|20)\d\d[-/]\d{1,2}[-/]|\d{1,2}[-/]\d{1,2}[-/](?:19|20)?\d\d[-/]", code):  # A range of dates.
        return False
    digits, longest = sum(map(len, groups)), max(map(len, groups), default=0)
    if (re.search(r"\d\.\d", code) and longest < 6) or re.search(r"(?i)\d(?:mg|mcg|ml|units?|iu|cgy|cc|mm|cm)\b", code):
        return False
    if re.fullmatch(r"(?:(?:19|20)\d\d[-/]?){2}|(?:[01]\d|2[0-3])[0-5]\d-(?:[01]\d|2[0-3])[0-5]\d", code):
        return len(code) == 8
    if all(group.endswith("000") for group in groups if len(group) > 2) and not code[0].isalpha():
        return False
    if introduced:
        return digits >= 5 or (digits >= 3 and code.isupper())
    if re.search(r"[A-Za-z]", code):
        return longest >= 5 or (longest >= 4 and digits >= 6) or (digits >= 7 and re.search("[-/.]", code) is None)
    return longest >= 6 or ("/" not in code and longest >= 3 and digits >= 9)
