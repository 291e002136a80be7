"""Audit samples: what a random sample of patients, annotated blind, says about a release that has no gold."""

from apps.oversight.samples.results import bounds_by_release, bounds_of

__all__ = ["bounds_by_release", "bounds_of"]
