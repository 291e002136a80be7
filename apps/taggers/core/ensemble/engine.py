"""The `ensemble` engine: several taggers that read each note, joined by vote or by union."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.progress import Progress
from apps.base.core.shapes import require_shape
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.ensemble.combining import combine
from apps.taggers.core.ensemble.members import member_settings
from apps.taggers.core.findings import Findings
from apps.taggers.core.protocol import Checkpoint, Learner, Tagger

_MEMBERS, _PROGRESS_UNITS = "members.json", 1000


class Ensemble:
    engine = "ensemble"
    version = 1

    def __init__(self, members: Sequence[Tagger], how: str, scheme: Scheme | None = None) -> None:
        """The labels are the first member's. Another's label is read as one of the same kind, where there is one."""
        if how not in ("vote", "union"):
            raise ClinSynthError(f"an ensemble combines by vote or by union, not by {how}")
        if len(members) < 2:
            raise ClinSynthError("an ensemble needs two taggers or more")
        if len({member.language for member in members}) > 1:
            raise ClinSynthError("an ensemble's taggers must be for one language")
        self.members, self.how, self.language = tuple(members), how, members[0].language
        self.curve: LeakCurve | None = None
        self.notices = tuple(dict.fromkeys(notice for member in members for notice in member.notices))
        first = members[0].scheme
        self._labels = [{own: _shared(own, member.scheme, first) for own in member.scheme.kinds} for member in members]
        kinds = dict(first.kinds)
        for member, labels in zip(members, self._labels, strict=True):
            kinds |= {label: member.scheme.kinds[own] for own, label in labels.items() if label not in kinds}
        self.scheme = scheme or Scheme(first.name, kinds)

    def find(self, text: str) -> Findings:
        readings = [_renamed(member.find(text), own) for member, own in zip(self.members, self._labels, strict=True)]
        return combine(text, readings, self.how)

    def is_ordinary(self, word: str) -> bool:
        return self.members[0].is_ordinary(word)

    def write(self, folder: Path) -> None:
        for number, member in enumerate(self.members, 1):
            (folder / f"member-{number}").mkdir()
            member.write(folder / f"member-{number}")
        members = [
            {"engine": member.engine, "version": member.version, "labels": list(member.scheme.kinds.items())}
            for member in self.members
        ]
        (folder / _MEMBERS).write_text(json.dumps({"combine": self.how, "members": members}), encoding="utf-8")


def _shared(label: str, own: Scheme, first: Scheme) -> str:
    kind = own.kinds[label]
    alike = next((other for other, its in first.kinds.items() if its == kind != Kind.OTHER), label)
    return first.find(label) or alike


def _renamed(findings: Findings, labels: Mapping[str, str]) -> Findings:
    spans, doubts = (
        tuple(
            span if labels.get(span.label, span.label) == span.label else replace(span, label=labels[span.label])
            for span in part
        )
        for part in (findings.spans, findings.doubts)
    )
    return Findings(spans, doubts)


def learner(language: str, scheme: Scheme, settings: Mapping[str, Any]) -> Learner:
    learners = [
        ENGINES[name].module.learner(language, scheme, own | {"site": settings.get("site")} if name == "rules" else own)
        for name, own in member_settings(settings).items()
    ]
    return partial(_learn, learners, settings["combine"])


def _learn(
    learners: Sequence[Learner],
    how: str,
    notes: Sequence[Note],
    progress: Progress,
    checkpoint: Checkpoint | None = None,
) -> Ensemble:
    def report(member: int, step: str, done: int = 0, total: int | None = None) -> None:
        share = member + (done / total if total else 0)
        progress("Training", int(share * _PROGRESS_UNITS), len(learners) * _PROGRESS_UNITS)

    return Ensemble([learn(notes, partial(report, number)) for number, learn in enumerate(learners)], how)


def read(folder: Path, *, version: int, language: str, scheme: Scheme) -> Ensemble:
    if version != Ensemble.version:
        raise InputError(f"was saved by a newer release of ClinSynth (ensemble {version}); upgrade", folder)
    stored, members = json.loads((folder / _MEMBERS).read_bytes()), []
    for number, member in enumerate(stored["members"], 1):
        if member["engine"] not in ENGINES:
            raise InputError(f"needs a newer release of ClinSynth, for the engine {member['engine']}", folder)
        own = Scheme(scheme.name, {label: Kind(kind) for label, kind in member["labels"]})
        require_shape(own)
        read_member = ENGINES[member["engine"]].module.read
        members.append(
            read_member(folder / f"member-{number}", version=member["version"], language=language, scheme=own)
        )
    return Ensemble(members, stored["combine"], scheme)
