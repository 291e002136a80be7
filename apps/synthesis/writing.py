"""The job in which a finished generator writes a corpus."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora.core.notes import SYNTHETIC, Note
from apps.corpora.models import Corpus
from apps.corpora.storing import store_notes
from apps.corpora.summaries import summarise_corpus
from apps.jobs.run import Run
from apps.synthesis.core import store
from apps.synthesis.core.hips import hips_pass
from apps.synthesis.models import Generator, Output
from apps.synthesis.proposals import located

WRITTEN = Action("generator.write", "Wrote synthetic notes")

_NOTES_AT_ONCE = 500


def write_corpus(run: Run) -> None:
    given = run.arguments
    generator = Generator.objects.select_related("charge").get(id=given["generator"])
    run.progress("Loading the generator")
    notes = _notes(run, generator)
    with run.write():
        corpus = run.project.corpora.create(
            job=run.job,
            name=given["name"],
            origin=Corpus.Origin.SYNTHETIC,
            protection=generator.protection,
            created_by=run.actor,
        )
    while batch := list(islice(notes, _NOTES_AT_ONCE)):
        with run.write():
            store_notes(run.job, corpus, batch)
    summarise_corpus(corpus, run.job)
    summary = f"Wrote {counted(corpus.note_count, 'synthetic note')}, at no further cost in privacy."
    if not generator.plan.is_private:
        summary = f"Wrote {counted(corpus.note_count, 'synthetic note')}. They are not private."
    with run.finish(summary=summary, link=corpus.get_absolute_url(), corpus=str(corpus.id)):
        corpus.save()
        made = {name: given[name] for name in ("label", "sampling", "hips")}
        Output.objects.create(job=run.job, generator=generator, corpus=corpus, **made)
        WRITTEN.record(actor=run.actor, project=run.project, target=corpus, notes=corpus.note_count, hips=given["hips"])


def _notes(run: Run, generator: Generator) -> Iterator[Note]:
    given = run.arguments
    if not (generator.folder / store.MANIFEST).is_file():
        raise ClinSynthError("This generator's files are missing from the server. Restore them from a backup.")
    # The folder of models may have moved since the training.
    writer = replace(store.load(generator.folder), plan=located(generator.plan))
    notes = writer.generate(
        given["count"], label=given["label"] or None, sampling=given["sampling"], progress=run.progress
    )
    if given["hips"]:
        notes = hips_pass(notes, generator.plan.language)
    # With no patient id, none can be taken for a real patient's; with the job's, no two corpora share a note id.
    for number, note in enumerate(notes, 1):
        yield Note(f"{SYNTHETIC}-{run.job.id.hex[:8]}-{number:07}", note.text, meta={**note.meta, SYNTHETIC: True})
