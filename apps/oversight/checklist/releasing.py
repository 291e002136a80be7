"""The steps that make a release and bound its leaks."""

from dataclasses import replace

from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted, percent
from apps.corpora.consent import withheld
from apps.corpora.models import Note
from apps.oversight.checklist.gold import waiting_for_annotators
from apps.oversight.checklist.position import Position
from apps.oversight.checklist.tagging import has_better_tagger
from apps.oversight.core import dossier
from apps.oversight.core.audit_design import Designer, best_of
from apps.oversight.core.audit_standing import State
from apps.oversight.evidence import gather
from apps.oversight.samples import goals
from apps.oversight.samples.planning import Wish, outlook_of, shape_of
from apps.projects.steps import Need, Step
from apps.releases.making import measuring
from apps.releases.models import Release
from apps.releases.services.starting import RELEASE

# Before there is a release to count them in. It hardly moves the size of a sample.
_IDENTIFIERS_A_NOTE = 10


def release(at: Position) -> Step:
    title, made = "Make a release", at.release
    if running := at.running(title, RELEASE):
        return running
    source = made.source if made else at.corpus
    url = at.url(
        "releases:new", spans=at.tagger.id if at.tagger else "rules", **({"source": source.id} if source else {})
    )
    if made is None:
        detail = "Replace the identifiers with realistic surrogates, and compare the result with the originals."
        return Step(title, detail, url, "Make a release")
    if at.tagger and has_better_tagger(at):
        return Step(title, f"{at.tagger.name} is newer than {made.name}.", url, "Release again")
    versions = at.url("releases:fixes", made.id)
    if withheld(Note.with_drafts.filter(corpus=made.corpus_id)).exists():
        return Step(title, f"Patients of {made.name} have opted out since.", versions, "Make a new version")
    if not at.is_asked_for and (fixes := made.fixes.count()):
        return Step(title, f"{made.name} has {counted(fixes, 'fix,fixes')} waiting.", versions, "Make a new version")
    detail = f"{made.name}: {counted(made.replaced, 'identifier')} replaced."
    return Step(title, detail, made.get_absolute_url(), "Open", done=True)


def audit(at: Position) -> Step:
    title, made, bounds = "Audit the release", at.release, at.bounds
    detail = "Annotators tag a random sample of its patients, blind. That bounds the leaks of all its notes."
    if made is None:
        return Step(title, detail, at.url("releases:list"), "", need=_foreseen(at))
    if bounds and at.sample and bounds.state == State.RUNNING:
        url = at.sample.get_absolute_url()
        return waiting_for_annotators(at, title, [at.sample.batch], url) or Step(title, bounds.sentence, url, "Open")
    if bounds and at.sample and at.falls_short and not at.is_asked_for:
        assert bounds.figures is not None
        detail = (
            f"{bounds.sentence} The leak rate is at most {percent(bounds.figures.leaks.upper, 2)}. That falls short of "
            "what the sample was drawn for. Train on it and release again, add a sample, or ask for an exception."
        )
        return Step(title, detail, at.sample.get_absolute_url(), "See the leaks")
    if bounds and bounds.is_measured:
        return Step(title, bounds.sentence, bounds.link, "Open", done=True)
    if bounds is None and _is_counted_whole(made):
        detail = "Not needed: all of its notes have gold that the tagger never saw, and its leaks are counted."
        return Step(title, detail, made.get_absolute_url(), "Open", done=True)
    step = Step(title, bounds.sentence if bounds else detail, at.url("oversight:new-sample", made.id), "Draw a sample")
    if at.is_asked_for:
        return step.skipped()
    try:
        chosen = outlook_of(made, Wish(goals.goal_for(at.project, at.tier, goals.evaluation_for(made)))).chosen
    except ClinSynthError as refusal:
        url = at.url("oversight:audit", made.id)
        return replace(step, detail=f"{step.detail} {refusal}", url=url, button="Open", optional=True)
    effort = chosen.effort
    return replace(step, need=Need(effort.notes, chosen.design.patients, effort.hours, bool(effort.timed_notes)))


def _is_counted_whole(made: Release) -> bool:
    """As the dashboard judges it, which knows more reasons for doubt than the count itself."""
    counted_leaks = measuring.measurement_of(made)
    if counted_leaks is None or measuring.cautions(made, counted_leaks):
        return False
    return gather(made.corpus)["leak_rate"].state == dossier.State.MEASURED


def _foreseen(at: Position) -> Need | None:
    """What an audit would take, if all of the corpus is released."""
    if at.corpus is None:
        return None
    unseen = at.evaluation if at.evaluation and not at.evaluation.seen_patients else None
    shape = shape_of(at.corpus)
    identifiers = _IDENTIFIERS_A_NOTE * shape.frame.notes_read(max(shape.frame.sizes))
    design = best_of(Designer(shape.frame, goals.goal_for(at.project, at.tier, unseen), identifiers).options())
    effort = shape.effort(at.corpus, design.notes)
    return Need(design.notes, design.patients, effort.hours, bool(effort.timed_notes))
