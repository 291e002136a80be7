from collections.abc import Iterable

from apps.corpora.labels import label_use
from apps.projects.models import Project
from apps.taggers.models import RuleSet


@label_use
def taggers(project: Project) -> Iterable[str]:
    made = project.taggers.values_list("provenance__settings", flat=True)
    return {label for facts in made for label in facts["labels"]}


@label_use
def site_rules(project: Project) -> Iterable[str]:
    stored = RuleSet.objects.filter(project=project).values_list("data", flat=True)
    return {label for rules in stored for label in (*rules["terms"], *rules["patterns"])}
