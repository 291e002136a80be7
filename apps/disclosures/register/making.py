"""The job that makes a copy."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.utils import timezone

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.models import in_batches
from apps.base.templatetags.figures import counted
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus, Protection
from apps.disclosures.core.datasheet import Sheet, Terms
from apps.disclosures.core.fingerprints import FINGERPRINT_SCHEME
from apps.disclosures.core.fingerprints.marking import with_marks
from apps.disclosures.core.fingerprints.reading import can_be_marked
from apps.disclosures.core.package import place_of_notes, write_package
from apps.disclosures.models import Copy
from apps.disclosures.register.copies import MAKE_COPY, export_of
from apps.disclosures.register.marking import Marker
from apps.exports.services import clear
from apps.formats.core.writing import WRITERS
from apps.jobs.kinds import job_kind
from apps.jobs.models import Job, State
from apps.jobs.run import Run
from apps.jobs.tidying import delete_in_batches
from apps.projects.access import MANAGERS, access_to
from apps.releases.models import Release
from apps.synthesis.models import Output

MADE = Action("copy.make", "Made a recipient's copy")

COPY_LIFETIME = timedelta(days=30)
UNTRACEABLE = "This copy has no fingerprint, because it has too few surrogates. Only the file's hash identifies it."


def _forget_unmade(job: Job) -> None:
    for copy in Copy.objects.filter(job=job) if job.state != State.SUCCEEDED else ():
        delete_in_batches(copy.notes.all())
        copy.delete()


@job_kind(MAKE_COPY, tidy=_forget_unmade)
def make_copy(run: Run) -> None:
    copy = Copy.objects.select_related("disclosure__approval").get(job=run.job)
    copy.job = run.job
    try:
        export = export_of(access_to(run.actor, run.project.id, MANAGERS), copy.disclosure)
    except (Http404, PermissionDenied):
        raise ClinSynthError("Whoever started this copy is no longer a manager of the project.") from None
    corpus = clear(export).subject
    assert isinstance(corpus, Corpus)
    delete_in_batches(copy.notes.all(), run.write)  # An earlier attempt's.
    release = Release.objects.filter(corpus=corpus).first()
    if release and can_be_marked(release.rules):
        copy.marked_notes = Marker(run, copy, release).mark()
    copy.note_count, copy.scheme = corpus.note_count, FINGERPRINT_SCHEME if copy.marked_notes else None

    copy.path.parent.mkdir(parents=True, exist_ok=True)
    losses = write_package(_notes(run, copy, corpus), copy.format, _sheet(copy, corpus, release), copy.path)
    with copy.path.open("rb") as file:
        copy.sha256, copy.size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    clear(export)

    summary = f"Made a copy of {counted(copy.note_count, 'note')}."
    notices = [*losses, *([UNTRACEABLE] if release and not copy.scheme else [])]
    link = copy.disclosure.get_absolute_url()
    with run.finish(summary=summary, link=link, notices=notices, copy=str(copy.id)):
        if not Copy.objects.select_for_update().filter(id=copy.id, withdrawn_at=None).exists():
            raise ClinSynthError("The copy was withdrawn while it was being made.")
        copy.disclosure.approval.refresh_from_db()
        assert copy.disclosure.approval.expires_at is not None
        copy.expires_at = min(timezone.now() + COPY_LIFETIME, copy.disclosure.approval.expires_at)
        copy.save()
        facts = {"approval": copy.disclosure.approval_id, "sha256": copy.sha256, "notes": copy.note_count}
        MADE.record(actor=run.actor, project=run.project, target=copy, **facts)


def _notes(run: Run, copy: Copy, corpus: Corpus) -> Iterator[Note]:
    done = 0
    for batch in in_batches(corpus.notes.defer("folded"), by=corpus.note_order):
        run.progress("Writing the package", done, corpus.note_count)
        marks = {one.answer_key_id: one.marks for one in copy.notes.filter(answer_key__in=[note.id for note in batch])}
        yield from (replace(note.as_core(), text=with_marks(note.text, marks.get(note.id, []))) for note in batch)
        done += len(batch)


def _sheet(copy: Copy, corpus: Corpus, release: Release | None) -> Sheet:
    approval = copy.disclosure.approval
    assert approval.expires_at is not None
    terms = Terms(
        recipient=approval.recipient.name,
        purpose=approval.purpose,
        basis=approval.get_basis_display(),
        irb_number=approval.irb_number,
        agreement_sha256=approval.agreement_sha256,
        until=timezone.localdate(approval.expires_at),
    )
    format, place = WRITERS[copy.format].title, place_of_notes(copy.format)
    sheet = Sheet(str(copy.id), timezone.localdate(), terms, corpus.note_count, format, place, policy=None)
    if release:
        return replace(
            sheet,
            policy=release.rules,
            sought=set(release.scheme.kinds.values()),
            delivery=release.delivery,
            version=release.version,
            meta_fields=release.keep_meta,
            is_marked=bool(copy.scheme),
        )
    if corpus.protection != Protection.PRIVATE:
        return sheet
    output = Output.objects.filter(corpus=corpus).select_related("generator").first()
    statement = output.generator.statement if output else None
    return replace(sheet, guarantee=statement.headline if statement else "Differentially private for each patient.")
