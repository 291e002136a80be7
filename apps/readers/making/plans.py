"""How a study's corpus is to be made: from candidates, or from a release that exists."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from django.db.models import Q, QuerySet

from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus, Entry, Layer, Note
from apps.projects.models import Project
from apps.readers.core import drawing
from apps.readers.core.drawing import DEFAULT_CANDIDATES, DEFAULT_NOTES, DEFAULT_TRAINING, Draw
from apps.readers.core.policies import in_words
from apps.readers.models import Study
from apps.releases.making.measuring import gold_for
from apps.releases.making.patients import opted_out
from apps.releases.models import Fix, Release
from apps.surrogates.core.policies import DEFAULT_POLICY, Policy
from apps.taggers.confined import changed
from apps.taggers.core.engines import ENGINES, check_settings, learns


def _new_seed() -> int:
    return secrets.randbelow(2**31)


@dataclass(frozen=True, slots=True)
class CandidatePlan:
    gold: Sequence[Layer]
    engine: str = "crf"
    settings: Mapping[str, Any] = field(default_factory=dict)
    policy: Policy = DEFAULT_POLICY
    max_leak_rate: float | None = None
    candidates: int = DEFAULT_CANDIDATES
    notes: int = DEFAULT_NOTES
    training: int = DEFAULT_TRAINING
    use_known: bool = True
    seed: int = field(default_factory=_new_seed)

    def __post_init__(self) -> None:
        if any(layer.corpus.origin != Corpus.Origin.IMPORTED for layer in self.gold):
            raise ClinSynthError("A study needs gold on original notes, and not on released or synthetic ones.")
        if len({layer.corpus_id for layer in self.gold}) < len(self.gold):
            raise ClinSynthError("Choose no more than one layer of each corpus.")
        if not any(layer.span_count for layer in self.gold):
            raise ClinSynthError("That gold has no spans, so nothing could leak.")
        if self.max_leak_rate is not None and not check_settings(self.engine, self.settings).get("folds"):
            raise ClinSynthError("A leak budget needs an engine that learns, with folds to measure its leaks.")

    @property
    def project(self) -> Project:
        return self.gold[0].corpus.project

    @property
    def source_name(self) -> str:
        return " and ".join(dict.fromkeys(layer.corpus.name for layer in self.gold))

    @property
    def tagger_name(self) -> str:
        own = ", ".join(changed(self.engine, self.settings))
        return f"{ENGINES[self.engine].title}{f' ({own})' if own else ''}"

    @property
    def learns(self) -> bool:
        return learns(self.engine, self.settings)

    def entries(self, study: Study | None) -> QuerySet[Entry]:
        """One for each note that may be used."""
        return _usable(self.project, Entry.objects.filter(layer__in=self.gold), study).order_by("note_id")

    def draws(self, study: Study | None) -> list[Draw]:
        """As positions in `entries`. Raises a `ClinSynthError` if those are too few."""
        rows = self.entries(study).values_list("note__patient_id", "note__digest", "labels")
        groups = drawing.groups_of([(patient, digest if labels else None) for patient, digest, labels in rows])
        left_out = sum(layer.note_count for layer in self.gold) > len(rows)
        return drawing.draws(
            groups,
            count=self.candidates,
            notes=self.notes,
            training=self.training if self.learns or self.max_leak_rate is not None else 0,
            seed=self.seed,
            usable="gold notes" + " of patients who have not opted out and are not yet in this study" * left_out,
        )

    def as_dict(self) -> dict[str, Any]:
        given = {one.name: getattr(self, one.name) for one in fields(self)}
        return given | {"gold": [str(layer.id) for layer in self.gold], "policy": self.policy.as_dict()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "CandidatePlan":
        given = {one.name: stored[one.name] for one in fields(cls)}
        gold = [Layer.objects.get(id=layer) for layer in stored["gold"]]
        given.update(gold=gold, policy=Policy.from_dict(stored["policy"]))
        return cls(**given)


@dataclass(frozen=True, slots=True)
class ReleasePlan:
    """The quick path: up to `notes` of a release's notes, as they were released."""

    release: Release
    notes: int = DEFAULT_NOTES
    seed: int = field(default_factory=_new_seed)

    @property
    def project(self) -> Project:
        return self.release.project

    @property
    def source_name(self) -> str:
        return self.release.source.name

    @property
    def layer(self) -> Layer:
        if (gold := gold_for(self.release)) is None:
            raise ClinSynthError(
                "This release's notes have no gold, other than any spans that it was made from, so its leaks are "
                "unknown. Annotate some of them first."
            )
        return gold

    def kinds_among(self, kinds: Sequence[str]) -> list[str]:
        replaced = self.release.rules.replaced_kinds
        if not (found := [kind for kind in kinds if kind in replaced]):
            raise ClinSynthError(f"This release keeps every kind that the study attacks: {in_words(kinds)}.")
        return found

    def entries(self, study: Study | None) -> QuerySet[Entry]:
        """The gold of those released notes whose patients the tagger never learnt from."""
        release = self.release
        earlier = release.in_series().filter(delivery=release.delivery, version__lt=release.version)
        if Fix.objects.filter(release__in=earlier).exists():
            raise ClinSynthError(
                "This version has fixes that were made by hand, so its leaks are no longer a tagger's own misses. "
                "Study its first version."
            )
        entries = self.layer.entries.filter(note__in=release.originals())
        if release.tagger:
            entries = entries.exclude(_shares_a_patient(entries, release.tagger.training_notes()))
            if not entries.exists():
                raise ClinSynthError(
                    "The tagger was trained on every patient of this release who has gold, so it misses less in them "
                    "than in other notes. Draw candidates instead, or release notes that it has not seen."
                )
        entries = _usable(self.project, entries, study)
        if not entries.exists():
            raise ClinSynthError(
                "Every patient of this release who has gold has opted out, or is already in the study."
            )
        return entries.order_by("note_id")

    def as_dict(self) -> dict[str, Any]:
        return {"release": str(self.release.id), "notes": self.notes, "seed": self.seed}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "ReleasePlan":
        return cls(Release.objects.get(id=stored["release"]), stored["notes"], stored["seed"])


Plan = CandidatePlan | ReleasePlan


def plan_from(stored: Mapping[str, Any]) -> Plan:
    return ReleasePlan.from_dict(stored) if "release" in stored else CandidatePlan.from_dict(stored)


def spare_entries(
    project: Project, entries: QuerySet[Entry], study: Study | None, used: Sequence[int]
) -> QuerySet[Entry]:
    """Those that are about none of the patients of the notes `used`."""
    return _usable(project, entries, study).exclude(_shares_a_patient(entries, Note.objects.filter(id__in=used)))


def _usable(project: Project, entries: QuerySet[Entry], study: Study | None) -> QuerySet[Entry]:
    """Nobody who has opted out. Nor a patient who is in the study already: two releases of a note expose its leaks."""
    entries = entries.exclude(note__patient__in=opted_out(project, Note.objects.filter(id__in=entries.values("note"))))
    return entries.exclude(_shares_a_patient(entries, study.originals())) if study else entries


def _shares_a_patient(entries: QuerySet[Entry], notes: QuerySet[Note]) -> Q:
    copies = entries.filter(note__digest__in=notes.values("digest")).exclude(labels="")
    return Q(note__patient__in=notes.values("patient")) | Q(note__patient__in=copies.values("note__patient"))
