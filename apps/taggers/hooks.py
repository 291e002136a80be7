from collections.abc import Iterable

from django.urls import reverse

from apps.base.templatetags.figures import counted, percent, ratio
from apps.corpora.labels import label_use
from apps.projects.access import MANAGERS, Access
from apps.projects.models import Project
from apps.projects.steps import Step, step
from apps.taggers.access import evaluations_for, taggers_for
from apps.taggers.models import RuleSet


@label_use
def taggers(project: Project) -> Iterable[str]:
    made = project.taggers.values_list("provenance__settings", flat=True)
    return {label for facts in made for label in facts["labels"]}


@label_use
def site_rules(project: Project) -> Iterable[str]:
    stored = RuleSet.objects.filter(project=project).values_list("data", flat=True)
    return {label for rules in stored for label in (*rules["terms"], *rules["patterns"])}


@step(order=30, roles=MANAGERS)
def train_a_tagger(access: Access) -> Step:
    if tagger := taggers_for(access).first():
        learnt = f"learnt from {counted(tagger.note_count, 'note')}"
        detail = f"{tagger.name} {'was trained elsewhere' if tagger.trained_elsewhere else learnt}."
        return Step("Train a tagger", detail, tagger.get_absolute_url(), "Open", done=True)
    detail = "It learns from annotated notes to find the identifiers in new ones."
    return Step("Train a tagger", detail, reverse("taggers:train", args=[access.project.id]), "Train a tagger")


@step(order=40, roles=MANAGERS)
def evaluate_it(access: Access) -> Step:
    title, newest = "Measure what it misses", taggers_for(access).first()
    if evaluation := evaluations_for(access).filter(tagger=newest, seen_patients=0).first():
        scores = evaluation.scores
        detail = (
            f"{evaluation.tagger_name} on {evaluation.gold.corpus.name}: strict F1 {ratio(scores['strict']['f1'])}, "
            f"leak rate {percent(scores['leak_rate'], 2)}."
        )
        return Step(title, detail, evaluation.get_absolute_url(), "Open", done=True)
    detail = "Score the tagger on annotated notes of patients whom it has never seen."
    return Step(title, detail, reverse("taggers:evaluate", args=[access.project.id]), "Evaluate")
