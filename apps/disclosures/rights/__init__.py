"""A patient's rights: to know who holds their notes, to opt out and to be erased. And the end of a whole project."""
