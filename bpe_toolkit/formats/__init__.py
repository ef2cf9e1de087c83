"""A Model to and from files.

Start at `loading.py`, which recognises a format and calls its reader, and at `storage.py`, which saves. The formats are
`tokenizer_json`, `gpt2_files`, `rank_file`, `tekken`, `sentencepiece` and `gguf`; `config` has a folder's other files.
"""
