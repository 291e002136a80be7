"""Finds the numbers, streets and organisations among a patient's surrogates."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial

from apps.corpora.core.kinds import Kind
from apps.disclosures.core.fingerprints.sites import Piece, Site, Sort
from apps.surrogates.core.check_digits import with_lettered_checks
from apps.surrogates.core.counting import in_figures
from apps.surrogates.core.language import value
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.place_parsing import read_places
from apps.surrogates.core.replacers.numbers import digits_of, with_digits
from apps.surrogates.core.replacers.organisations import Organisations, named_in
from apps.surrogates.core.replacers.phones import NUMBER
from apps.surrogates.core.replacers.streets import Streets, written_in
from apps.surrogates.core.spelling import DIGITS, TOKEN, fold_in_place

# A shorter number may as well be a room or a bed, and would tell few copies apart.
_SHORTEST_NUMBER = 5
_AREA_DIGITS = 3
_HOUSE = re.compile(r"(?<!\d)[1-9]\d{0,4}(?![\dºª°]|(?:st|nd|rd|th)\b)", re.IGNORECASE)
_NUMERAL = re.compile(r" [IVX]\b")


def in_number(text: str, kind: Kind, language: str) -> Iterator[Site]:
    """In a record number or a phone number, written or dictated. A phone keeps its area, which follows the town."""
    figures, spoken = in_figures(text, language) or (text, None)
    places = [found.span() for found in (TOKEN if spoken else re.compile(r"\d")).finditer(text)]
    in_figure = [found.start() for found in re.finditer(r"\d", figures)]
    digits = digits_of(figures)
    for sort, first, last in _phones(figures, language) if kind == Kind.PHONE else _number(digits, 0):
        piece, (start, _), (_, end) = Piece(sort, digits[first:last]), places[first], places[last - 1]
        if spoken:
            shape = figures[in_figure[first] : in_figure[last - 1] + 1]
            yield Site(start, end, piece, partial(_dictated, shape, spoken, text[start:end].islower()))
        elif kind == Kind.PHONE:
            yield Site(start, end, piece, partial(with_digits, text[start:end]))
        else:
            yield Site(0, len(text), piece, partial(_checked, text, digits[:first]))


def in_digit_runs(text: str, start: int = 0) -> Iterator[Site]:
    """A record number inside a span of another kind, such as a web address."""
    for found in DIGITS.finditer(text, start):
        for sort, first, _ in _number(digits_of(found[0]), 0):
            yield Site(found.start() + first, found.end(), Piece(sort, digits_of(found[0])[first:]), sure=False)


def _number(digits: str, offset: int) -> Iterator[tuple[Sort, int, int]]:
    """Zeros in front are padding."""
    if len(number := digits.lstrip("0")) >= _SHORTEST_NUMBER:
        yield Sort.NUMBER, offset + len(digits) - len(number), offset + len(digits)


def _phones(text: str, language: str) -> Iterator[tuple[Sort, int, int]]:
    national, end = value(language, "phones.national_length"), 0
    own = national - _AREA_DIGITS
    for found in NUMBER.finditer(text):
        digits = digits_of(found[0])
        start, end = end, end + len(digits)
        if len(digits) >= national + own:  # Two numbers with nothing but a mark between them.
            yield Sort.PHONE, start + _AREA_DIGITS, start + national
        if len(digits) == own or len(digits) >= national:
            yield Sort.PHONE, end - own, end
        else:
            yield from _number(digits, start)


def _dictated(shape: str, spoken: Callable[[str], str], lower: bool, variant: str) -> str:
    said = spoken(with_digits(shape, variant))
    return said.lower() if lower else said


def _checked(text: str, padding: str, variant: str) -> str:
    return with_lettered_checks(text, with_digits(text, padding + variant))


def in_place(text: str, kind: Kind, released: Patient) -> Iterator[Site]:
    """A street's name and its house number. Towns and postal codes must agree with each other, so they stay."""
    for part, offset, stop in read_places(text, kind, released.language):
        street = text[offset:stop]
        if part != Kind.STREET or is_run_together(street):
            continue
        for run, key in released.use(Streets).names_in(street)[:1]:
            start, end = run[0].start, run[-1].end
            write = partial(written_in, street, start, end)
            # "Juan Carlos I" would leave its numeral behind.
            sure = not _NUMERAL.match(street, end)
            yield Site(offset + start, offset + end, Piece(Sort.STREET, key), write, sure=sure)
            yield from _house(street, key, offset, sure=sure)


def is_run_together(text: str) -> bool:
    return text.isalnum() and not (text.isalpha() and text.istitle())


def in_run_together_place(text: str, streets: Collection[str]) -> Iterator[Site]:
    """ "14ElmSt" follows a street that the patient's notes also give with its spaces."""
    for key in sorted(streets, key=lambda key: (-len(key), key)):
        if (start := fold_in_place(text).find(joined := key.replace(" ", ""))) >= 0:
            write = partial(_unspaced, text, start, start + len(joined))
            yield Site(start, start + len(joined), Piece(Sort.STREET, key), write, sure=False)
            yield from _house(text, key, 0, sure=False)
            return


def _unspaced(text: str, start: int, end: int, variant: str) -> str:
    return written_in(text, start, end, variant).replace(" ", "")


def _house(street: str, key: str, offset: int, *, sure: bool) -> Iterator[Site]:
    first = DIGITS.search(street)
    if first and (found := _HOUSE.match(street, first.start())):
        yield Site(offset + found.start(), offset + found.end(), Piece(Sort.HOUSE, f"{key}:{found[0]}"), sure=sure)


def in_organisation(mention: Mention, released: Patient) -> Iterator[Site]:
    text, organisations = mention.text, released.use(Organisations)
    if own := organisations.own_name(mention):
        start, end, key = own
        yield Site(start, end, Piece(Sort.ORGANISATION, key), partial(named_in, text, start, end))
        first, last = (len(organisations.initials(text[:at])) for at in (start, end))
        yield Site(start, end, Piece(Sort.ACRONYM, f"{organisations.initials(text)}:{first}:{last}:{key}"))


def in_acronym(text: str, acronyms: Collection[str], released: Patient) -> Iterator[Site]:
    """The scheme makes an acronym from the surrogate of the name that it stands for, so it follows that name here."""
    organisations = released.use(Organisations)

    def write(variant: str) -> str:
        return organisations.initials(variant) if text.islower() else organisations.initials(variant).upper()

    for known in sorted(acronyms):
        letters, first, last, key = known.split(":")
        if letters == text.lower() and len(text) > 1:
            yield Site(int(first), int(last), Piece(Sort.ORGANISATION, key), write, whole=False, sure=False)
            return
