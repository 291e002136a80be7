"""A judge's own writes: their answers, and each step along their path."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.readers.admission import ways_seen
from apps.readers.judging.desk import Docket, Exhibit, check_judging
from apps.readers.models import Phase, Reader, Verdict
from apps.readers.services.reading import STEPS, locked
from apps.readers.wording import SCALES, agreement_of

SHOWN = Action("study.show", "Was shown a note to judge")
HANDED_IN = Action("study.judge", "Handed in their answers as a judge")


def show(docket: Docket, exhibit: Exhibit) -> str:
    text, note = docket.text_of(exhibit)
    reader = docket.reader
    SHOWN.record(actor=reader.user, project=reader.study.project, target=reader.study, note=note.uid)
    return text


@transaction.atomic
def save_answers(*, exhibit: Exhibit, answers: Mapping[str, Any]) -> Exhibit:
    """What is not among the `answers` stays as it was."""
    about = exhibit.verdict
    check_judging(locked(about.reader))
    changes = {name: answers[name] for name in SCALES if answers.get(name)}
    if answers.get("verdict"):
        changes["called_real"] = answers["verdict"] == "real"
    verdict, _ = Verdict.objects.update_or_create(changes, reader=about.reader, pair=about.pair, is_real=about.is_real)
    return Exhibit(exhibit.number, verdict)


@transaction.atomic
def advance(*, reader: Reader, phase: str) -> Reader:
    """Accept the agreement, or hand in. The judge names their phase: a second click must not end the next one too."""
    reader = locked(reader)
    if phase != reader.phase or reader.finished:
        raise ClinSynthError("That is not your current step.")
    if phase == Phase.AGREEMENT:
        reader.agreement, action, following = agreement_of(reader.study), STEPS[phase], Phase.STAGE_1
    elif to_go := Docket(reader).to_go:
        raise ClinSynthError(f"Answer every question first: {counted(to_go, 'note')} to go.")
    else:
        action, following = HANDED_IN, Phase.DONE
    reader.seen = ways_seen(reader)
    reader.phase, reader.began[following] = following, timezone.now().isoformat()
    reader.save()
    action.record(actor=reader.user, project=reader.study.project, target=reader)
    return reader
