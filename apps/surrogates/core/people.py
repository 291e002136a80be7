"""Who is named in one patient's notes: each name's role and sex, and which forms are one person's."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.surrogates.core.language import groups, languages, words
from apps.surrogates.core.name_amending import amended_parts
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import Part, given_names, name_key, name_parts
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.spelling import tokens

_TABLE_WEIGHT = 1000  # The patient table settles a role for good, whatever notes come later.
_SHORTEST_TYPO = 5
_COMMON_GIVEN, _COMMON_SURNAME = 2e-4, 1e-4
_SEXES = {"m": Role.MALE, "male": Role.MALE, "h": Role.MALE, "f": Role.FEMALE, "female": Role.FEMALE}


class People:
    """One word has one role throughout a patient's notes, so that it can have one surrogate."""

    def __init__(self, patient: Patient, read: Callable[[str, str], list[Part]] = amended_parts) -> None:
        self._patient, self._language, self._read = patient, patient.language, read
        self._lists = name_lists(patient.language)
        self._nicknames = groups(patient.language, "names.nicknames")
        self._forms: dict[str, tuple[frozenset[str], str]] = {}
        self._given_votes: dict[str, int] = defaultdict(int)
        self._mentions: dict[str, list[Mention]] = defaultdict(list)
        self._sexes: dict[str, Role] = {}
        self._mentions_of_names = [mention for mention in patient.mentions if mention.kind in NAME_KINDS]
        for name in patient.known.names if patient.known else ():
            self._count(Mention(Kind.PATIENT_NAME, name), _TABLE_WEIGHT)
        self._in_table = set(self._mentions)
        for mention in self._mentions_of_names:
            self._count(mention)
        forms = {form for form, _ in self._forms.values() if form}
        self._fullest = [form for form in forms if not any(map(form.__lt__, forms))]
        self._seen = {key: len(mentions) for key, mentions in self._mentions.items()}

    @property
    def words(self) -> list[str]:
        """Every word of a name, with those from the patient table first."""
        return sorted(self._in_table) + sorted(self._seen.keys() - self._in_table)

    def parts(self, text: str) -> list[Part]:
        return self._read(text, self._language)

    def as_first_read(self) -> "People":
        """The people as the first scheme read them, before any correction."""
        is_same = all(name_parts(text, self._language) == self.parts(text) for text in self._forms)
        return self if is_same else People(self._patient, name_parts)

    def mentions_of(self, key: str) -> list[Mention]:
        return self._mentions.get(key, [])

    def meet(self, mention: Mention) -> None:
        """Learn the new words of a name that lay inside a span of another kind. Known words keep their roles."""
        if mention.text not in self._forms:
            self._count(mention, only_new=True)

    def _count(self, mention: Mention, weight: int = 1, *, only_new: bool = False) -> None:
        parts = self.parts(mention.text)
        if mention.text not in self._forms:
            names = frozenset([self.formal(part.key) for part in parts if not part.initials])
            self._forms[mention.text] = names, "".join([part.key for part in parts if part.initials])
        parts = [part for part in parts if not part.key.isdecimal()]
        given, trust = given_names(mention, parts, self._language)
        for part, is_given in zip(parts, given, strict=True):
            if not part.initials and not (only_new and part.key in self._mentions):
                self._given_votes[part.key] += weight * trust * (1 if is_given else -1)
                self._mentions[part.key].append(mention)

    def role(self, key: str) -> Role:
        votes = self._given_votes[key]
        if votes < 0 or (votes == 0 and self._lists.given_share(key) <= self._lists.shares[Role.SURNAME].get(key, 0)):
            return Role.SURNAME
        if key not in self._sexes:
            formal = self.formal(key)
            self._sexes[key] = self._lists.sex_of(formal) or self._sex_from_notes(key) or self._likely_sex(formal)
        return self._sexes[key]

    def formal(self, key: str) -> str:
        """Robert for Bob."""
        nickname = self._nicknames.get(key)
        return name_key(nickname[0][0]) if nickname else key

    def _sex_from_notes(self, key: str) -> Role | None:
        mentions, known = self._mentions.get(key, []), self._patient.known
        if known and key in self._in_table and (sex := _SEXES.get(str(known.attributes.get("sex")).lower())):
            return sex
        cues = [word for mention in mentions for word in (*tokens(mention.before)[-1:], *tokens(mention.text)[:1])]
        if sex := self._majority(cues, "cues"):
            return sex
        if any(mention.kind == Kind.PATIENT_NAME for mention in mentions):
            return self._sex_in_texts
        return None

    @cached_property
    def _sex_in_texts(self) -> Role | None:
        return self._majority([word for text in self._patient.texts for word in tokens(text)], "words")

    def _majority(self, found: list[str], field: str) -> Role | None:
        male, female = words(self._language, f"names.male_{field}"), words(self._language, f"names.female_{field}")
        lead = sum((word in male) - (word in female) for word in found)
        return None if not lead else Role.MALE if lead > 0 else Role.FEMALE

    def _likely_sex(self, key: str) -> Role:
        for language in languages(self._language):
            shares = name_lists(language).shares
            if lead := shares[Role.MALE].get(key, 0) - shares[Role.FEMALE].get(key, 0):
                return Role.MALE if lead > 0 else Role.FEMALE
        return Role.FEMALE if key.endswith(tuple(words(self._language, "names.female_endings"))) else Role.MALE

    def run_together(self, key: str) -> tuple[str, str] | None:
        """The two parts of "anaruiz", "aruiz" or "drruiz", or of a common given name and surname typed as one."""
        if len(key) < _SHORTEST_TYPO or self._lists.is_listed(key):
            return None
        cuts = [(key[:cut], key[cut:]) for cut in range(1, min(len(key) - 1, 20))]
        titles, surnames = words(self._language, "names.titles"), self._lists.shares[Role.SURNAME]
        for head, tail in cuts:
            if tail in self._seen and (head in self._seen or (len(tail) > 3 and (len(head) == 1 or head in titles))):
                return head, tail
        for head, tail in cuts[2:-1]:
            if self._lists.given_share(head) > _COMMON_GIVEN and surnames.get(tail, 0) > _COMMON_SURNAME:
                return head, tail
        return None

    def singular(self, key: str) -> str | None:
        """The patient's surname that "Wellers" or "Ruizes" is the plural of."""
        if key[-1] != "s" or self._lists.shares[Role.SURNAME].get(key, 0) > _COMMON_SURNAME / 10:
            return None
        stems = (key[:-1], key.removesuffix("es"))
        return next((s for s in stems if s != key and s in self._seen and self.role(s) == Role.SURNAME), None)

    def mistyped(self, key: str) -> str | None:
        """The name that this is a slip for: one that is listed or written more often, where this one is neither."""
        if len(key) < _SHORTEST_TYPO or key in self._in_table or self._lists.is_listed(key):
            return None
        for other, count in sorted([pair for pair in self._seen.items() if pair[0][0] == key[0] and pair[0] != key]):
            better_known = other in self._in_table or self._lists.is_listed(other) or count > self._seen.get(key, 0)
            if (
                better_known
                and _one_slip_apart(key, other)
                and (other in self._in_table or count >= self._seen.get(key, 0))
            ):
                return other
        return None

    def entity(self, text: str) -> str:
        """The fullest name that this is a form of, unless it could be either of two people's."""
        own, initials = self._forms[text]
        fuller = [
            names
            for names in self._fullest
            if own <= names and (not initials or len(own) > 1 or any(name[0] == initials[0] for name in names - own))
        ]
        if not own:
            fuller = [
                names for names in fuller if len(initials) > 1 and {initials[0], initials[-1]} <= {n[0] for n in names}
            ]
        return " ".join(sorted(fuller[0]) if len(fuller) == 1 else [*sorted(own), initials])


def _one_slip_apart(typed: str, meant: str) -> bool:
    """Two letters swapped, or one doubled or dropped inside the word. Any other change may well be another name."""
    if typed[0] != meant[0] or typed == meant or abs(len(typed) - len(meant)) > 1:
        return False
    at = next((at for at, (one, other) in enumerate(zip(typed, meant, strict=False)) if one != other), None)
    if at is None:
        return False
    swapped = meant[:at] + meant[at : at + 2][::-1] + meant[at + 2 :]
    return typed in (swapped, meant[:at] + meant[at + 1 :], meant[:at] + meant[at - 1 :])
