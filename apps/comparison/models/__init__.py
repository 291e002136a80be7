from apps.comparison.models.canaries import Trial
from apps.comparison.models.comparisons import Candidate, Comparison, Measurement
from apps.comparison.models.sweeps import Sweep, SweepRun

__all__ = ["Candidate", "Comparison", "Measurement", "Sweep", "SweepRun", "Trial"]
