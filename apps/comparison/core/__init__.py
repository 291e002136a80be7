"""What synthetic notes are good for, and what they give away. Start at `groups`."""
