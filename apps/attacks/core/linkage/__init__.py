"""Inferring patients' attributes from a release, and linking them to a population."""
