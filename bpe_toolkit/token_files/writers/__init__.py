"""Encoding a corpus to a token file, a folder of them, a Parquet table or decimals.

`encode_corpus.py` chooses the writer. Each one has its workers turn blocks into ids with `encoded_blocks.py`. A single
output takes those in order, by `in_order.py`; for a folder, each worker writes its own shards, by `shard_writer.py`.
"""
