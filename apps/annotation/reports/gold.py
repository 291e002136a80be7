"""The gold so far and its frozen versions, as pages and the API show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from apps.accounts.models import User
from apps.annotation.access import annotated_corpora
from apps.annotation.models import GoldVersion
from apps.annotation.services.gold import PURPOSES, Pool, pools_of
from apps.corpora.access import entries_for, record_listing
from apps.corpora.models import Entry
from apps.projects.access import Access

HOW = {"agreement": "Both agreed", "single": "One annotation", "adjudication": "Adjudicated"}


@dataclass(frozen=True, slots=True)
class GoldSpan:
    text: str
    label: str
    made_by: list[User]
    settled_by: User | None
    settled_how: str


def pools_for(access: Access) -> list[Pool]:
    return [pool for pool in pools_of(list(annotated_corpora(access)), PURPOSES) if pool.notes]


def entries_of(access: Access, version: GoldVersion) -> QuerySet[Entry]:
    return entries_for(access, version.layer).select_related("note").order_by("note_id")


def credited(access: Access, version: GoldVersion, entries: Sequence[Entry]) -> list[tuple[Entry, list[GoldSpan]]]:
    """Each entry's spans with their text and their people. Records that the text is being shown."""
    record_listing(access, version.corpus, [entry.note for entry in entries])
    ids = {who for entry in entries for span in entry.data for who in (*span["made_by"], span["settled_by"]) if who}
    people = {str(user.id): user for user in User.objects.filter(id__in=ids)}

    def described(text: str, span: dict[str, Any]) -> GoldSpan:
        makers, settler = [people[who] for who in span["made_by"]], people.get(span["settled_by"])
        return GoldSpan(text[span["start"] : span["end"]], span["label"], makers, settler, HOW[span["settled_how"]])

    return [(entry, [described(entry.note.text, span) for span in entry.data]) for entry in entries]
