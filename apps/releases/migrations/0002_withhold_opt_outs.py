"""The opt-out list used to be read by each release. Now its patients' notes are marked, for all work to see."""

import re
from typing import Any

from django.db import migrations
from django.utils import timezone


def _loosely(identifier: str) -> str:
    return re.sub(r"^(\d+)\.0+$", r"\1", identifier.strip()).casefold().lstrip("0")


def withhold(apps: Any, _: Any) -> None:
    models = ("releases.OptOut", "corpora.Patient", "corpora.PatientRow", "corpora.Note")
    opt_outs, patients, rows, notes = (apps.get_model(name)._base_manager for name in models)
    for project in set(opt_outs.values_list("project", flat=True)):
        listed = {_loosely(name) for name in opt_outs.filter(project=project).values_list("patient", flat=True)}
        table = rows.filter(project=project).values_list("patient__external_id", "record_numbers")
        by_number = {name for name, numbers in table if not listed.isdisjoint(map(_loosely, numbers))}
        named = patients.filter(project=project).exclude(external_id=None).values_list("id", "external_id")
        unnamed = notes.filter(corpus__project=project, corpus__origin="imported", patient__external_id=None)
        for patient, name in (*named, *unnamed.values_list("patient", "external_id")):
            if _loosely(name) in listed or name in by_number:
                notes.filter(patient=patient).update(withheld_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("corpora", "0004_withholding"), ("releases", "0001_initial")]

    operations = [migrations.RunPython(withhold, migrations.RunPython.noop)]
