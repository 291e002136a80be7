"""From a ready classifier's own labels, such as B-PER, to a scheme's."""

import re
from collections.abc import Sequence

from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.labels import label_for
from apps.taggers.core.settings import SettingError

_MARKED = re.compile(r"(?P<mark>[BIESLU])[-_](?P<name>.+)")


def parse_label_map(pairs: Sequence[str]) -> dict[str, str]:
    given = {}
    for pair in pairs:
        theirs, _, ours = (part.strip() for part in pair.partition("="))
        if not theirs or not ours:
            raise SettingError(f"the setting label_map takes pairs such as PER=PATIENT, not {pair!r}", "label_map")
        given[theirs.upper()] = ours
    return given


def map_classes(
    classes: Sequence[str], scheme: Scheme, pairs: Sequence[str]
) -> tuple[dict[str, str | None], list[int]]:
    """What each of the classifier's labels becomes, if anything, and the tag of each of its classes.

    Tags are numbered as a `Network`'s are, by the sorted new labels. A label of no known kind keeps its own name.
    """
    given = parse_label_map(pairs)
    marked = [(found["mark"], found["name"]) if (found := _MARKED.fullmatch(own)) else ("I", own) for own in classes]
    names = [name for name in dict.fromkeys(name for _, name in marked) if name.upper() != "O"]
    if unknown := sorted(given.keys() - {name.upper() for name in names}):
        raise SettingError(f"the model has no label {unknown[0]}; its labels are {', '.join(names)}", "label_map")
    becomes = {name: _in_scheme(given.get(name.upper(), name), scheme) for name in names}
    numbers = {label: number for number, label in enumerate(sorted(filter(None, set(becomes.values()))), 1)}
    tags = [2 * numbers[label] - (mark in "BSU") if (label := becomes.get(name)) else 0 for mark, name in marked]
    return becomes, tags


def _in_scheme(label: str, scheme: Scheme) -> str | None:
    if label.upper() == "O":
        return None
    kind = scheme.kind_of(label)
    return scheme.find(label) or (label if kind == Kind.OTHER else label_for(scheme, kind))
