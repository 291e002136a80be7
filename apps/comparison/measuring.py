"""The job that makes a comparison's measurements. It makes those that are due, so a restart carries on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.comparison.board import names_of
from apps.comparison.core import crossing, inputs
from apps.comparison.core.groups import GROUPS, HEADLINES, METHOD_VERSION, QUICK_LEAKAGE, measure, on_one_thread
from apps.comparison.core.report import flags
from apps.comparison.core.results import NotComputableError, Result
from apps.comparison.evidence import MEASURE_QUICKLY, MEASURE_SLOWLY
from apps.comparison.freshness import GRID, USE_A_TAGGER, Present
from apps.comparison.models import Candidate, Comparison, Measurement
from apps.comparison.quoting import places_of
from apps.comparison.reading import Entrant, Reading, Side
from apps.comparison.services import located
from apps.corpora.models import Provenance
from apps.corpora.people import patient_table
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.synthesis import proposals
from apps.synthesis.core import store
from apps.taggers.models import UNKNOWN_PATIENTS
from apps.taggers.rule_sets import rule_set_of
from apps.taggers.tagging import load_tagger

MEASURED = Action("comparison.measure", "Measured corpora against real notes")

_USE_THE_GENERATOR = frozenset({"perplexity", "likelihood"})
# What the first table and the headline chart show comes first.
_FIRST = (*QUICK_LEAKAGE, *HEADLINES.values())


@job_kind(MEASURE_QUICKLY)
@job_kind(MEASURE_SLOWLY, training=True, resumes=True)
def measure_what_is_due(run: Run) -> None:
    comparison = run.project.comparisons.get(id=run.arguments["comparison"])
    with run.write():
        rule_set_of(run.project)
    work, groups = _Work(run, comparison), run.arguments["groups"]
    candidates = list(comparison.published())
    for candidate in candidates:
        work.measure(candidate, [name for name in dict.fromkeys((*_FIRST, *GROUPS)) if name in groups])
    if GRID in groups and candidates:
        work.cross(candidates)
    summary = f"Made {counted(work.made, 'measurement')}." if work.made else "Every measurement was up to date."
    link = comparison.get_absolute_url()
    with run.finish(summary=summary, link=link, notices=list(work.failures), comparison=str(comparison.id)):
        pass


class _Work:
    def __init__(self, run: Run, comparison: Comparison) -> None:
        self._run, self._comparison, self._present = run, comparison, Present(run.project)
        self._reading = Reading(comparison, self._present, run.progress)
        self.made, self.failures = 0, dict[str, None]()

    def measure(self, candidate: Candidate, groups: Sequence[str]) -> None:
        if not (due := [group for group in groups if self._is_due(candidate, [candidate], group)]):
            return
        try:
            entrant = self._reading.entrant(candidate)
        except NotComputableError as error:
            for group in due:
                self._store(candidate, [candidate], group, Result(reason=str(error)))
            return
        real = {"utility": self._reading.real, "leakage": entrant.made_from}
        against = {topic: self._reading.against(side, entrant.own) for topic, side in real.items()}
        for group in due:
            topic = GROUPS[group].topic
            try:
                result, places = self._result(candidate, group, against[topic], entrant, real[topic])
            except NotComputableError as error:
                self._store(candidate, [candidate], group, Result(reason=str(error)))
            except ClinSynthError as error:
                self.failures[f"{GROUPS[group].title}: {error}"] = None
                self._store(candidate, [candidate], group, Result(reason=str(error).removesuffix(".")), failed=True)
            else:
                self._store(candidate, [candidate], group, result, places=places)

    def cross(self, candidates: Sequence[Candidate]) -> None:
        if not self._is_due(None, candidates, GRID):
            return
        corpora, notices = {}, []
        for candidate, name in zip(candidates, names_of(candidates), strict=True):
            try:
                own = self._reading.entrant(candidate).own
            except NotComputableError as error:
                notices.append(f"Left out: {name}, since {error}.")
            else:
                if candidate.corpus_id != self._comparison.real_id:
                    corpora[name] = own.notes if candidate.generator else own.by_real_patient()
        sides = (self._reading.real.by_real_patient(), (), self._reading.holdout.by_real_patient())
        try:
            if not corpora:
                raise NotComputableError("there is no corpus to set against the real notes")
            with on_one_thread():
                result = crossing.measure(
                    inputs.Comparison(*sides, self._comparison.options), corpora, self._run.progress
                )
        except NotComputableError as error:
            result = Result(reason=str(error))
        self._store(None, candidates, GRID, replace(result, notices=(*result.notices, *notices)))

    def _result(
        self, candidate: Candidate, group: str, given: inputs.Comparison, entrant: Entrant, real: Side
    ) -> tuple[Result, dict[str, Any]]:
        def progress(step: str, done: int = 0, total: int | None = None) -> None:
            self._run.progress(f"{candidate.name[:100]} · {step}", done, total)

        extras, cautions = self._extras(candidate, group, real), self._cautions(group)
        given = replace(given, **extras) if extras else given
        result = measure(group, given, progress)
        if not result.reason:
            result = replace(result, notices=(*result.notices, *entrant.notices, *given.sides.notices, *cautions))
        return result, places_of(result, given, entrant.own, real)

    def _extras(self, candidate: Candidate, group: str, real: Side) -> dict[str, Any]:
        """What only some groups need, and takes time to load."""
        project, extras = self._run.project, dict[str, Any]()
        # Only an engine with no base model needs it, so `likelihood` does not name the reference model as its own.
        if option := "reference_model" if group == "likelihood" else GROUPS[group].model_option:
            options = self._comparison.options
            extras["options"] = replace(options, **{option: located(getattr(options, option), option)})  # type: ignore[arg-type]
        if group in USE_A_TAGGER:
            extras["tagger"] = load_tagger(project, self._comparison.tagger)
        if group == "identifiers":
            extras["real"] = self._reading.with_all_gold(candidate, real)
            extras["patients"] = {record.id: record for record in (row.as_core() for row in patient_table(project))}
        if group in _USE_THE_GENERATOR and (generator := candidate.generator):
            if not (generator.folder / store.MANIFEST).is_file():
                raise ClinSynthError("its generator's files are missing from the server; restore them from a backup")
            extras["generator"] = replace(store.load(generator.folder), plan=proposals.located(generator.plan))
        return extras

    def _cautions(self, group: str) -> list[str]:
        if group != "tagger":
            return []
        tagger, gold = (
            self._comparison.tagger,
            self._present.gold.get(self._comparison.holdout_id or self._comparison.real_id),
        )
        taught = set(tagger.training_notes().values_list("patient", flat=True)) if tagger else set()
        if shared := len(taught & self._reading.holdout.patients):
            raise NotComputableError(
                f"held-out patients overlap the chosen tagger's training set, with {shared:,} in both; "
                "compare with another tagger, or the built-in rules"
            )
        cautions = [f"Biased gold. {bias}" for bias in gold.biases] if gold else []
        return [*cautions, UNKNOWN_PATIENTS] if tagger and tagger.trained_elsewhere else cautions

    def _is_due(self, candidate: Candidate | None, covered: Sequence[Candidate], group: str) -> bool:
        made = (
            self._comparison.measurements.filter(candidate=candidate, group=group).select_related("provenance").first()
        )
        # Asked in any case, since it fixes the fingerprints before the notes are read.
        self._present.inputs(self._comparison, covered, group)
        self._present.settings(self._comparison, group)
        return made is None or made.failed or bool(self._present.staleness(made, self._comparison, covered))

    def _store(
        self, candidate: Candidate | None, covered: Sequence[Candidate], group: str, result: Result, **more: Any
    ) -> None:
        run, comparison = self._run, self._comparison
        rows, settings = self._present.inputs(comparison, covered, group), self._present.settings(comparison, group)
        with run.write():
            Comparison.objects.select_for_update(no_key=True).get(id=comparison.id)  # Two jobs may make the same one.
            if earlier := comparison.measurements.filter(candidate=candidate, group=group).first():
                if more.get("failed") and not earlier.failed:
                    return  # Old figures say more than none.
                before, now = (flags({group: one}) for one in (earlier.result, result))
                more["earlier_flags"] = [one for one in dict.fromkeys(earlier.earlier_flags + before) if one not in now]
                earlier.delete()
                earlier.provenance.delete()
            # With no job, it is published now, whatever becomes of this one.
            made = Provenance.record(None, f"comparison.{group}", METHOD_VERSION, inputs=rows, settings=settings)
            stored = Measurement.objects.create(
                comparison=comparison,
                candidate=candidate,
                group=group,
                figures=result.as_dict(),
                provenance=made,
                **more,
            )
            details = {"group": group, "flagged": result.flagged, "corpus": candidate.corpus_id if candidate else None}
            MEASURED.record(actor=run.actor, project=run.project, target=stored, **details)
        self.made += 1
