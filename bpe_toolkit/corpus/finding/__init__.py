"""Which files the inputs stand for: folders, globs and URLs, less what is left out."""
