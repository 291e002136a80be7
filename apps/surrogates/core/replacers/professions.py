"""Professions become common ones."""

from apps.surrogates.core.language import phrases
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import cased_like, tokens


class Professions:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient

    def surrogate(self, mention: Mention) -> Rewrite:
        own = tokens(mention.text)
        if not own:
            return Rewrite(mention.text, "")
        feminine = own[0].endswith("a") and not own[0].endswith("ista")
        names = [phrase.split("/")[-feminine] for phrase in phrases(self._patient.language, "professions.names")]
        # A vowel for a vowel keeps the "a" or "an" before it right.
        options = [
            name
            for name in names
            if (name[0] in "aeiou") == (own[0][0] in "aeiou") and self._patient.real_tokens.isdisjoint(tokens(name))
        ]
        if not options:
            return self._patient.use(Shapes).surrogate(mention)
        key = " ".join(own)
        return Rewrite(cased_like(mention.text, self._patient.draw("profession", key).choice(options)), key)
