"""Makes a site larger in every direction by copying its rows. It names few models, so it grows later ones too."""

import uuid
from graphlib import TopologicalSorter

from django.apps import apps
from django.db import IntegrityError, models, transaction

NEVER_COPIED = {"projects.Project", "audit.Entry"}


def keys_of(model):
    return [field for field in model._meta.concrete_fields if field.is_relation]


def unique_sets(model):
    meta = model._meta
    named = [
        *meta.unique_together,
        *(one.fields for one in meta.constraints if isinstance(one, models.UniqueConstraint)),
    ]
    return [[field] for field in meta.concrete_fields if field.unique] + [
        list(map(meta.get_field, one)) for one in named
    ]


class Grower:
    def __init__(self):
        own = [model for model in apps.get_models(include_auto_created=True) if model.__module__.startswith("apps.")]
        own = [model for model in own if model._meta.label not in NEVER_COPIED and not model._meta.proxy]
        needs = {model: [key.related_model for key in keys_of(model) if key.related_model != model] for model in own}
        ordered = [model for model in TopologicalSorter(needs).static_order() if model in own]
        self.rows = {model: list(model._base_manager.order_by("pk").values()) for model in ordered}
        self.leaves = [model for model in ordered if not any(model in needed for needed in needs.values())]
        self.round = 0

    def grow(self):
        """More people, with all that they made; more patients, in all that holds notes; and more childless rows."""
        for roots in ([apps.get_model("accounts.User")], [apps.get_model("corpora.Patient")], self.leaves):
            self.round += 1
            copies = {}
            for model, rows in self.rows.items():
                for row in rows:
                    moved = {
                        key.attname: copies[key.related_model, row[key.attname]]
                        for key in keys_of(model)
                        if (key.related_model, row[key.attname]) in copies
                    }
                    if (moved or model in roots) and (copy := self.copy(model, row, moved)):
                        copies[model, row[model._meta.pk.attname]] = copy.pk

    def copy(self, model, row, changes):
        """None if there can be only one."""
        for fields in unique_sets(model):
            plain = [field for field in fields if not field.is_relation and not field.choices]
            if plain and not any(field.attname in changes for field in fields):
                changes[plain[-1].attname] = self.another(plain[-1], row[plain[-1].attname])
        try:
            with transaction.atomic():
                return model._base_manager.bulk_create([model(**row | changes)])[0]
        except IntegrityError:
            return None

    def another(self, field, value):
        if value is None or isinstance(field, models.AutoField):
            return None
        if isinstance(value, uuid.UUID):
            return uuid.uuid5(value, str(self.round))
        if isinstance(value, int):
            return value + 1000 * self.round
        return f"{self.round}{value}"[: field.max_length]
