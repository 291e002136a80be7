from apps.comparison.canaries.tasks import run_trial
from apps.comparison.measuring import measure_what_is_due
from apps.comparison.sweeps import follow_sweeps

__all__ = ["follow_sweeps", "measure_what_is_due", "run_trial"]
