"""Drawing an audit sample. It is one transaction and no job, so there is nothing to cancel."""

import random
from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction

from apps.accounts.models import User
from apps.annotation.services.audits import open_audit
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Note
from apps.corpora.schemes import scheme_of
from apps.oversight.core.audit_design import draw
from apps.oversight.models import AuditSample, SampledNote
from apps.oversight.samples.planning import MOST_NOTES, Wish, outlook_of
from apps.projects.models import Project
from apps.releases.models import Release
from apps.taggers.tagging import patients_seen_in_training

DRAWN = Action("sample.draw", "Drew an audit sample of a release")


@transaction.atomic
def draw_sample(*, actor: User, release: Release, wish: Wish, annotators: Sequence[User] = ()) -> AuditSample:
    """Every patient of the release may be drawn, those whom the tagger learnt from too: the bound is for them all."""
    project = Project.objects.select_for_update(no_key=True).get(id=release.project_id)
    outlook = outlook_of(release, wish)
    design = outlook.chosen.design
    if design.notes > MOST_NOTES:
        raise ClinSynthError(
            f"That takes {design.notes:,} notes, and a sample holds up to {MOST_NOTES:,}. Ask for a higher bound."
        )
    before = SampledNote.objects.filter(sample__in=outlook.earlier).values("note__patient")
    notes: defaultdict[int, list[int]] = defaultdict(list)
    for patient, note in release.originals().exclude(patient__in=before).values_list("patient", "id"):
        notes[patient].append(note)
    # The operating system's generator has no seed that anyone could pick, or try out beforehand.
    drawn = draw(notes, min(design.patients, len(notes)), design.cap, random.SystemRandom())
    chosen = [note for own in drawn.values() for note in own]
    rows = Note.objects.filter(id__in=chosen)
    sample = AuditSample(
        project=project,
        release=release,
        number=project.audit_samples.count() + 1,
        look=outlook.look,
        cap=design.cap,
        patient_count=len(drawn),
        note_count=len(chosen),
        wanted=wish.goal.patients,
        wanted_leak_rate=wish.goal.leak_rate,
        sizes=sorted(outlook.frame.sizes.items()),
        kinds=list(scheme_of(project).kinds.items()),
        trained_patients=patients_seen_in_training(release.tagger, rows),
        unnamed_patients=rows.filter(patient_ref=None).count(),
        created_by=actor,
    )
    sample.batch = open_audit(
        actor=actor,
        corpus=release.source,
        notes=chosen,
        name=sample.name,
        cap=design.cap,
        double_share=wish.double_share,
        annotators=annotators,
    )
    sample.save()
    SampledNote.objects.bulk_create(
        SampledNote(sample=sample, note_id=note, patient=place, patient_notes=len(notes[patient]))
        for place, (patient, own) in enumerate(drawn.items(), 1)
        for note in own
    )
    facts = {"patients": len(drawn), "notes": len(chosen), "cap": design.cap, "look": sample.look}
    DRAWN.record(actor=actor, project=project, target=sample, release=release.id, **facts)
    return sample
