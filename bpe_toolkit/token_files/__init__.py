"""Token files: writing a corpus's ids, and reading them back."""
