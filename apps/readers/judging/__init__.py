"""The study in which people judge whether notes are real or synthetic."""
