"""A manager's way from unlabelled notes to an approved download, worked out from what the project holds."""

from apps.oversight.checklist import gold, releasing, signing, tagging
from apps.oversight.checklist.position import Position
from apps.projects.access import Access
from apps.projects.steps import Step


def checklist_of(access: Access) -> list[Step]:
    """The steps after the import."""
    at = Position(access)
    return [
        gold.training_gold(at),
        gold.test_gold(at),
        tagging.train(at),
        tagging.measure(at),
        releasing.release(at),
        releasing.audit(at),
        signing.approval(at),
        signing.download(at),
    ]
