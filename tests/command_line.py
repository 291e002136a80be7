import os
import subprocess
import sys


def clinsynth(*arguments, **options):
    """Run the real command in a process of its own. Unless `env` is given, its sets have another order than ours."""
    options.setdefault("env", os.environ | {"PYTHONHASHSEED": "1"})
    command = [sys.executable, "-m", "clinsynth_web", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
