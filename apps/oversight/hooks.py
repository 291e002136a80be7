"""What this app adds to lower ones. Each module registers its own as it is imported."""

import apps.oversight.approvals.hooks
import apps.oversight.checklist.hooks
import apps.oversight.samples.hooks  # noqa: F401
