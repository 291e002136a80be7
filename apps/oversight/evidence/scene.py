"""What the measures of some releases share. Each part is loaded once for all of them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID

from django.apps import apps
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.urls import reverse

from apps.corpora.lineage import saw_a_source_of
from apps.corpora.models import Corpus, Layer, Provenance
from apps.jobs.models import UNFINISHED, Job
from apps.oversight.core.dossier import Item, Link, State
from apps.oversight.core.weighing import Result
from apps.projects.models import Project
from apps.releases.making.measuring import taggers_behind
from apps.releases.models import Fix, Measurement, Release
from apps.taggers.known import known_people
from apps.taggers.models import RuleSet, Tagger

Row = TypeVar("Row")

NEWER_GOLD = "There is newer gold for these notes."

# Releases that agree in these, and in the site rules, missed the same in any note that they share.
_RECIPE = ("source_id", "tagger_id", "layer_id", "max_leak_rate")


def grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> defaultdict[Any, list[Row]]:
    groups: defaultdict[Any, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def from_elsewhere(result: Result, why: str) -> Result:
    """It says something about other notes, and so proves nothing about these."""
    item = result.item
    return Result(replace(item, state=State.OTHER_DATA, adverse=False, cautions=(why, *item.cautions)))


def still_harmful(result: Result, why: str) -> Result:
    """It was measured elsewhere, on leaks that are in these notes too."""
    return Result(replace(from_elsewhere(result, why).item, adverse=True))


def of_version(result: Result, earlier: Release) -> Result:
    return from_elsewhere(result, f"This was measured on version {earlier.version}, which has since been corrected.")


def with_action(item: Item, action: Link) -> Item:
    return item if item.state in (State.MEASURED, State.RUNNING) else replace(item, action=action)


class Inputs:
    """The rows that some results were made from, as they are now."""

    def __init__(self, project: Project, provenances: Iterable[Provenance]) -> None:
        self._project = project
        wanted = grouped((one for made in provenances for one in made.inputs), lambda one: one["model"])
        self._fingerprints = {
            str(pk): fingerprint
            for model, own in wanted.items()
            for pk, fingerprint in apps.get_model(model)
            ._default_manager.filter(pk__in={one["id"] for one in own})
            .values_list("pk", "fingerprint")
        }

    @cached_property
    def _known(self) -> Any:
        return known_people(self._project)["known"]

    def staleness(self, made: Provenance, version: int) -> list[str]:
        """As `Provenance.staleness` judges it, but with no query of its own, and no name that someone typed."""
        changed = {one["model"] for one in made.inputs if self._fingerprints.get(one["id"]) != one["fingerprint"]}
        found = {
            "The method has changed since.": made.version != version,
            "The gold has changed since.": Layer._meta.label in changed,
            "The notes have changed since.": Corpus._meta.label in changed,
            "The tagger or its rules have changed since.": changed - {Layer._meta.label, Corpus._meta.label},
            "The patient table or the staff roster has changed since.": (
                "known" in made.settings and made.settings["known"] != self._known
            ),
        }
        return [sentence for sentence, holds in found.items() if holds]


class Scene:
    """The releases of `corpora`, with the earlier versions of each."""

    def __init__(self, project: Project, corpora: Sequence[Corpus]) -> None:
        self.project = project
        rows = Release.objects.select_related("corpus", "layer").defer("cohort", "left_out", "corpus__meta_fields")
        own = rows.filter(corpus__in=corpora).annotate(gold_id=_gold_now())
        self.releases: list[Release] = list(own)
        self._gold = {one.id: one.gold_id for one in own}
        series = rows.filter(series__in={one.series for one in self.releases}, correction__isnull=False)
        self._corrected = grouped(series.order_by("version"), lambda one: (one.series, one.delivery))
        self.with_earlier = list({one for release in self.releases for one in (release, *self.earlier(release))})

    def url(self, name: str, *arguments: Any) -> str:
        return reverse(name, args=[self.project.id, *arguments])

    def earlier(self, release: Release) -> list[Release]:
        return [one for one in self._corrected[release.series, release.delivery] if one.version < release.version]

    def is_corrected(self, release: Release) -> bool:
        return release in self._corrected[release.series, release.delivery]

    def gold_id(self, release: Release) -> UUID | None:
        gold: UUID | None = self._gold.get(release.id)
        return gold

    @cached_property
    def fixes(self) -> defaultdict[UUID, list[tuple[UUID, str]]]:
        types = Fix.objects.filter(release__in=self.with_earlier).order_by().values_list("release", "type").distinct()
        return grouped(types, lambda row: row[0])

    def is_fixed(self, release: Release) -> bool:
        return any(self.fixes[one.id] for one in self.earlier(release))

    def is_mended(self, release: Release, since: int = 1) -> bool:
        """Whether a fix, to that version or a later one, has replaced something."""
        versions = (one for one in self.earlier(release) if one.version >= since)
        return any(kind != Fix.Type.FALSE_TAG for one in versions for _, kind in self.fixes[one.id])

    def twins(self, release: Release) -> set[UUID]:
        """The ids of other series' releases by the same tagger or layer. Making one again sheds no attack."""
        by_recipe, by_series = self._kin
        return by_recipe[tuple(getattr(release, name) for name in _RECIPE)] - by_series[release.series]

    @cached_property
    def all_twins(self) -> set[UUID]:
        return set().union(*map(self.twins, self.releases))

    @cached_property
    def _kin(self) -> tuple[defaultdict[tuple[Any, ...], set[UUID]], defaultdict[UUID, set[UUID]]]:
        by_recipe: defaultdict[tuple[Any, ...], set[UUID]] = defaultdict(set)
        by_series: defaultdict[UUID, set[UUID]] = defaultdict(set)
        rows = Release.objects.filter(source__in={one.source_id for one in self.releases}).order_by()
        for release, series, *recipe in rows.values_list("id", "series", *_RECIPE):
            by_recipe[tuple(recipe)].add(release)
            by_series[series].add(release)
        return by_recipe, by_series

    def differ_in_rules(self, *releases: UUID) -> bool:
        return len({self._site_rules[one] for one in releases}) > 1

    @cached_property
    def _site_rules(self) -> dict[UUID, tuple[str, ...]]:
        rows = Release.objects.filter(id__in=self.all_twins | {one.id for one in self.releases})
        return {
            release: tuple(one["fingerprint"] for one in inputs if one["model"] == RuleSet._meta.label)
            for release, inputs in rows.order_by().values_list("id", "provenance__inputs")
        }

    def carried(self, result: Result, earlier: Release, release: Release) -> Result:
        """An attack on an earlier version. Any harm that it found stays, until a fix replaces something."""
        if self.is_mended(release, earlier.version) or not result.item.adverse:
            return of_version(result, earlier)
        why = f"This was measured on version {earlier.version}, and no leak has been fixed since."
        return still_harmful(result, why)

    @cached_property
    def taggers(self) -> dict[UUID, Tagger]:
        return taggers_behind(self.with_earlier)

    @cached_property
    def measurements(self) -> defaultdict[UUID, list[Measurement]]:
        """By the released corpus, the newest first."""
        rows = Measurement.objects.filter(corpus__in=[one.corpus_id for one in self.with_earlier])
        return grouped(rows.select_related("gold__corpus").defer("gold__corpus__meta_fields"), lambda m: m.corpus_id)

    def tagger_biases(self, release: Release) -> list[str]:
        """A ready-made model never saw these notes, but an imported one may have been trained on their export."""
        tagger = self.taggers.get(release.id)
        if tagger and tagger.trained_elsewhere and tagger.origin != Tagger.Origin.READY:
            return ["The tagger, or part of it, was trained elsewhere, perhaps on these very patients."]
        return []

    def layer_biases(self, release: Release) -> list[str]:
        """For results that knew of no tagger, since the release was made from that tagger's layer."""
        if release.layer and any(one.seen_patients for one in self.measurements[release.corpus_id][:1]):
            return ["The tagger that made the release's layer was trained on some of the patients who have gold."]
        return []

    @cached_property
    def _unfinished(self) -> list[Job]:
        return list(self.project.jobs.filter(state__in=UNFINISHED).only("kind", "arguments", "project"))

    def running(self, key: str, kind: str, release: Release) -> list[Result]:
        return [
            Result(Item.of(key, State.RUNNING, sentence="It is being measured now.", link=job.get_absolute_url()))
            for job in self._unfinished
            if job.kind == kind and release_named_by(job.arguments) == str(release.id)
        ]


def release_named_by(arguments: dict[str, Any]) -> str | None:
    plan = arguments.get("plan")
    named: str | None = (plan if isinstance(plan, dict) else arguments).get("release")
    return named


def _gold_now() -> Subquery:
    """`gold_for`, for each row of a query."""
    released = OuterRef(OuterRef(OuterRef("corpus")))
    layers = Layer.objects.filter(corpus=OuterRef("source"), origin__in=[Layer.Origin.GOLD, Layer.Origin.IMPORTED])
    others = layers.exclude(id=Coalesce(OuterRef("layer"), OuterRef("id"), output_field=Layer._meta.pk))
    return Subquery(others.filter(saw_a_source_of(released)).order_by("origin", "-created_at").values("id")[:1])
