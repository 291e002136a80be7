"""Canaries: a planted sentence ties an invented name to a condition, and a generator's output is searched for it."""
