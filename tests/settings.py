"""The real settings, in a throwaway home folder, with jobs run in the test's own process."""

import atexit
import os
import shutil
import tempfile

os.environ["CLINSYNTH_HOME"] = tempfile.mkdtemp(prefix="clinsynth-tests-")
atexit.register(shutil.rmtree, os.environ["CLINSYNTH_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("CLINSYNTH_TEST_DATABASE_URL", "")
os.environ["CELERY_BROKER_URL"] = ""

from clinsynth_web.settings import *  # noqa: E402, F403
from clinsynth_web.settings import DATABASES, HOME  # noqa: E402

JOBS_INLINE = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or every test client would list the static files first.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in real use: threads share a database in memory by rules of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
