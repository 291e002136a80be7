"""How real a release of MEDDOCAN looks: python -m benchmarks.surrogate_realism --data FOLDER [names] [crf].

`names` trains classifiers to tell real names from surrogates, ours and Faker's. `crf` trains one tagger on the
originals and one on their release, and scores both on real notes.
"""

import argparse
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from faker import Faker
from faker.providers.person.es_ES import Provider
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from wordfreq import zipf_frequency

from apps.corpora.core.kinds import NAME_KINDS
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scoring import score
from apps.formats.core.reading import read_notes
from apps.surrogates.core.keys import Key
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_sources import NAME_SOURCES, Role
from apps.surrogates.core.spelling import WORD, cased_like, fold
from apps.taggers.core import engines
from benchmarks.surrogates import MEDDOCAN, pairs, release
from benchmarks.tagging import pipeline, show

# A note's number, a real name in it, and its surrogate.
Row = tuple[int, str, str]
Features = Callable[[str], list[float]]

_FAKER_GIVEN = frozenset(map(fold, Provider.first_names))
_FAKER_ALL = _FAKER_GIVEN | frozenset(map(fold, Provider.last_names))


def _summed_up(values: Sequence[float]) -> list[float]:
    return [values[0], values[-1], min(values), max(values), sum(values) / len(values)]


def _words(name: str) -> list[str]:
    return [word for word in WORD.findall(name) if len(word) > 2 and not word.islower()] or [name]


@cache
def public(name: str) -> list[float]:
    """What anybody can see: a name's shape, and how common its words are in Spanish and in English."""
    words = _words(name)
    return [
        *(len(name), len(words), name.count("."), name.count("-"), sum(map(str.isupper, name))),
        sum(not letter.isascii() for letter in name),
        *_summed_up([len(word) for word in words]),
        *_summed_up([zipf_frequency(word, "es") for word in words]),
        *_summed_up([zipf_frequency(word, "en") for word in words]),
    ]


@cache
def informed(name: str) -> list[float]:
    """The same, with what one who has installed ClinSynth and Faker can look up."""
    lists, keys = name_lists("es"), [fold(word) for word in _words(name)]
    return [
        *public(name),
        *_summed_up([lists.given_share(key) for key in keys]),
        *_summed_up([lists.shares[Role.SURNAME].get(key, 0) for key in keys]),
        *_summed_up([lists.is_listed(key) or key in _rare_surnames() for key in keys]),
        *_summed_up([key in _FAKER_ALL for key in keys]),
    ]


@cache
def _rare_surnames() -> frozenset[str]:
    return frozenset(NAME_SOURCES["spain"].unlisted(Role.SURNAME))


def auc(rows: Sequence[Row], features: Features) -> float:
    """Out of fold, with each note on one side."""
    table = [features(name) for _, *names in rows for name in names]
    is_real, notes = [1, 0] * len(rows), [row[0] for row in rows for _ in range(2)]
    model = GradientBoostingClassifier(max_features="sqrt", random_state=0)
    chances = cross_val_predict(model, table, is_real, groups=notes, cv=GroupKFold(5), method="predict_proba")
    return float(roc_auc_score(is_real, chances[:, 1]))


def _fakers(name: str, faker: Faker) -> str:
    """Faker at its best: a word for a word, with the same case, initials and particles."""

    def word(found: re.Match[str]) -> str:
        if found[0] not in _words(name):
            return found[0]
        made = faker.first_name() if fold(found[0]) in _FAKER_GIVEN else faker.last_name()
        return cased_like(found[0], made.split()[0])

    return WORD.sub(word, name)


def _word_rows(rows: Sequence[Row]) -> list[Row]:
    """Each word of a note's names once, beside the word that stands for it."""
    split = [(at, _words(real), _words(new)) for at, real, new in rows]
    return list(dict.fromkeys((at, *pair) for at, real, new in split for pair in zip(real, new, strict=False)))


def names(notes: Sequence[Note], keys: int) -> None:
    results: dict[tuple[str, Features], list[float]] = {}
    for number in range(keys):
        key, faker = Key(f"benchmark {number}".encode()), Faker("es_ES")
        faker.seed_instance(number)
        ours = [
            (at, real, new)
            for at, note in enumerate(notes)
            for kind, real, new in dict.fromkeys(pairs([note], release([note], key, MEDDOCAN, "es")))
            if kind in NAME_KINDS
        ]
        for maker, rows in (("clinsynth", ours), ("faker", [(at, real, _fakers(real, faker)) for at, real, _ in ours])):
            for unit, own in (("words", _word_rows(rows)), ("whole names", rows)):
                for features in (public, informed):
                    results.setdefault((f"{maker}, {unit}", features), []).append(auc(own, features))
    for (maker, features), aucs in results.items():
        print(f"{maker}, {features.__name__}: AUC {sum(aucs) / keys:.3f} ({min(aucs):.3f} to {max(aucs):.3f})")
    print(f"{len(ours)} names, {keys} keys")


def crf(train: Sequence[Note], test: Sequence[Note]) -> None:
    released = []
    for result in release(train, Key(b"benchmark 0"), MEDDOCAN, "es"):
        spans = tuple(Span(each.released_start, each.released_end, each.label) for each in result.replacements)
        released.append(Note(result.note.id, result.note.text, spans=spans))
    for name, notes in (("originals", train), ("release", released)):
        tag = pipeline(engines.train(notes, language="es", scheme=MEDDOCAN, measure=False, workers=1))
        show(f"crf trained on the {name}", score((note, tag(note)) for note in test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="names, crf (default: both)")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds meddocan/")
    parser.add_argument("--split", default="dev", choices=["train", "dev"], help="for the names")
    parser.add_argument("--keys", type=int, default=3, help="for the names")
    options = parser.parse_args()

    def split(name: str) -> list[Note]:
        return list(read_notes(options.data / "meddocan" / name))

    if not options.parts or "names" in options.parts:
        names(split(options.split), options.keys)
    if not options.parts or "crf" in options.parts:
        crf(split("train"), split("dev"))


if __name__ == "__main__":
    main()
