"""Finds the words of a patient's surrogate names, in every form that the surrogate scheme gives them."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from apps.disclosures.core.fingerprints.sites import Piece, Site, Sort
from apps.surrogates.core.language import groups, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import name_key
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Patient
from apps.surrogates.core.people import People
from apps.surrogates.core.proper_names import terms
from apps.surrogates.core.spelling import WORD, cased_like, fold_in_place, unaccented

Form = Callable[[str], str]

_SHORTEST = 3


class NameSites:
    """`earlier` are the words of earlier deliveries, and `marked` those of them that differ between copies."""

    def __init__(self, released: Patient, earlier: Collection[str], marked: Collection[str]) -> None:
        self._language, self._real = released.language, released.real_tokens
        self._people, self._lists = released.use(People), name_lists(released.language)
        self._words = {word for word in (*self._people.words, *earlier) if len(word) >= _SHORTEST}
        self._forms: dict[str, tuple[str, Form]] = {}
        for word in sorted(self._words):
            self._learn_forms(word)
        # A form has no forms of its own, and a word that has left as a name stays one.
        self._forms = {form: one for form, one in self._forms.items() if form not in marked}
        self._forms = {form: one for form, one in self._forms.items() if one[0] not in self._forms}
        self._marked = marked
        simple = {word for word in self._words if not self._halves(word)} | self._forms.keys()
        self._longest_first = sorted((word for word in simple if len(word) >= _SHORTEST), key=lambda w: (-len(w), w))

    def role(self, word: str) -> Role:
        known = [form for form in (word, *self._nicknames(word)) if self._people.mentions_of(form)]
        return self._people.role(known[0] if known else word)

    def _nicknames(self, name: str) -> list[str]:
        forms, place = groups(self._language, "names.nicknames").get(name_key(name), ((), 0))
        return [] if place else [name_key(form) for form in forms[1:]]

    def _learn_forms(self, word: str) -> None:
        if self.role(word) != Role.SURNAME:
            self._forms |= dict.fromkeys(self._nicknames(word), (word, self._short))
        if not self._lists.is_listed(slip := _slip(word)) and (self._lists.is_listed(word) or word < slip):
            self._forms[slip] = word, _slip
        if self._people.singular(_plural(word)) or not self._lists.is_listed(_plural(word)):
            self._forms[_plural(word)] = word, _plural

    def _short(self, name: str) -> str:
        return next((short for short in self._nicknames(name) if short not in self._real), name)

    def _halves(self, word: str) -> tuple[str, str] | None:
        """The two parts of "anaruiz", "aruiz" or "drruiz"."""
        if word in self._marked or self._lists.is_listed(word):
            return None
        titles = words(self._language, "names.titles")
        for cut in range(1, len(word) - 2):
            head, tail = word[:cut], word[cut:]
            if tail in self._words and (cut == 1 or head in self._words or head in titles):
                return head, tail
        return None

    def in_name(self, text: str, *, plain: bool) -> Iterator[Site]:
        """`plain` says that the note's writer uses no accents."""
        for part in self._people.parts(text):
            if part.initials or not part.key.isalpha():
                continue
            written = text[part.start : part.end]
            if part.key not in self._forms and len(written) == len(part.key) and (halves := self._halves(part.key)):
                yield from self._joined(text, part.start, halves)
            elif part.key in self._forms or len(part.key) >= _SHORTEST:
                yield self._site(text, part.start, part.end, part.key, plain=plain, sure=True)

    def in_words(self, text: str, *, plain: bool, start: int = 0) -> Iterator[Site]:
        """In a span of another kind, which may hold a name: "her sister Ana", or a web address."""
        for term in terms(text):
            end = term.end - 2 if text[term.end - 2 : term.end].lower() in ("'s", "’s") else term.end
            key = name_key(text[term.start : end])
            if term.start >= start and (key in self._words or key in self._forms):
                yield self._site(text, term.start, end, key, plain=plain, sure=False)
            elif term.start >= start and key.isalpha():
                yield Site(term.start, end, Piece(Sort.UNREAD, key))

    def in_address(self, text: str) -> Iterator[Site]:
        """In a user name, or what comes before an @."""
        for found in WORD.finditer(text):
            yield from self._joined(text, found.start(), self._cut(fold_in_place(found[0])))

    def _cut(self, key: str) -> list[str]:
        for word in self._longest_first:
            head, found, tail = key.partition(word)
            if found:
                return [*self._cut(head), word, *self._cut(tail)]
        return [key] if key else []

    def _joined(self, text: str, start: int, pieces: Collection[str]) -> Iterator[Site]:
        for key in pieces:
            end = start + len(key)
            if key in self._words or key in self._forms:
                site = self._site(text, start, end, key, plain=True, sure=False)
                yield site._replace(write=partial(_run_together, site.write))
            elif len(key) >= _SHORTEST:
                if begun := next((word for word in self._longest_first if word.startswith(key)), None):
                    whole = self._site(text, start, end, begun, plain=True, sure=False)
                    yield whole._replace(write=partial(_run_together, whole.write, length=len(key)), whole=False)
                else:
                    yield from self._unknown(text, start, key)
            start = end

    def _unknown(self, text: str, start: int, key: str) -> Iterator[Site]:
        """The scheme makes a name of any other word in an address, and "aruiz" of an initial and a surname."""
        skipped = int(len(key) > 4 and not self._lists.is_listed(key) and key[1:] in self._lists.shares[Role.SURNAME])
        if len(key) > _SHORTEST and key.isascii():
            site = self._site(text, start + skipped, start + len(key), key[skipped:], plain=True, sure=True)
            yield site._replace(write=partial(_run_together, site.write))
        if not skipped:
            yield Site(start, start + len(key), Piece(Sort.UNREAD, key[1:] if len(key) > _SHORTEST else key))

    def _site(self, text: str, start: int, end: int, key: str, *, plain: bool, sure: bool) -> Site:
        word, form = self._forms.get(key, (key, str))
        if word == key and key not in self._marked and self.role(key) != Role.SURNAME:
            # The full name may come in a later delivery. With another initial, "Bob" could stand for either letter.
            word = self._people.formal(key)
            form, sure = (str, sure) if word == key else (self._short, sure and word[0] == key[0])
        written = text[start:end]
        plain = plain or (written.isascii() and not self._lists.spelt(key, self.role(word)).isascii())
        write = partial(_typed_like, written, form, plain)
        return Site(start, end, Piece(Sort.NAME, word), write, whole=form != self._short, sure=sure)


def _slip(name: str) -> str:
    return name[:-2] + name[-1] + name[-2]


def _plural(name: str) -> str:
    return name + ("es" if name.endswith(("s", "z", "x", "ch", "sh")) else "s")


def _typed_like(written: str, form: Form, plain: bool, variant: str) -> str:
    name = unaccented(form(variant)) if plain else form(variant)
    if len(written) > 3 and written[:2].isupper() and written[2:].islower() and written.isalpha():  # "JOhn"
        return name[:2].upper() + name[2:]
    return cased_like(written, name)


def _run_together(write: Form, variant: str, length: int | None = None) -> str:
    return write(variant).replace("'", "")[:length]
