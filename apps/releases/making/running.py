"""Makes the release that a plan describes."""

from contextlib import closing
from dataclasses import asdict
from typing import Any

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.models import refresh_statistics
from apps.base.templatetags.figures import counted
from apps.corpora import consent
from apps.corpora.models import Corpus, Note, Provenance
from apps.corpora.reading import patient_ranges
from apps.corpora.summaries import summarise_corpus
from apps.jobs.parts import share
from apps.jobs.run import Run
from apps.releases.core.cohort import Exclusion
from apps.releases.making.measuring import gold_for, measure
from apps.releases.making.parts import ReleaseParts, Totals
from apps.releases.making.spans import Failure
from apps.releases.models import RELEASE_VERSION, AnswerKey, Finding, Plan, Release
from apps.taggers.budgets import curve_of
from apps.taggers.known import known_people
from apps.taggers.tagging import inputs_of

RELEASED = Action("release.make", "Made a release")
STOPPED = Action("release.stop", "A release stopped on notes that failed")


def make_release(run: Run, plan: Plan) -> None:
    inputs = [plan.source, *([plan.layer] if plan.layer else inputs_of(run.project, plan.tagger))]
    made = {"policy": plan.policy, "max_leak_rate": plan.max_leak_rate, "keep_meta": plan.keep_meta}
    made |= known_people(run.project)
    release = _unsaved(run, plan)
    with run.write():
        corpus = release.corpus = run.project.corpora.create(
            job=run.job, name=plan.name, origin=Corpus.Origin.RELEASED, created_by=run.actor
        )
    run.progress("Preparing")
    with closing(ReleaseParts(run, plan, corpus)) as work:
        originals = work.selector.originals
        totals = Totals.of(share(run, work, patient_ranges(originals), originals.count()))
    spans, tally = work.spans, work.selector.tally(totals.census)
    if totals.failures:
        _stop(run, plan, totals.failures)
    if not tally["notes"]:
        raise ClinSynthError(f"No note is left to release. {_exclusions(tally)}".strip())

    is_same_table = known_people(run.project)["known"]["patients"] == made["known"]["patients"]
    if plan.use_table and not is_same_table and (tally["study_ids"] or tally["given_shifts"]):
        raise ClinSynthError(
            "The patient table changed while the release was being made, so its study ids and shifts may be a mix of "
            "old and new. Make it again."
        )

    run.progress("Counting")
    refresh_statistics(Note, AnswerKey, Finding)
    # An opt-out that came meanwhile cannot have seen a part that was being stored. Wait for any that is being added.
    consent.moment(run.project)
    consent.apply(run.project)
    summarise_corpus(corpus, run.job)
    if corpus.note_count != tally["notes"]:
        raise ClinSynthError("The notes changed while the release was being made. Make it again.")
    facts = work.key
    release.key_fingerprint, release.key_scheme, release.key_lists = facts.fingerprint, facts.scheme, facts.lists
    release.kinds, release.selection = list(spans.scheme.kinds.items()), tally
    release.counts, release.finding_counts = totals.counts, dict(totals.findings)
    if gold := gold_for(release):
        measure(run, release, gold)
    summary = f"Replaced {counted(release.replaced, 'identifier')} in {counted(corpus.note_count, 'note')}."
    notices = [*(spans.engine.notices if spans.engine else ()), *_notices(release)]
    ids = {"release": str(release.id), "corpus": str(corpus.id)}
    with run.finish(summary=summary, link=release.get_absolute_url(), notices=notices, **ids):
        provenance = Provenance.record(
            run.job, "release", RELEASE_VERSION, inputs=inputs, settings=made | spans.described()
        )
        if plan.corrects:  # Its spans are those that the inputs gave then.
            before = plan.corrects.provenance
            provenance.inputs, provenance.settings = before.inputs, {**before.settings, "keep_meta": plan.keep_meta}
            provenance.save()
        release.provenance = provenance
        corpus.save()
        release.save()
        numbers = {"delivery": release.delivery, "version": release.version, "fingerprint": corpus.fingerprint}
        RELEASED.record(actor=run.actor, project=run.project, target=release, **numbers)


def _unsaved(run: Run, plan: Plan) -> Release:
    release = Release(job=run.job, project=run.project, created_by=run.actor, **plan.settings())
    release.series = plan.earlier.series if plan.earlier else release.id
    release.delivery, release.version, release.corrects = plan.delivery, plan.version, plan.corrects
    if plan.max_leak_rate is not None:
        curve = curve_of(plan.tagger, plan.rules.replaced_kinds)
        point = curve.point_for(plan.max_leak_rate)
        exposed = {"patients": curve.patients, "patients_with_leak_share": point.patients_with_leak / curve.patients}
        release.budget = {**asdict(point), **exposed}
    return release


def _stop(run: Run, plan: Plan, failures: list[Failure]) -> None:
    with run.write():
        plan.failures = sorted(failures)
        plan.save(update_fields=["failures"])
        result = {"stopped": str(plan.id), "button": "See the notes that failed"}
        run.renew(link=plan.get_absolute_url(), result=result)
        STOPPED.record(actor=run.actor, project=run.project, target=plan, notes=len(failures))
    raise ClinSynthError(
        f"{counted(len(failures), 'note')} could not be released, so the release stopped. No note is ever passed "
        "through as it is: leave out what failed, and run it again."
    )


def _exclusions(tally: dict[str, Any]) -> str:
    return " ".join(f"{one.caption}: {tally['excluded'][one]:,}." for one in Exclusion if one in tally["excluded"])


def _notices(release: Release) -> list[str]:
    tally = release.selection
    found = {
        f"The scan found what may be a real identifier in {counted(release.scan_count, 'place')}. Look at that before "
        "the release leaves.": release.scan_count,
        f"Notes left out. {_exclusions(tally)}": tally["excluded"],
        f"{counted(tally['unknown_count'], 'id')} on the patient list matched no patient.": tally["unknown_count"],
    }
    return [*(sentence for sentence, holds in found.items() if holds), *tally["cautions"]]
