"""From inputs to word counts."""
