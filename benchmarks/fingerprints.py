"""Makes 20 copies of a release of MEDDOCAN, traces excerpts of them, and measures what comparing copies gives away.

The peer is what one would do by hand: name the copy that has the most of its own words in the excerpt.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Note
from apps.disclosures.core.fingerprints.marking import Mark, mark_patient, with_marks
from apps.disclosures.core.fingerprints.matching import MarkedNote, squeezed, windows_of
from apps.disclosures.core.fingerprints.reading import Pair
from apps.disclosures.core.fingerprints.verdict import Outcome, Seen, Verdict, judge
from apps.formats.core.reading import read_notes
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.surrogates.core.spelling import tokens
from benchmarks.surrogates import MEDDOCAN, release

COPIES, NOTES = 20, 5


class Shelf:
    """One release and its copies, with an index like the register's, which holds the windows' digests."""

    def __init__(self, notes: Sequence[Note], key: Key) -> None:
        self.key, self.released = key, release(notes, key, MEDDOCAN, "es")
        self.marks: dict[str, list[list[Mark]]] = {str(number): [] for number in range(COPIES)}
        self._index: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._notes: dict[tuple[str, int], MarkedNote] = {}
        self._own_words: dict[str, set[str]] = {}
        for copy, marks in self.marks.items():
            for at, (note, released) in enumerate(zip(notes, self.released, strict=True)):
                settings = {"patient": note.id, "recipient": copy, "language": "es"}
                marks += mark_patient([Pair(note.text, released)], key=key, policy=DEFAULT_POLICY, **settings).marks
                if marks[at]:
                    self._notes[copy, at] = MarkedNote.of(released.note.text, marks[at], released.replacements)
                    for window in self._notes[copy, at].windows():
                        self._index[window].append((copy, at))
            self._own_words[copy] = {word for own in marks for mark in own for word in tokens(mark.text)}
        shared = {word for one in self.released for word in tokens(one.note.text)}
        self._own_words = {copy: own - shared for copy, own in self._own_words.items()}

    def text(self, copy: str, at: int) -> str:
        return with_marks(self.released[at].note.text, self.marks[copy][at])

    def trace(self, excerpt: str) -> Verdict:
        text = squeezed(excerpt)
        found = {one for window in self._index.keys() & windows_of(text) for one in self._index[window]}
        seen = [
            Seen(copy, copy, str(at), str(at), sighting)
            for copy, at in sorted(found)
            for sighting in self._notes[copy, at].sightings(text)
        ]
        return judge(seen, recipients=COPIES, notes=len(self.released))

    def by_own_words(self, excerpt: str) -> str | None:
        words = set(tokens(excerpt))
        (best, most), (_, next_most) = Counter({c: len(own & words) for c, own in self._own_words.items()}).most_common(
            2
        )
        return best if most > next_most else None


def retyped(text: str, chance: random.Random) -> str:
    """In one case or a mixture, with spaces dropped, doubled and turned into line ends."""
    recase: Callable[[str], str] = chance.choice([str.lower, str.upper, str.title, str.swapcase])
    return "".join(word + chance.choice(["", " ", " ", "  ", "\n", "\t"]) for word in recase(text).split())


def cut(text: str, chance: random.Random) -> str:
    """Half of it, from anywhere."""
    start = chance.randrange(len(text) // 2)
    return text[start : start + len(text) // 2]


def excerpts(
    shelf: Shelf, notes: Sequence[Note], others: dict[str, list[str]], chance: random.Random
) -> dict[str, tuple[set[str], str]]:
    """For each kind of trial, the copies that the text comes from, and the text."""
    copy, second = chance.sample(sorted(shelf.marks), 2)
    drawn = chance.sample(range(len(notes)), 2 * NOTES)
    own = [shelf.text(copy, at) for at in drawn[:NOTES]]
    return {
        "Five notes": ({copy}, "\n".join(own)),
        "Five notes, with case and spacing changed": ({copy}, retyped("\n".join(own), chance)),
        "A random half of each of five notes": ({copy}, "\n".join(cut(text, chance) for text in own)),
        "One note": ({copy}, own[0]),
        "Five notes from each of two copies": (
            {copy, second},
            "\n".join([*own, *(shelf.text(second, at) for at in drawn[NOTES:])]),
        ),
        **{kind: (set(), "\n".join(texts[at % len(texts)] for at in drawn[:NOTES])) for kind, texts in others.items()},
    }


def compared(shelf: Shelf, notes: Sequence[Note]) -> Counter[str]:
    """What two recipients, and all of them, learn by laying their copies side by side."""
    counts: Counter[str] = Counter()
    for at, (note, released) in enumerate(zip(notes, shelf.released, strict=True)):
        written: dict[str, list[list[tuple[int, str]]]] = {}
        kinds, real = {}, {word for span in note.spans or () for word in tokens(note.text[span.start : span.end])}
        for change in (one for one in released.replacements if not one.kept):
            kinds[change.entity] = change.kind
            for own, marks in zip(
                written.setdefault(change.entity, [[] for _ in shelf.marks]), shelf.marks.values(), strict=True
            ):
                own += [(m.start, m.text) for m in marks[at] if change.released_start <= m.start < change.released_end]
        for entity, versions in written.items():
            for group in ("entities", *(["names"] if kinds[entity] in NAME_KINDS else [])):
                counts[group] += 1
                counts[f"{group} two"] += versions[0] != versions[1]
                counts[f"{group} all"] += any(version != versions[0] for version in versions)
            counts["dates and ages"] += kinds[entity] in (Kind.DATE, Kind.AGE) and any(versions)
        for marks in shelf.marks.values():
            own_words = [word for mark in marks[at] for word in tokens(mark.text) if len(word) > 3]
            counts["words"] += len(own_words)
            counts["real words"] += len(real.intersection(own_words))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds meddocan/")
    parser.add_argument("--split", choices=["train", "dev"], default="dev")
    parser.add_argument("--keys", type=int, default=5)
    parser.add_argument("--trials", type=int, default=400, help="of each kind, under each key")
    options = parser.parse_args()
    notes = list(read_notes(options.data / "meddocan" / options.split))[:250]
    unrelated = list(read_notes(options.data / "meddocan" / "train"))[250:]
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    given_away: Counter[str] = Counter()
    making = 0.0
    for number in range(options.keys):
        started = time.process_time()
        shelf, chance = Shelf(notes, Key(f"{options.split} {number}".encode())), random.Random(number)
        making += time.process_time() - started
        given_away += compared(shelf, notes)
        others = {
            "No copy: the originals": [note.text for note in notes],
            "No copy: the unmarked release": [one.note.text for one in shelf.released],
            "No copy: another key's release": [
                one.note.text for one in release(notes, Key(bytes([number])), MEDDOCAN, "es")
            ],
            "No copy: other notes, under the same key": [
                one.note.text for one in release(unrelated, shelf.key, MEDDOCAN, "es")
            ],
        }
        for _ in range(options.trials):
            for kind, (truth, text) in excerpts(shelf, notes, others, chance).items():
                verdict = shelf.trace(text)
                named, guess, tally = (
                    {source.recipient for source in verdict.sources},
                    shelf.by_own_words(text),
                    tallies[kind],
                )
                tally["trials"] += 1
                is_right = named == truth and (verdict.outcome == Outcome.MIXTURE) == (len(truth) > 1)
                tally.update({"right": int(is_right), f"right {number}": int(is_right)})
                tally["wrong"] += bool(named - truth)
                tally["mixture"] += verdict.outcome == Outcome.MIXTURE
                tally["named"] += len(named)
                tally["peer right"] += {guess} - {None} == truth
                tally["peer wrong"] += guess is not None and guess not in truth

    print("| Excerpt | Right | Under the worst key | Names a wrong copy | Called a mixture | Peer right | Peer wrong |")
    print("|---|---|---|---|---|---|---|")
    for kind, tally in tallies.items():
        trials = tally["trials"]
        worst = min(tally[f"right {number}"] for number in range(options.keys)) / options.trials
        shares = {name: f"{count / trials:.2%}" for name, count in tally.items()} | {
            "wrong": f"{tally['wrong']} of {trials:,}"
        }
        cells = [
            shares["right"],
            f"{worst:.2%}",
            *(shares[n] for n in ("wrong", "mixture", "peer right", "peer wrong")),
        ]
        print(f"| {kind} | {' | '.join(cells)} |")
    total = sum(tallies.values(), Counter())
    print(f"\nCopies named, at a stated 99% or more: {total['named']:,}, of which wrongly: {total['wrong']}")
    for group in ("entities", "names"):
        two, every = (given_away[f"{group} {who}"] / given_away[group] for who in ("two", "all"))
        print(f"Of {given_away[group]:,} replaced {group}, two copies differ in {two:.1%}, all {COPIES} in {every:.1%}")
    print(f"Dates and ages that differ: {given_away['dates and ages']}")
    print(
        f"Marks' words that are a real identifier of the patient: {given_away['real words']} of {given_away['words']:,}"
    )
    print(f"Notes marked and indexed a CPU-second: {options.keys * COPIES * len(notes) / making:,.0f}")


if __name__ == "__main__":
    main()
