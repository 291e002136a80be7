"""Causal language models: tuning them privately, and writing with them. Only `costs` is free of torch."""
