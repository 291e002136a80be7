"""Canary grids and one-run audits on the site."""

from apps.comparison.canaries.evidence import Evidence, Finding, evidence_of, evidence_of_all

__all__ = ["Evidence", "Finding", "evidence_of", "evidence_of_all"]
