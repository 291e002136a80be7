"""Keeps a patient's surrogates the same from one version or delivery to the next.

The key alone nearly does. But a surrogate avoids the patient's real names and other surrogates, so a newly mentioned
person can push an old surrogate aside. So the earlier notes are released again beside the new ones, and whatever has
drifted from what was delivered is put back.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Note
from apps.releases.core.release import Released, Replacement
from apps.surrogates.core.spelling import TOKEN, cased_like, fold, phrase_cased_like, spliced

Words = tuple[str, ...]

# These follow the patient's shift or stay as they are, so each mention is worked out by itself.
_UNNAMED = frozenset({Kind.DATE, Kind.AGE, Kind.SEX})
_RUN_TOGETHER = frozenset({Kind.EMAIL, Kind.USERNAME})
_PLACES = frozenset({Kind.STREET, Kind.CITY, Kind.STATE, Kind.COUNTRY, Kind.POSTAL_CODE, Kind.LOCATION})
_FAMILIES = {
    **dict.fromkeys((*NAME_KINDS, Kind.RELATIVE), Kind.OTHER_NAME),
    **dict.fromkeys((*_PLACES, Kind.ORGANISATION), Kind.LOCATION),
}
_SHORTEST_INSIDE, _SHORTEST_NUMBER, _LONGEST_PHRASE = 4, 5, 8


@dataclass(frozen=True, slots=True)
class Delivered:
    """An original, with the spans that were replaced, and what it was released as."""

    original: Note
    released: Released


def release_in_step(
    notes: Sequence[Note],
    earlier: Sequence[Delivered],
    release: Callable[[Sequence[Note]], list[Released]],
    *,
    is_consistent: bool = True,
) -> list[Released]:
    """Release one patient's notes in agreement with `earlier`. A note that is among those keeps its id and metadata.

    Unless the policy `is_consistent`, a person has no one surrogate to keep, and only the same places keep theirs.
    """
    if not earlier:
        return release(notes)
    own = {(note.id, note.text): at for at, note in enumerate(notes)}
    everything, taken, before = list(notes), {note.id for note in notes}, {}
    for one in earlier:
        at = own.get((one.original.id, one.original.text))
        if at is None:
            # Another month's file may use the same id for another note.
            name = one.original.id if one.original.id not in taken else f"{one.original.id}\0{len(everything)}"
            taken.add(name)
            at = len(everything)
            everything.append(replace(one.original, id=name))
        before[at] = one.released
    fresh, drift = release(everything), _Drift(is_consistent)
    for at, old in before.items():
        drift.learn(everything[at].text, fresh[at], old)
    return [_restored(note.text, fresh[at], before.get(at), drift) for at, note in enumerate(notes)]


def _surrogate(released: Released, change: Replacement) -> str:
    return released.note.text[change.released_start : change.released_end]


def _by_place(released: Released | None) -> dict[tuple[int, int, str], Replacement]:
    return {(change.start, change.end, change.label): change for change in released.replacements} if released else {}


def _restored(text: str, fresh: Released, old: Released | None, drift: "_Drift") -> Released:
    same, edits, changes, growth = _by_place(old), [], [], 0
    for place, change in _by_place(fresh).items():
        real, new = text[change.start : change.end], _surrogate(fresh, change)
        if old and place in same:
            change, new = same[place], _surrogate(old, same[place])
        else:
            change = replace(change, entity=drift.entities.get(change.entity, change.entity))
            new = new if change.kept else drift.undone(change.kind, real, new)
        start = change.start + growth
        changes.append(replace(change, released_start=start, released_end=start + len(new), kept=new == real))
        edits.append((change.start, change.end, new))
        growth += len(new) - len(real)
    note = replace((old or fresh).note, text=spliced(text, edits))
    return replace(fresh, note=note, replacements=tuple(changes))


class _Drift:
    """What each surrogate of the fresh run was called when it was delivered."""

    def __init__(self, is_consistent: bool) -> None:
        self._learns = frozenset(Kind) - _UNNAMED if is_consistent else _PLACES | {Kind.ORGANISATION}
        self.entities: dict[str, str] = {}
        self._whole: dict[tuple[str, str], str] = {}
        self._digits: dict[str, str] = {}
        self._delivered: defaultdict[tuple[Kind, Words], Counter[str]] = defaultdict(Counter)
        self._fresh: dict[tuple[Kind, Words], str] = {}

    def learn(self, text: str, fresh: Released, old: Released) -> None:
        same = _by_place(old)
        for place, change in _by_place(fresh).items():
            if place not in same:
                continue
            self.entities.setdefault(change.entity, same[place].entity)
            if change.kind not in self._learns or change.kept or same[place].kept:
                continue
            now, then, family = _surrogate(fresh, change), _surrogate(old, same[place]), _family(change.kind)
            self._whole.setdefault((text[change.start : change.end], now), then)
            if len(_digits(now)) == len(_digits(then)) >= _SHORTEST_NUMBER:
                self._digits.setdefault(_digits(now), _digits(then))
            for one, other in _counterparts(now, then, by_word=family == Kind.OTHER_NAME):
                self._delivered[family, _words(one)][other] += 1
                self._fresh.setdefault((family, _words(other)), one)

    def undone(self, kind: Kind, real: str, new: str) -> str:
        if kind not in self._learns:
            return new
        if (real, new) in self._whole:
            return self._whole[real, new]
        if _digits(new) in self._digits and kind in (Kind.IDENTIFIER, Kind.PHONE):
            supply = iter(self._digits[_digits(new)])
            return re.sub(r"\d", lambda _: next(supply), new)
        if kind in _RUN_TOGETHER:
            return self._names_inside(new)
        found, unchanged, edits, at = list(TOKEN.finditer(new)), set(_words(real)), [], 0
        while at < len(found):
            for stop in range(min(at + _LONGEST_PHRASE, len(found)), at, -1):
                start, end = found[at].start(), found[stop - 1].end()
                words = _words(new[start:end])
                if not unchanged.issuperset(words) and (old := self._instead(_family(kind), words)):
                    if _words(old) != words:
                        edits.append((start, end, _cased(new[start:end], old)))
                    break
            at = stop
        return spliced(new, edits)

    def _instead(self, family: Kind, words: Words) -> str | None:
        if (family, words) in self._delivered:
            return self._delivered[family, words].most_common(1)[0][0]
        # Somebody new has drawn what was delivered for another, and takes what that other has given up.
        free = None
        for _ in range(len(self._fresh)):
            if (family, words) not in self._fresh:
                break
            free = self._fresh[family, words]
            words = _words(free)
        return free

    def _names_inside(self, address: str) -> str:
        names = {
            words[0]: "".join(_words(self._instead(family, words) or ""))
            for family, words in (*self._delivered, *self._fresh)
            if family == Kind.OTHER_NAME and len(words) == 1 and len(words[0]) >= _SHORTEST_INSIDE
        }
        if not names:
            return address
        pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        local, at, domain = address.partition("@")
        local = re.sub(pattern, lambda name: cased_like(name[0], names[name[0].lower()]), local, flags=re.I | re.A)
        return local + at + domain


def _family(kind: Kind) -> Kind:
    return _FAMILIES.get(kind, kind)


def _words(text: str) -> Words:
    return tuple(fold(word) for word in TOKEN.findall(text))


def _digits(text: str) -> str:
    return "".join(re.findall(r"\d", text))


def _cased(fresh: str, old: str) -> str:
    return phrase_cased_like(fresh, old.title() if old.isupper() or old.islower() else old)


def _counterparts(now: str, then: str, *, by_word: bool) -> Iterator[tuple[str, str]]:
    """The stretches of two surrogates for one mention that stand for the same thing."""
    ours, theirs = list(TOKEN.finditer(now)), list(TOKEN.finditer(then))
    if by_word and len(ours) == len(theirs):
        yield from ((one[0], other[0]) for one, other in zip(ours, theirs, strict=True))
        return
    for _, start, stop, first, last in SequenceMatcher(None, _words(now), _words(then), False).get_opcodes():
        if start < stop and first < last:
            yield now[ours[start].start() : ours[stop - 1].end()], then[theirs[first].start() : theirs[last - 1].end()]
