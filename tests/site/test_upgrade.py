"""A database of the first release, carried through every later migration."""

import subprocess
import sys

from tests.server import site_environment

FIRST_RELEASE = """
import django
django.setup()
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from apps.corpora.models import Corpus

apps = ("accounts", "annotation", "formats", "jobs", "lab", "projects", "releases", "taggers")
released = [*((app, "0001_initial") for app in apps), ("audit", "0002_append_only"), ("corpora", "0002_people")]
old = MigrationExecutor(connection).migrate(released).apps.get_model
assert "synthesis_generator" not in connection.introspection.table_names()
user = old("accounts", "User").objects.create(username="manager")
project = old("projects", "Project").objects.create(name="Ward", language="en")
old("corpora", "Corpus")._base_manager.create(project=project, name="Notes", created_by=user, note_count=3)
"""
UPGRADE = """
call_command("migrate", verbosity=0)
corpus = Corpus.objects.get()
print((corpus.name, corpus.origin, corpus.protection, corpus.note_count, corpus.project.charges.count()))
"""


def test_a_corpus_of_the_first_release_opens_whole_and_is_not_synthetic(tmp_path):
    environment = site_environment(tmp_path / "home", DJANGO_SETTINGS_MODULE="clinsynth_web.settings")
    result = subprocess.run(
        [sys.executable, "-c", FIRST_RELEASE + UPGRADE], env=environment, capture_output=True, text=True
    )
    assert result.stdout.strip() == "('Notes', 'imported', '', 3, 0)", result.stderr
