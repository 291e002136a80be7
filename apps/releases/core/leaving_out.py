"""Naming the notes that stop a release, and leaving out those that the user then names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.core.notes import Note
from apps.releases.core.deidentifying import Stopped

_MOST_IN_A_LINE = 20


def stopping_error(stopped: Iterable[Stopped], total: int, notice: Callable[[str], None]) -> ClinSynthError:
    """One line that names every failed note. Too many for that are listed first, through `notice`."""
    ids = defaultdict(list)
    for note in stopped:
        if note.cause:
            ids[note.cause.removeprefix(f"note {note.note_id}: ")].append(note.note_id)
    count = sum(map(len, ids.values()))
    if count == total > _MOST_IN_A_LINE and len(ids) == 1:
        return ClinSynthError(f"none of the {total:,} notes can be released, each for one cause: {next(iter(ids))}")
    if count > _MOST_IN_A_LINE:
        for cause, own in ids.items():
            notice("\n".join(f"{name}\t{cause}" for name in own))
        return ClinSynthError(
            f"the {count:,} notes above cannot be released, so nothing was written; fix them, or save those lines "
            "and give them to --leave-out-file"
        )
    listed = "; ".join(
        f"note {own[0]} cannot be released: {cause}"
        if len(own) == 1
        else f"notes {', '.join(own)} cannot be released, each because {cause}"
        for cause, own in ids.items()
    )
    return ClinSynthError(f"{listed}. Nothing was written; to go on without a note, add --leave-out ID")


def read_ids(path: Path) -> list[str]:
    """One id a line. What follows a tab is a remark."""
    content = path.read_bytes()
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not a list of note ids in UTF-8, one a line", path) from None
    return [name for line in text.splitlines() if (name := line.partition("\t")[0].strip())]


class LeavingOut:
    """`lists` are separated by commas, unless a note's id is the whole of one."""

    def __init__(self, lists: Sequence[str], ids: Sequence[str]) -> None:
        self._given = {name: {name} for name in ids}
        self._given |= {text: {name.strip() for name in text.split(",")} - {""} for text in lists}
        self.count = 0

    def __call__(self, notes: Iterable[Note]) -> Iterator[Note]:
        unwanted, seen = set(self._given).union(*self._given.values()), set()
        for note in notes:
            if note.id in unwanted:
                seen.add(note.id)
                self.count += 1
            else:
                yield note
        # A slip in an id would release the very note that was meant to stay.
        if missing := sorted(name for text, own in self._given.items() if text not in seen for name in own - seen):
            raise ClinSynthError(f"the input has no note {missing[0]} to leave out")
