"""Replacement by shape: digits for digits and letters for letters. What no other kind can read ends here."""

import re

from apps.surrogates.core.draws import Draw
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.spelling import TOKEN, fold, tokens, unaccented

_VOWELS = "aeiou"
_CONSONANTS = "bcdfghjklmnprstvw"
_ATTEMPTS = 40


class Shapes:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    def surrogate(self, mention: Mention) -> Rewrite:
        return Rewrite(self.text(mention.text), " ".join(tokens(mention.text)))

    def text(self, text: str) -> str:
        if text.isascii() and text.isdecimal():
            return self.token(text, {text})
        own = set(tokens(text))
        return TOKEN.sub(lambda found: self.token(found[0], own), text)

    def token(self, token: str, own: set[str]) -> str:
        """Another word or number, the same wherever this one recurs, and none of `own` while any other is left."""
        plain = unaccented(token)
        key = fold(plain)
        draw = self._patient.draw("shape", key)
        attempt = 0
        while True:
            made = same_shape(plain, draw)
            # Short tokens are few, so a patient's real ones can use them all up.
            avoided = self._patient.real_tokens if len(plain) > 2 and attempt < _ATTEMPTS else ()
            lower = made.lower()
            if lower != key and lower not in avoided and (attempt > _ATTEMPTS or lower not in own):
                return made
            attempt += 1


def same_shape(token: str, draw: Draw) -> str:
    if token.isdecimal():
        # A leading zero is part of the shape, and a number that had none must not gain one.
        padded = len(token) > 1 and re.match("0+[1-9]", token)
        return ("0" if padded else str(draw.between(1, 9))) + draw.digits(len(token) - 1)
    letters = [draw.choice(_VOWELS if letter.lower() in _VOWELS else _CONSONANTS) for letter in token]
    return "".join(new.upper() if old.isupper() else new for old, new in zip(token, letters, strict=True))
