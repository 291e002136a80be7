from django.urls import reverse

from apps.base.templatetags.figures import counted
from apps.corpora.access import blinder
from apps.projects.access import OVERSEERS, Access
from apps.projects.invitations import on_acceptance
from apps.projects.steps import Step, step
from apps.readers.access import READERS, blind_notes, desks_of, own_parts, studies_for, unfinished
from apps.readers.admission import NotAdmitted, check_admitted
from apps.readers.judging.desk import Docket
from apps.readers.models import Phase, Reader
from apps.readers.progress import Standing
from apps.readers.services.enrolling import take_place

blinder(blind_notes)
on_acceptance(take_place)

_TASKS = {
    Phase.AGREEMENT.value: ("Start with the confidentiality agreement and a short lesson.", "Start"),
    Phase.LESSON.value: ("Read the short lesson on what to look for.", "Read the lesson"),
    Phase.PRACTICE.value: ("Practise on a few notes, with feedback.", "Practise"),
    Phase.STAGE_1.value: ("Stage 1: mark what you believe is real.", "Go on reading"),
    Phase.STAGE_2.value: ("Stage 2: bring your marks to exactly the number of leaks.", "Go on to stage 2"),
    Phase.CLOSING.value: ("Say how you went about it.", "Answer"),
}


@step(order=4, roles=READERS)
def read(access: Access) -> Step | None:
    steps = [_task(reader) for reader in own_parts(access, None).filter(withdrawn=False, study__closed_at=None)]
    return min(steps, key=lambda one: (one.done, one.optional), default=None)


def _task(reader: Reader) -> Step:
    title, url = f"{'Judge' if reader.study.is_judging else 'Read'}: {reader.study.name}", reader.get_absolute_url()
    if reader.phase == Phase.DONE:
        return Step(title, "You have finished. Thank you.", url, "Open", done=True)
    try:
        check_admitted(reader)
    except NotAdmitted as refusal:
        return Step(title, str(refusal), url, "Open", optional=True)
    if reader.study.is_judging:
        return _judging(reader, title)
    detail, button = _TASKS[reader.phase]
    if reader.phase == Phase.STAGE_1:
        detail += f" {counted(sum(Standing(desk).unread for desk in desks_of(reader)), 'note')} to go."
    return Step(title, detail, url, button)


def _judging(reader: Reader, title: str) -> Step:
    if reader.phase == Phase.AGREEMENT:
        return Step(title, "Start with the confidentiality agreement.", reader.get_absolute_url(), "Start")
    docket = Docket(reader)
    if waiting := docket.unanswered_after():
        url = reverse("readers:judged-note", args=[reader.study.project_id, reader.study_id, waiting.number])
        return Step(title, f"Real or synthetic? {counted(docket.to_go, 'note')} to go.", url, "Go on judging")
    return Step(title, "You have answered everything.", reader.get_absolute_url(), "Hand in")


@step(order=70, roles=OVERSEERS)
def study_readers(access: Access) -> Step | None:
    title = "Let people attack a release"
    if study := studies_for(access).exclude(id__in=unfinished(access).values("study")).first():
        readers = list(study.readers.all())
        done = sum(reader.finished for reader in readers)
        detail = f"{done:,} of {counted(len(readers), 'reader')} finished “{study.name}”."
        if done:
            return Step(
                title, detail, reverse("readers:results", args=[study.project_id, study.id, 1]), "Results", True
            )
        return Step(title, detail, study.get_absolute_url(), "Open", optional=True)
    detail = "A reader study measures how many of a tagger's misses people can tell from surrogates."
    url = reverse("readers:new", args=[access.project.id])
    return Step(title, detail, url, "Set up a study", optional=True) if access.manages else None
