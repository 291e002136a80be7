from typing import Any

from django.db import migrations, models


def find_past_officers(apps: Any, schema_editor: Any) -> None:
    """The trail remembers the officers who have since been removed."""
    entries = apps.get_model("audit", "Entry").objects.filter(action="role.grant")
    officers = apps.get_model("projects", "Membership").objects.filter(role="officer")
    appointments = [(one.at, one.project) for one in entries if one.details.get("role") == "officer"]
    appointments += officers.values_list("created_at", "project_id")
    for at, project in sorted(appointments):
        apps.get_model("projects", "Project").objects.filter(id=project, governed_since=None).update(governed_since=at)


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial"), ("audit", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="project",
            name="governed_since",
            field=models.DateTimeField(help_text="When it got its first privacy officer. Never cleared.", null=True),
        ),
        migrations.RunPython(find_past_officers, migrations.RunPython.noop),
    ]
