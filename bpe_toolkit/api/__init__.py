"""The public calls, which tie the stages together."""
