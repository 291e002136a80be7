"""The protocol of a surrogate kind, and what it may know about the patient whose notes it rewrites."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Protocol, TypeVar

from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import PatientRecord
from apps.surrogates.core.draws import Draw
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.spelling import tokens

T = TypeVar("T")

_LONGEST_SHIFT_WEEKS = 52


class Doubt(StrEnum):
    """Why a replacement deserves a reviewer's look. The values are stored."""

    UNPARSED = "unparsed"  # Not readable as its kind, so replaced by shape.
    PUBLIC_DATE = "public_date"  # Perhaps a public date, or no date: moved apart from the patient's shift.


@dataclass(frozen=True, slots=True)
class Mention:
    """The text of one span, with a little of the note on either side.

    `gap` is the untagged text that follows, up to the next span: what a reader will still see beside the surrogate.
    """

    kind: Kind
    text: str
    before: str = ""
    after: str = ""
    gap: str = ""


@dataclass(frozen=True, slots=True)
class Rewrite:
    """What takes a mention's place. Mentions of one person, date or place have the same `entity`."""

    text: str
    entity: str
    doubt: Doubt | None = None


class Replacer(Protocol):
    """A surrogate kind. One is made for each patient, so it can keep that patient's surrogates consistent."""

    def __init__(self, patient: "Patient") -> None: ...

    def surrogate(self, mention: Mention) -> Rewrite:
        """Replace the whole of the mention, whatever it holds: taggers and annotators both mislabel."""


class Patient:
    """One patient's mentions, secrets and replacers."""

    def __init__(
        self,
        mentions: Sequence[Mention],
        *,
        key: Key,
        name: str,
        language: str,
        policy: Policy,
        rewrite: Callable[["Patient", Mention], Rewrite],
        known: PatientRecord | None = None,
        shift_days: int | None = None,
    ) -> None:
        self.mentions, self.language, self.policy, self.known = mentions, language, policy, known
        self._key, self._rewrite, self._given_shift = Key(key.derive("patient", name)), rewrite, shift_days
        self._parts: dict[object, Any] = {}

    def rewrite(self, mention: Mention) -> Rewrite:
        """Do with a mention what the policy says. A replacer calls this for a part of its span of another kind."""
        return self._rewrite(self, mention)

    def draw(self, *purpose: str) -> Draw:
        """Choices that depend on the key, the patient and the purpose, and on nothing else."""
        return Draw(self._key.derive("draw", *purpose))

    def entity_id(self, entity: str) -> str:
        """A name for an entity that does not quote it."""
        return self._key.derive("entity", entity).hex()[:10]

    def use(self, part: Callable[["Patient"], T]) -> T:
        """This patient's one instance of a replacer, or of anything else that replacers share."""
        if part not in self._parts:
            self._parts[part] = part(self)
        made: T = self._parts[part]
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
            texts += [*self.known.names, *self.known.record_numbers, *_values(self.known.attributes)]
        return frozenset(tokens(" ".join(texts)))


def _values(attributes: Mapping[str, str]) -> list[str]:
    return [str(value) for value in attributes.values()]
