"""A tokenizer's summary and health."""
