"""Token files: a corpus's ids on disk.

The modules here are the formats, and open them: start at `token_file.py`. `writers` encodes a corpus to one of them,
and `to_text` decodes it again.
"""
