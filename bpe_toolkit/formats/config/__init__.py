"""tokenizer_config.json and the files that go with it, as `transformers` reads them."""
