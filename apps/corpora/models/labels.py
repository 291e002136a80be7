from django.db import models
from django.db.models.functions import Upper

from apps.base.models import Record
from apps.corpora.core.kinds import Kind
from apps.projects.models import Project


class Colour(models.TextChoices):
    """Named, not free: each has a class in the style sheet with enough contrast, and pages allow no inline styles."""

    ROSE = "rose"
    BLUE = "blue"
    AMBER = "amber"
    GREEN = "green"
    VIOLET = "violet"
    ORANGE = "orange"
    TEAL = "teal"
    PINK = "pink"
    LIME = "lime"
    INDIGO = "indigo"
    CYAN = "cyan"
    BROWN = "brown"
    GREY = "grey"


class Label(Record):
    """One label of a project's scheme. Spans and files refer to it by `name`; pages show its `title`."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="labels")
    name = models.CharField(max_length=100)
    title = models.CharField(max_length=100)
    kind = models.CharField(max_length=32, choices=[(kind.value, kind.caption) for kind in Kind])
    colour = models.CharField(max_length=16, choices=Colour.choices)
    key = models.CharField(max_length=1, blank=True, help_text="The key that gives this label in the editor.")
    position = models.PositiveIntegerField()

    class Meta:
        ordering = ["position", "name"]
        constraints = [
            models.UniqueConstraint("project", Upper("name"), name="one_label_a_name"),
            models.UniqueConstraint(fields=["project", "key"], condition=~models.Q(key=""), name="one_label_a_key"),
        ]

    def __str__(self) -> str:
        return self.name
