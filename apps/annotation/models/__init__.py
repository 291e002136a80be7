from apps.annotation.models.batches import Batch, Item
from apps.annotation.models.gold import GoldVersion, Miss
from apps.annotation.models.guidelines import Guidelines
from apps.annotation.models.work import Adjudication, Assignment, Change, Draft, Question

__all__ = [
    "Adjudication",
    "Assignment",
    "Batch",
    "Change",
    "Draft",
    "GoldVersion",
    "Guidelines",
    "Item",
    "Miss",
    "Question",
]
