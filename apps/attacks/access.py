from collections.abc import Iterable

from django.db.models import QuerySet

from apps.attacks.models import Accusation, Attack, PatientAtRisk
from apps.corpora.access import blind_to, record_listing
from apps.projects.access import OVERSEERS, Access


def attacks_for(access: Access) -> QuerySet[Attack]:
    access.require(OVERSEERS)
    rows = Attack.objects.filter(project=access.project)
    return rows.select_related("project", "release__corpus", "provenance", "created_by").defer("release__cohort")


def accusations_for(access: Access, attack: Attack) -> QuerySet[Accusation]:
    """They show where gold's spans are, so there are none from notes on which this person is to stay blind."""
    rows = attack.accusations.exclude(blind_to(access, "note__source"))
    return rows.select_related("note").defer("note__folded")


def record_accusations(access: Access, attack: Attack, shown: Iterable[Accusation]) -> None:
    record_listing(access, attack.release.corpus, dict.fromkeys(one.note for one in shown))


def at_risk_in(attack: Attack) -> QuerySet[PatientAtRisk]:
    texts = (f"{note}__{field}" for note in ("note", "note__source") for field in ("text", "folded"))
    return attack.at_risk.select_related("note__source").defer(*texts)
