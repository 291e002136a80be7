"""Nothing that holds a patient who has opted out, or has been erased, leaves or is shown to a reader."""

from collections.abc import Iterator

from django.db import models
from django.db.models import Q, QuerySet
from django.urls import reverse

from apps.attacks.models import Attack
from apps.base.core.errors import Remedy
from apps.comparison.models import Comparison
from apps.corpora.consent import withheld
from apps.corpora.models import Corpus, Layer, Note
from apps.disclosures.rights import holders
from apps.exports.services import Export, ExportRefused
from apps.lab.models import Analysis, Example, Experiment
from apps.oversight.approvals import Objection
from apps.oversight.approvals.subjects import subjects_of
from apps.oversight.models import Request
from apps.projects.models import Project
from apps.readers.admission import NotAdmitted, Showing
from apps.readers.extents import shown_corpora
from apps.readers.models import Study
from apps.releases.models import Release
from apps.synthesis.models import Generator
from apps.taggers.models import Tagger

_WHO = "a patient who has opted out or been erased"

Obstacle = tuple[str, Remedy]


def withheld_notes(project: Project) -> QuerySet[Note]:
    return withheld(Note.with_drafts.filter(corpus__project=project))


def refuse_what_holds_them(export: Export) -> None:
    project = export.access.project
    if not export.content.is_about_patients or not withheld_notes(project).exists():
        return
    if found := obstacle(project, export.subject, without_them=export.without_withheld):
        refusal = ExportRefused(found[0])
        refusal.remedies = (found[1],)
        raise refusal


def object_to_what_holds_them(request: Request) -> Iterator[Objection]:
    """Originals can be approved, since they can leave without the patient."""
    if withheld_notes(request.project).exists() and (subject := subjects_of([request]).get(request.id)):
        found = obstacle(request.project, subject.row, without_them=True)
        if found:
            yield Objection("opted-out", "Patients who opted out", found[0], found[1].url, final=True)


def stop_showing_them(showing: Showing) -> None:
    """A judge's pairs are left out one by one. A corpus under attack cannot be: its leaks were counted as a whole."""
    project, study = showing.study.project, showing.study
    if showing.reader.finished or not (notes := withheld_notes(project)).exists():
        return
    is_held = withheld(showing.corpus.notes.all(), "source").exists() if showing.corpus else _may_repeat(study, notes)
    if is_held:
        raise NotAdmitted(f"This study has notes of {_WHO}, so it cannot go on. A manager can set up a new one.")


def _may_repeat(study: Study, notes: QuerySet[Note]) -> bool:
    shown = [one.id for one in shown_corpora([study])[study]]
    return holders.unguaranteed_corpora(study.project, notes).filter(id__in=shown).exists()


def obstacle(project: Project, row: models.Model, *, without_them: bool = False) -> Obstacle | None:
    """Why this may not leave, and the way forward. `without_them` is for a file of originals that leaves them out."""
    notes = withheld_notes(project)
    stored = notes.filter(erased_at=None)

    def page(text: str, name: str) -> Remedy:
        return Remedy(text, reverse(name, args=[project.id]))

    if isinstance(row, Corpus):
        return None if without_them and row.origin == Corpus.Origin.IMPORTED else _of_corpus(project, row)
    if isinstance(row, Release | Layer):
        return obstacle(project, row.corpus, without_them=without_them)
    if isinstance(row, Tagger):
        held = row.holds_erased or holders.taggers(project, notes).filter(id=row.id).exists()
        found = f"This tagger learnt from {_WHO}. Train it again", page("Train a tagger", "taggers:train")
    elif isinstance(row, Generator):
        held = holders.generators(project, notes).filter(id=row.id).exists()
        found = f"This generator learnt from {_WHO}. Train another", page("Train a generator", "synthesis:new")
    elif isinstance(row, Study):
        held = (
            _may_repeat(row, notes) if row.is_judging else holders.studies(project, stored).filter(id=row.id).exists()
        )
        found = f"This study has notes of {_WHO}. Set up a new one", page("Reader studies", "readers:list")
    elif isinstance(row, Attack):
        held = any(some.filter(note__in=stored).exists() for some in (row.accusations, row.at_risk))
        found = f"This attack's tables quote or name {_WHO}. Run it again", Remedy("The attack", row.get_absolute_url())
    elif isinstance(row, Analysis | Experiment):
        own = Q(analysis=row) if isinstance(row, Analysis) else Q(analysis__experiment=row)
        held = Example.objects.filter(own, note__in=stored).exists()
        found = f"These errors quote {_WHO}. Run the experiment or evaluation again", page("The lab", "lab:list")
    elif isinstance(row, Comparison):
        corpora = list(row.candidates.values_list("corpus", flat=True))
        quoted = stored.filter(corpus__in=[row.real_id, row.holdout_id, *corpora], withheld_at__gte=row.created_at)
        held = quoted.exists() or holders.unguaranteed_corpora(project, notes).filter(id__in=corpora).exists()
        found = f"These tables may quote {_WHO}. Make a new comparison", page("Comparisons", "comparison:list")
    else:
        return next(filter(None, (obstacle(project, one) for one in _parts_of(row))), None)
    return (f"{found[0]}: later work leaves them out.", found[1]) if held else None


def _of_corpus(project: Project, corpus: Corpus) -> Obstacle | None:
    notes = withheld_notes(project)
    if corpus.is_synthetic:
        if holders.unguaranteed_corpora(project, notes).filter(id=corpus.id).exists():
            return (
                f"These notes have no privacy guarantee, and their generator learnt from {_WHO}. Train another "
                "generator, which will leave them out, and have it write new notes.",
                Remedy("Train a generator", reverse("synthesis:new", args=[project.id])),
            )
    elif corpus.origin == Corpus.Origin.RELEASED:
        if release := holders.releases(project, notes).filter(corpus=corpus).first():
            return (
                f"This release has notes of {_WHO}. Make its next version, which leaves them out.",
                Remedy("Make the next version", reverse("releases:fixes", args=[project.id, release.id])),
            )
    elif notes.filter(corpus=corpus, erased_at=None).exists():
        return (
            "This corpus has notes of a patient who has opted out. Export it without them: tick “Leave out patients "
            "who have opted out”, or in the API set without_opted_out.",
            Remedy("Export without them", reverse("formats:export", args=[project.id, corpus.id])),
        )
    return None


def _parts_of(row: models.Model) -> list[models.Model]:
    """So that a kind of row which is not named above is refused with whatever it was made from."""
    keys = [key for key in row._meta.concrete_fields if isinstance(key, models.ForeignKey)]
    # Not its own kind: a later version is the way to be rid of what an earlier one holds.
    parts = (getattr(row, key.name) for key in keys if key.related_model is not type(row))
    return [part for part in parts if part is not None]
