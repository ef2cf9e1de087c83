"""Runs under `tokenizers` 1.0 and answers the pickled requests of oracles.Tokenizers1 until its input ends."""

import functools
import pickle
import sys

import tokenizers


@functools.lru_cache(maxsize=8)
def compiled(source):
    return tokenizers.Tokenizer.from_str(source).compile()


def encode(source, texts, **options):
    tokenizer = compiled(source)
    return [tokenizer.encode(text, **options).ids for text in texts]


def decode(source, sequences, **options):
    tokenizer = compiled(source)
    return [tokenizer.decode(ids, **options) for ids in sequences]


def resave(source):
    return tokenizers.Tokenizer.from_str(source).to_str(pretty=True)


if __name__ == "__main__":
    assert tokenizers.__version__.startswith("1."), f"{sys.executable} has tokenizers {tokenizers.__version__}"
    while sys.stdin.buffer.peek():
        action, source, arguments, options = pickle.load(sys.stdin.buffer)
        try:
            answer = None, globals()[action](source, *arguments, **options)
        except BaseException as error:  # a panic in Rust is not an Exception
            answer = repr(error), None
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
