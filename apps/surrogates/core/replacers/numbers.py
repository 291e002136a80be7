"""Record numbers and other codes. A number has one surrogate however it is spaced, and that keeps its shape."""

import re

from apps.surrogates.core.check_digits import with_check_digits, with_lettered_checks
from apps.surrogates.core.language import words
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import DIGITS, WORD, fold

_DIGIT = re.compile(r"\d")
_SSN = re.compile(r"(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}")
_HEXADECIMAL = re.compile(r"[\d:-]*+(?:[a-f][\d:-]*+){3,}+", re.IGNORECASE)
_HEX_LETTERS = ("abcdef", "ABCDEF")
_ATTEMPTS = 200


class Numbers:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    def surrogate(self, mention: Mention) -> Rewrite:
        text, digits = mention.text, digits_of(mention.text)
        new = with_digits(text, self.digits(digits))
        if len(text) > 11 and _HEXADECIMAL.fullmatch(text):
            draw = self._patient.draw("hexadecimal", fold(text))
            new = re.sub("[a-fA-F]", lambda old: draw.choice(_HEX_LETTERS[old[0].isupper()].replace(old[0], "")), new)
        elif len(digits) < len(text) and WORD.search(text):
            new = self.letters_replaced(new, keep_labels=bool(digits))
            new = with_lettered_checks(text, new) if len(new) == len(text) else new
        return Rewrite(new, digits.lstrip("0") or fold(text))

    def letters_replaced(self, text: str, *fields: str, keep_labels: bool = True) -> str:
        """`fields` name further lists of labels."""
        labels = words(self._patient.language, "numbers.labels", *fields) if keep_labels else frozenset()
        shapes = self._patient.use(Shapes)
        return WORD.sub(lambda word: word[0] if fold(word[0]) in labels else shapes.text(word[0]), text)

    def digits(self, digits: str) -> str:
        """Zeros in front are padding, which comes and goes between systems."""
        number = digits.lstrip("0") or digits
        if not number:
            return ""
        padding, draw = digits[: len(digits) - len(number)], self._patient.draw("number", number)
        is_ssn = _SSN.fullmatch(digits)
        attempt = 0
        while True:
            attempt += 1
            made = str(draw.between(1, 9)) + draw.digits(len(number) - 1)
            # A Spanish clinician's licence begins with a province's code twice.
            if len(digits) == 9 and digits[:2] == digits[2:4]:
                code = f"{draw.between(1, 9):02}" if padding else str(draw.between(10, 50))
                made = (code * 2)[len(padding) :] + made[4 - len(padding) :] if len(padding) < 2 else made
            if attempt > _ATTEMPTS and made != number:
                return padding + made
            checked = with_check_digits(number, made)
            if checked is None or (is_ssn and not _SSN.fullmatch(padding + checked)) or resembles(number, checked):
                continue
            if len(checked) < 3 or checked not in self._patient.real_tokens:
                return padding + checked


def digits_of(text: str) -> str:
    digits = text if text.isdecimal() else "".join(DIGITS.findall(text))
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def with_digits(text: str, digits: str) -> str:
    """The text with these digits in the places of its own."""
    if len(text) == len(digits):
        return digits
    return _DIGIT.sub("{}", text.replace("{", "{{").replace("}", "}}")).format(*digits)


def resembles(original: str, made: str) -> bool:
    """Whether three digits in a row survive anywhere, or two in their place, however the number is grouped."""
    for at in range(max(len(original) - 1, 1)):
        if original[at : at + 2] == made[at : at + 2] or (at + 2 < len(original) and original[at : at + 3] in made):
            return True
    return False
