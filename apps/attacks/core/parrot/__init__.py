"""Attacks that try to tell a release's leaks from its surrogates."""
