"""What audit samples add to lower apps."""

from apps.annotation.services.standing import audit_watcher
from apps.corpora.access import blinder
from apps.corpora.models import Corpus
from apps.exports.services import Content, Export, ExportRefused, guard
from apps.oversight.samples.access import blind_notes, is_auditing
from apps.oversight.samples.scoring import score_note
from apps.projects.access import Access
from apps.projects.models import Role
from apps.readers.admission import NotAdmitted, Showing, gate

audit_watcher(score_note)
blinder(blind_notes)


@guard
def not_to_an_auditor(export: Export) -> None:
    subject = export.subject
    if export.content == Content.RELEASE and isinstance(subject, Corpus) and is_auditing(export.access, subject):
        raise ExportRefused("You have notes of this release to annotate blind, in an audit sample. Finish those first.")


@gate
def no_auditor_reads(showing: Showing) -> None:
    user, project = showing.reader.user, showing.study.project
    if user and project.people(Role.ANNOTATOR).filter(id=user.id).exists():
        access = Access(user, project, frozenset({Role.ANNOTATOR}))
        if any(is_auditing(access, corpus) for corpus in showing.corpora):
            raise NotAdmitted("You have some of these patients' notes to annotate, in an audit sample.")
