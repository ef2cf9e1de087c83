"""Added tokens, normalization and splitting: from documents to words, for training and encoding alike."""
