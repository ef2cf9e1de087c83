"""Our public calls, for the rows that compare us with ourselves. Each function prepares, and returns what is timed."""

import pickle
import shutil
from pathlib import Path

import bpe_toolkit
from bench.measuring import read_texts, remove_tokens
from bpe_toolkit import Tokenizer

SWEEP_SIZES = 8


def train(path, **options):
    return lambda: bpe_toolkit.train([path], **options).save("trained.json")


def train_from_iterator(path, **options):
    texts = read_texts(path)
    return lambda: bpe_toolkit.train_from_iterator(texts, **options)


def count(path, **options):
    return lambda: bpe_toolkit.count([path], "words.counts", **options)


def learn(path, vocab_size, threads, **options):
    bpe_toolkit.count([path], "words.counts", **options)
    return lambda: bpe_toolkit.train(["words.counts"], vocab_size=vocab_size, threads=threads, **options)


def sweep(path, **options):
    def run():
        largest = bpe_toolkit.train([path], **options)
        step = (largest.vocab_size - 256) // SWEEP_SIZES
        for index in range(SWEEP_SIZES):
            largest.truncated(largest.vocab_size - index * step).save(f"{index}.json")

    return run


def encode_batch(path, tokenizer, **options):
    loaded, texts = Tokenizer.from_file(tokenizer), read_texts(path)
    return lambda: loaded.encode_batch(texts, **options)


def encode_files(path, tokenizer, **options):
    loaded = Tokenizer.from_file(tokenizer)
    remove_tokens()
    return lambda: bpe_toolkit.encode_files(loaded, [path], "tokens.npy", **options)


def encode_to_folder(path, tokenizer, **options):
    """A folder of input shards, with an output shard for each."""
    loaded, largest = Tokenizer.from_file(tokenizer), max(file.stat().st_size for file in Path(path).iterdir())
    shutil.rmtree("tokens", ignore_errors=True)  # or the call would resume, with nothing to do
    return lambda: bpe_toolkit.encode_files(loaded, [path], Path("tokens").resolve(), shard_size=largest, **options)


def tokenize(path, tokenizer):
    loaded, texts = Tokenizer.from_file(tokenizer), read_texts(path)
    return lambda: sum(len(loaded.tokenize(text)) for text in texts)


def decode_batch(path, tokenizer):
    loaded = Tokenizer.from_file(tokenizer)
    sequences = loaded.encode_batch(read_texts(path)).tolist()
    return lambda: loaded.decode_batch(sequences)


def decode_stream(path, tokenizer):
    loaded = Tokenizer.from_file(tokenizer)
    stream, ids = loaded.decode_stream(), loaded.encode(*read_texts(path, None))
    return lambda: list(map(stream.step, ids))


def evaluate(path, tokenizer, **options):
    loaded = Tokenizer.from_file(tokenizer)
    return lambda: bpe_toolkit.evaluate([loaded], on=[path], **options)


def extend(path, tokenizer, add):
    loaded = Tokenizer.from_file(tokenizer)
    return lambda: bpe_toolkit.extend(loaded, [path], add=add)


def prune(path, tokenizer):
    loaded = Tokenizer.from_file(tokenizer)
    return lambda: bpe_toolkit.prune(loaded, [path], vocab_size=loaded.vocab_size // 2)


def save(_path, tokenizer):
    loaded = Tokenizer.from_file(tokenizer)
    return lambda: loaded.save("saved")


def pickling(_path, tokenizer):
    loaded = Tokenizer.from_file(tokenizer)
    return lambda: pickle.loads(pickle.dumps(loaded))
