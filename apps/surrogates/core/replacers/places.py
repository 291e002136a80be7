"""Places of every size. A span may hold a whole address, whose parts are each treated as the policy says."""

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.gazetteers import gazetteer, place_key
from apps.surrogates.core.geography import Geography
from apps.surrogates.core.language import value, words
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.place_parsing import POSTAL_CODE, countries, read_places
from apps.surrogates.core.policies import Action
from apps.surrogates.core.replacers.organisations import Organisations
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.replacers.streets import Streets
from apps.surrogates.core.spelling import TOKEN, cased_like, spliced


class Places:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._language = patient, patient.language
        self._geography = patient.use(Geography)
        self._rewrites: dict[tuple[Kind, str], Rewrite] = {}

    def surrogate(self, mention: Mention) -> Rewrite:
        if mention[:2] not in self._rewrites:
            self._rewrites[mention[:2]] = self._rewritten(mention)
        return self._rewrites[mention[:2]]

    def _rewritten(self, mention: Mention) -> Rewrite:
        edits, entities = [], []
        for kind, start, end in read_places(mention.text, mention.kind, self._language):
            part = mention.part(kind, start, end)
            # Our guess that part of a street is a town, which the policy may keep, must not let it through.
            guessed = mention.kind == Kind.STREET or kind == mention.kind
            if guessed or self._patient.policy.actions[kind] == Action.SURROGATE or not self._is_certain(part):
                new = self._replaced(part)
            else:
                new = self._patient.rewrite(part)
            edits.append((start, end, new.text))
            entities.append(new.entity)
        return Rewrite(spliced(mention.text, edits), ", ".join(entities))

    def generalised(self, mention: Mention) -> Rewrite | None:
        """The first digits of a postal code, or zeros where few people share them."""
        code = POSTAL_CODE.search(mention.text)
        if not code:
            return None
        prefix = code[0][: value(self._language, "places.postal_digits_kept")]
        if prefix in words(self._language, "places.sparse_postal_prefixes"):
            prefix = "0" * len(prefix)
        return Rewrite(prefix.ljust(len(code[0]), "X"), code[0])

    def _is_certain(self, part: Mention) -> bool:
        return part.kind != Kind.CITY or bool(gazetteer(self._language).towns_named(place_key(part.text)))

    def _replaced(self, part: Mention) -> Rewrite:
        text, key = part.text, place_key(part.text)
        match part.kind:
            case Kind.STREET:
                return self._patient.use(Streets).surrogate(part)
            case Kind.CITY:
                name = self._geography.town(key).name
                return Rewrite(name if len(text) < 4 and text.isupper() else cased_like(text, name), key)
            case Kind.STATE:
                return self._region(text, key)
            case Kind.COUNTRY:
                return Rewrite(self._country(text, key), key)
            case Kind.POSTAL_CODE:
                return Rewrite(TOKEN.sub(lambda token: self._postal_code(token[0]), text), key)
            case _:
                return self._patient.use(Organisations).surrogate(part)

    def _region(self, text: str, key: str) -> Rewrite:
        places = gazetteer(self._language)
        real = places.region_named(text)
        region = self._geography.region(real) if real else self._geography.other_region(key)
        if region is real:
            return Rewrite(text, region.code)
        abbreviated = len(key.replace(" ", "")) == len(region.code) and region.code.isalpha()
        name = region.code if abbreviated else region.name
        return Rewrite(cased_like(text, name), real.code if real else key)

    def _country(self, text: str, key: str) -> str:
        """Surrogate towns are in the home country, so that stays."""
        if key in countries(self._language, "home_country"):
            return text
        real, known = self._patient.real_tokens, countries(self._language, "countries")
        key = known.get(key, key)
        options = [
            name
            for own, name in known.items()
            if name != key and own == place_key(name) and not real.issuperset(own.split())
        ]
        if not options:
            return self._patient.use(Shapes).text(text)
        name = self._patient.draw("country", key).choice(options)
        return name if len(text) < 8 and text.isupper() else cased_like(text, name)

    def _postal_code(self, token: str) -> str:
        moved = self._geography.postal_code(token) if POSTAL_CODE.fullmatch(token) else None
        return moved or self._patient.use(Shapes).text(token)
