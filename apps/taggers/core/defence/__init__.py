"""What a model adds under a leak budget, so that fewer identifiers leak and those that do are hidden."""
