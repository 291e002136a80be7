"""Stops a real job at a chosen moment, so that a fault lands there on a machine of any speed."""

import json

from tests.server import wait_until

VARIABLE = "CLINSYNTH_TEST_HOLD"


class Hold:
    """Processes that are started with `variables` obey it. A job that is held is alive, and keeps its lease."""

    def __init__(self, file):
        self._file = file
        self.variables = {"DJANGO_SETTINGS_MODULE": "tests.site.holding_settings", VARIABLE: str(file)}

    def at(self, *, notes=0, steps=0, committed=True):
        """At the end of the first transaction by which running jobs have stored `notes`, or taken private `steps`."""
        draft = self._file.with_suffix(".draft")
        draft.write_text(json.dumps({"notes": notes, "steps": steps, "committed": committed}))
        draft.replace(self._file)
        return self

    def reached(self):
        wait_until(self._file.with_suffix(".reached").exists)

    def release(self):
        self._file.unlink()
