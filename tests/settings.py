"""The real settings, in a throwaway home folder, with jobs run in the test's own process."""

import atexit
import os
import shutil
import tempfile

os.environ["CLINSYNTH_HOME"] = tempfile.mkdtemp(prefix="clinsynth-tests-")
atexit.register(shutil.rmtree, os.environ["CLINSYNTH_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("CLINSYNTH_TEST_DATABASE_URL", "")
os.environ["CELERY_BROKER_URL"] = ""
os.environ["no_proxy"] = "127.0.0.1,localhost"  # The tests talk only to servers of their own.
if "PYTEST_XDIST_WORKER" in os.environ:  # Threads that wait for a core which another test holds are many times slower.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from clinsynth_web.settings import *  # noqa: E402, F403
from clinsynth_web.settings import DATABASES, HOME  # noqa: E402

JOBS_INLINE = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or every test client would list the static files first.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in real use: threads share a database in memory by rules of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
