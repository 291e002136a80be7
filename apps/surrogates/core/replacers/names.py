"""Names of people. Each word has one surrogate for the patient, so every form of a name agrees with the others."""

from functools import cached_property

from apps.surrogates.core.draws import Draw
from apps.surrogates.core.language import groups
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import name_key
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.people import People
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import cased_like, spliced, unaccented

# After so many clashes the listed names with this initial are taken to be used up, and then all of them.
_LISTED_ATTEMPTS, _INITIAL_ATTEMPTS = 25, 100
_RARE_LETTERS = 7


class Names:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._people = patient, patient.use(People)
        self._lists = name_lists(patient.language)
        self._drawn: dict[tuple[str, Role], str] = {}
        self._spelt: dict[str, str] = {}
        self._rewrites: dict[str, Rewrite] = {}
        real = self._people.words
        self._taken = {self._people.formal(key) for key in real}
        self._long_words = [key for key in real if len(key) > 3]
        # In a fixed order, so that a clash between two draws is settled alike however the notes are arranged.
        for key in real:
            self.word(key)

    def surrogate(self, mention: Mention) -> Rewrite:
        if mention.text not in self._rewrites:
            self._rewrites[mention.text] = self._rewritten(mention)
        return self._rewrites[mention.text]

    def _rewritten(self, mention: Mention) -> Rewrite:
        self._people.meet(mention)
        text, edits = mention.text, []
        sex: Role | None = None
        previous_end = 0
        for part in self._people.parts(text):
            written = text[part.start : part.end]
            if part.key.isdecimal():
                new = self._patient.use(Shapes).text(written)
            elif part.initials:
                new = cased_like(written, self.initials(part.key))
            else:
                role = self._people.role(part.key)
                # The second half of "José María" follows the sex of the first.
                compound = sex and role not in (sex, Role.SURNAME) and text[previous_end : part.start] in (" ", "-")
                new = self._draw(part.key, sex) if sex and compound else self.word(part.key)
                new = self._typed_like(written, part.key, new)
                sex = None if role == Role.SURNAME else sex or role
            edits.append((part.start, part.end, new))
            previous_end = part.end
        return Rewrite(spliced(text, edits), self._people.entity(text))

    def initials(self, letters: str) -> str:
        return "".join(self._letters.get(letter) or self._letters["x"] for letter in letters)

    def word(self, key: str) -> str:
        """The surrogate of one folded word of a name."""
        if key not in self._spelt:
            self._spelt[key] = self._word(key)
        return self._spelt[key]

    def _word(self, key: str) -> str:
        if halves := self._people.run_together(key):
            return self.word(halves[0]) + self.word(halves[1]).lower()
        if meant := self._people.mistyped(key):
            right = self._draw(meant, self._people.role(meant))
            return right[:-2] + right[-1] + right[-2]
        role, formal = self._people.role(key), self._people.formal(key)
        if role == Role.SURNAME or formal == key:
            return self._draw(key, role)
        name = self._draw(formal, role)
        forms, _ = groups(self._patient.language, "names.nicknames").get(name_key(name), ((), 0))
        short = [form for form in forms[1:] if name_key(form) not in self._patient.real_tokens]
        return short[0] if short else name

    def _draw(self, key: str, role: Role) -> str:
        if (key, role) not in self._drawn:
            draw, initial = self._patient.draw("name", role, key), self._letters.get(key[0], "")
            attempt = 0
            while True:
                wanted = initial if attempt < _INITIAL_ATTEMPTS else ""
                name = self._lists.draw(role, wanted, draw, unlisted=attempt > _LISTED_ATTEMPTS)
                if key not in name and self._is_free(name):
                    break
                attempt += 1
            self._taken.add(self._people.formal(name))
            self._drawn[key, role] = self._lists.spelt(name, role)
        return self._drawn[key, role]

    def _is_free(self, name: str) -> bool:
        if name in self._patient.real_tokens or self._people.formal(name) in self._taken:
            return False
        return not any(word in name for word in self._long_words)

    def _typed_like(self, written: str, key: str, name: str) -> str:
        """A writer who dropped the original's accents would drop the surrogate's."""
        if not name.isascii() and written.isascii() and not self._lists.spelt(key, self._people.role(key)).isascii():
            name = unaccented(name)
        return cased_like(written, name)

    @cached_property
    def _letters(self) -> dict[str, str]:
        """Another letter for each, which begins the surrogate of every name that the letter begins.

        So an initial agrees with its name even if the name first appears in next month's notes, and two initials
        never merge. Rare letters are swapped among themselves, or surrogates would be full of names with X and Q.
        """
        draw, letters = self._patient.draw("initials"), self._lists.initials
        return _swapped(letters[:-_RARE_LETTERS], draw) | _swapped(letters[-_RARE_LETTERS:], draw)


def _swapped(letters: list[tuple[str, int]], draw: Draw) -> dict[str, str]:
    """Each letter in turn takes one of the others that are left, by weight."""
    free, chosen = dict(letters), dict[str, str]()
    total = sum(free.values())
    for letter, _ in letters:
        if len(free) == 1 and letter in free:
            previous = next(reversed(chosen))
            chosen[letter], chosen[previous] = chosen[previous], letter
            break
        point = draw.below(total - free.get(letter, 0))
        for other, weight in free.items():
            if other != letter and (point := point - weight) < 0:
                chosen[letter] = other
                break
        total -= free.pop(chosen[letter])
    return chosen
