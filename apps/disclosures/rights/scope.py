"""The rows of any model that belong to a project, found by following foreign keys."""

from functools import cache
from typing import Any

from django.db import models
from django.db.models import QuerySet

from apps.projects.models import Project


@cache
def path_to_project(model: type[models.Model]) -> str | None:
    """The shortest lookup that cannot be null, or else the shortest of all. None for what belongs to the site."""
    for may_be_null in (False, True):
        paths: list[tuple[type[models.Model], tuple[str, ...]]] = [(model, ())]
        seen = {model}
        for reached, path in paths:
            if reached is Project:
                return "__".join(path) or "pk"
            for key in reached._meta.concrete_fields:
                if isinstance(key, models.ForeignKey) and (may_be_null or not key.null):
                    target = key.related_model
                    assert not isinstance(target, str)
                    if target not in seen:
                        seen.add(target)
                        paths.append((target, (*path, key.name)))
    return None


def rows_of(model: type[models.Model], project: Project) -> QuerySet[Any]:
    """Drafts and erased notes too."""
    path = path_to_project(model)
    return model._base_manager.filter(**{path: project.pk}) if path else model._base_manager.none()
