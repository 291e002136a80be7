"""Phone and fax numbers that could be dialled, in the region to which the patient's places move."""

import re
from functools import cache

from apps.surrogates.core.gazetteers import gazetteer
from apps.surrogates.core.geography import Geography
from apps.surrogates.core.language import pattern, value, words
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.replacers.numbers import Numbers, digits_of, resembles, with_digits

_AREA_DIGITS = 3
_ABROAD = re.compile(r"\+|(00|011)")
_COUNTRY_CODES = ("33", "39", "44", "49", "51", "52", "54", "55", "57", "63", "86", "91")
# Words such as "ext" and "or" end a number, and so do commas and slashes with spaces.
NUMBER = re.compile(r"\d(?:(?:[-.() \xa0‐-―]{1,3}|/)?\d)*")


class Phones:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._language = patient, patient.language
        self._length: int = value(patient.language, "phones.national_length")

    def surrogate(self, mention: Mention) -> Rewrite:
        text = NUMBER.sub(lambda number: self._number(number[0], mention.text[: number.start()]), mention.text)
        digits = digits_of(mention.text)
        text = self._patient.use(Numbers).letters_replaced(text, "phones.labels", keep_labels=bool(digits))
        return Rewrite(text, digits[_AREA_DIGITS - self._length :] or mention.text)

    def _number(self, written: str, before: str) -> str:
        digits, own_code = digits_of(written), value(self._language, "phones.country_code")
        abroad = _ABROAD.match(f"+{written}" if before.endswith("+") else written)
        if abroad and len(digits) > self._length and not digits[len(abroad[1] or "") :].startswith(own_code):
            exit_code = abroad[1] or ""
            rest = digits[len(exit_code) :]
            code = self._patient.draw("country code", rest[:2]).choice([c for c in _COUNTRY_CODES if c != rest[:2]])
            return with_digits(written, exit_code + code + self._patient.use(Numbers).digits(rest[2:]))
        # Two numbers, or a number and another ending, may have nothing but a mark between them.
        first = re.match(rf"(?:\d\D*?){{{self._length}}}(?=[ /-]\d{{3}})", written)
        if first and not abroad and len(digits) > self._length + len(own_code):
            made = self._digits(digits[: self._length]) + self._digits(digits[self._length :])
            return with_digits(written, made)
        return with_digits(written, self._digits(digits))

    def _digits(self, digits: str) -> str:
        prefix, national = digits[: -self._length], digits[-self._length :]
        if len(national) == self._length and prefix.lstrip("0") in ("", value(self._language, "phones.country_code")):
            return prefix + self._area(national[:_AREA_DIGITS]) + self._subscriber(national[_AREA_DIGITS:])
        if len(digits) == self._length - _AREA_DIGITS:
            return self._subscriber(digits)
        return self._patient.use(Numbers).digits(digits)

    def _area(self, area: str) -> str:
        placeless, places = _placeless(self._language), gazetteer(self._language)
        # Where no region's prefix begins with its first digit, that digit marks a mobile.
        if area in placeless or (area[0] == placeless[0][0] and all(code[0] != area[0] for code in places.area_codes)):
            options = placeless
        else:
            region = places.area_codes.get(area)
            options = self._patient.use(Geography).region(region).area_codes
        draw = self._patient.draw("area code", area)
        others = [code for code in options if code != area]
        return draw.choice(others or [code for code in places.area_codes if code != area])

    def _subscriber(self, digits: str) -> str:
        draw, valid = self._patient.draw("phone", digits), pattern(self._language, "phones.subscriber")
        while True:
            made = draw.digits(len(digits))
            if valid.fullmatch(made) and not resembles(digits, made) and made not in self._patient.real_tokens:
                return made


@cache
def _placeless(language: str) -> tuple[str, ...]:
    return tuple(sorted(words(language, "phones.placeless")))
