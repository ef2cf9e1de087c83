"""The bytes of one file, pipe or URL, decompressed and in UTF-8."""
