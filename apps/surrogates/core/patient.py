"""The protocol of a surrogate kind, and what it may know about the patient whose notes it rewrites."""

from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from enum import StrEnum
from functools import cached_property
from hashlib import blake2s
from typing import Any, NamedTuple, Protocol, TypeVar

from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import PatientRecord
from apps.surrogates.core.draws import Draw
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.spelling import fold_passage, tokens

T = TypeVar("T")

_LONGEST_SHIFT_WEEKS = 52


class Doubt(StrEnum):
    """Why a replacement deserves a reviewer's look. The values are stored."""

    UNPARSED = "unparsed"
    PUBLIC_DATE = "public_date"
    ORDINARY_WORD = "ordinary_word"

    @property
    def caption(self) -> str:
        return _CAPTIONS[self]


_CAPTIONS = {
    Doubt.UNPARSED: "This could not be read whole as a date, and was replaced all the same.",
    Doubt.PUBLIC_DATE: "This may be a public date, or no date at all, so it was moved apart from the patient's shift.",
    Doubt.ORDINARY_WORD: "The tagger was unsure of this word, which may be no identifier at all.",
}


class Mention(NamedTuple):
    """The text of one span, with a little of its note on either side.

    `gap` is as much of `after` as comes before the next span: what a reader will still see beside the surrogate.
    `unsure` says that the tagger thought it likelier harmless than not.
    """

    kind: Kind
    text: str
    before: str = ""
    after: str = ""
    gap: str = ""
    note: str = ""
    unsure: bool = False

    def part(self, kind: Kind, start: int, end: int) -> "Mention":
        """A stretch of this mention that is an identifier of its own."""
        if kind == self.kind and end - start == len(self.text):
            return self
        rest = self.text[end:]
        gap = "" if rest else self.gap
        before = self.before + self.text[:start]
        return Mention(kind, self.text[start:end], before, rest + self.after, gap, self.note, self.unsure)

    def in_context(self) -> str:
        """What the cues in a language's file are matched against."""
        return fold_passage(f"{self.before.replace('<', ' ')}<{self.text}>{self.after.replace('>', ' ')}")


class Rewrite(NamedTuple):
    """What takes a mention's place. Mentions of one person, date or place have the same `entity`."""

    text: str
    entity: str
    doubt: Doubt | None = None


class Replacer(Protocol):
    """A surrogate kind. One is made for each patient, so it can keep that patient's surrogates consistent."""

    def __init__(self, patient: "Patient") -> None: ...

    def surrogate(self, mention: Mention) -> Rewrite:
        """Replace the whole of the mention, whatever it holds: taggers and annotators both mislabel."""


class Generaliser(Protocol):
    """A kind that has a coarser form, such as a date's year."""

    def __init__(self, patient: "Patient") -> None: ...

    def generalised(self, mention: Mention) -> Rewrite | None:
        """None if nothing of this mention can be kept."""


class Patient:
    """One patient's mentions, in the order of their notes' ids, with their secrets and replacers.

    `texts` are the whole notes, and `labelled` the kinds for which the scheme has a label.
    """

    def __init__(
        self,
        mentions: Sequence[Mention],
        *,
        key: Key,
        name: str,
        language: str,
        policy: Policy,
        rewrite: Callable[["Patient", Mention], Rewrite],
        texts: Sequence[str] = (),
        labelled: Collection[Kind] = (),
        known: PatientRecord | None = None,
        shift_days: int | None = None,
    ) -> None:
        self.mentions, self.language, self.policy, self.known = mentions, language, policy, known
        self.texts, self.labelled = texts, labelled
        self._secret, self._rewrite, self._given_shift = key.derive("patient", name), rewrite, shift_days
        self._parts: dict[object, Any] = {}
        self._entity_ids: dict[str, str] = {}
        self.is_redrawn = False

    def redrawn(self, *purpose: str, sharing: Iterable[Callable[["Patient"], Any]]) -> "Patient":
        """The same patient, for whom everything but the shift and the shared parts is drawn afresh."""
        other = copy(self)
        other.shift_days, other.real_tokens, other.is_redrawn = self.shift_days, self.real_tokens, True
        other._secret = blake2s(self._seed("\0".join(("redrawn", *purpose)))).digest()
        other._parts = {part: self.use(part) for part in sharing}
        return other

    def close(self) -> None:
        """Free the parts at once. They refer back to the patient, and collecting such cycles is slow."""
        self._parts.clear()

    def rewrite(self, mention: Mention) -> Rewrite:
        """Do with a mention what the policy says. A replacer calls this for a part of its span of another kind."""
        return self._rewrite(self, mention)

    def draw(self, *purpose: str) -> Draw:
        """Choices that depend on the key, the patient and the purpose, and on nothing else."""
        return Draw(self._secret + "\0".join(purpose).encode("utf-8", "surrogatepass"))

    def entity_id(self, entity: str) -> str:
        """A name for an entity that does not quote it."""
        if entity not in self._entity_ids:
            self._entity_ids[entity] = blake2s(self._seed(f"entity\0{entity}")).digest()[:5].hex()
        return self._entity_ids[entity]

    def _seed(self, purpose: str) -> bytes:
        # BLAKE2 needs no HMAC around it: with the secret in front it is a keyed function as it stands.
        return self._secret + purpose.encode("utf-8", "surrogatepass")

    def use(self, part: Callable[["Patient"], T]) -> T:
        """This patient's one instance of a replacer, or of anything else that replacers share."""
        made: T | None = self._parts.get(part)
        if made is None:
            made = self._parts[part] = part(self)
        return made

    @cached_property
    def shift_days(self) -> int:
        if self._given_shift is not None:
            return self._given_shift
        return -7 * self.draw("shift").between(1, _LONGEST_SHIFT_WEEKS)

    @cached_property
    def real_tokens(self) -> frozenset[str]:
        """The folded words and numbers of the patient's identifiers, which no surrogate may use."""
        texts = [mention.text for mention in self.mentions]
        if self.known:
            texts += [*self.known.names, *self.known.record_numbers, *map(str, self.known.attributes.values())]
        return frozenset(tokens(" ".join(texts)))
