from apps.oversight.checklist import checklist_of
from apps.projects.access import MANAGERS
from apps.projects.steps import add_to_checklist

add_to_checklist(checklist_of, order=20, roles=MANAGERS)
