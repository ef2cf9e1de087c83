"""Each library's fastest documented way to do each job. Ids come as flat arrays wherever a library offers them."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

OURS, ORACLE, TOKENIZERS_1 = "bpe_toolkit", "tokenizers-0.23", "tokenizers-1.0"
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


class Library(NamedTuple):
    """A job that a library cannot do is None. No template tokens are added, and no special tokens are skipped."""

    module: str
    train: Callable | None = None  # module, text file, vocabulary size, is it DNA
    load: Callable | None = None  # module, file -> tokenizer
    encode: Callable | None = None  # tokenizer, text -> list of ids
    encode_batch: Callable | None = None  # tokenizer, texts
    encode_ordinary: Callable | None = None  # tokenizer, texts in which special tokens are only text
    spans: Callable | None = None  # tokenizer, texts
    ids_of: Callable | None = None  # what one of the last three returned -> sequences of ids, if they are checked
    encode_file: Callable | None = None  # module, tokenizer, text file
    encode_shards: Callable | None = None  # module, tokenizer, folder of JSON Lines or Parquet; writes the ids to disk
    decode: Callable | None = None  # tokenizer, list of ids -> str
    decodes_arrays: bool = False


def training_options(dna: bool) -> dict:
    """The options under which we do the job that the peers do."""
    return {"preset": "dna"} if dna else {"preset": "gpt2", "documents": "line"}


def _train_tokenizers(module, path, vocab_size, dna):
    tokenizer, splits = module.Tokenizer(module.models.BPE()), module.pre_tokenizers
    if dna:
        tokenizer.pre_tokenizer = splits.Split(module.Regex("[ACGTU]+"), "removed", invert=True)
        alphabet, special = list("ACGTUNRYSWKMBDHV-."), ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
    else:
        tokenizer.pre_tokenizer = splits.ByteLevel(add_prefix_space=False)
        alphabet, special = splits.ByteLevel.alphabet(), []
    options = {"vocab_size": vocab_size, "initial_alphabet": alphabet, "special_tokens": special}
    tokenizer.train([path], module.trainers.BpeTrainer(**options, show_progress=False))
    return tokenizer


def _train_sentencepiece(module, path, vocab_size, _dna):
    module.SentencePieceTrainer.train(
        input=path,
        model_prefix="trained",
        model_type="bpe",
        vocab_size=vocab_size,
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        num_threads=THREADS,
        minloglevel=2,
    )


def _load_tiktoken(module, path):
    """GPT-2's layout only: there, ids are ranks."""
    from tiktoken_ext.openai_public import r50k_pat_str

    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    unmap = dict(enumerate(sorted(set(range(256)) - set(visible)), 256))
    vocab = json.loads(Path(path).read_bytes())["model"]["vocab"]
    ranks = {token.translate(unmap).encode("latin-1"): rank for token, rank in vocab.items()}
    return module.Encoding("benchmark", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})


def _load_tokie(module, path):
    tokenizer = module.Tokenizer.from_file(path)
    tokenizer.threads(THREADS)
    return tokenizer


def _decode_tokie(tokenizer, ids):
    import numpy as np

    return tokenizer.decode(np.asarray(ids, np.uint32))  # it takes no list


def _encode_shards_gigatoken(module, tokenizer, folder):
    import awkward

    paths = sorted(Path(folder).iterdir())
    source = module.ParquetFileSource if paths[0].suffix == ".parquet" else module.JsonlFileSource
    awkward.to_numpy(awkward.flatten(tokenizer.encode_files(source(paths)))).tofile("tokens.bin")


def _encode_files(module, tokenizer, path):
    module.encode_files(tokenizer, [path], "tokens.npy")


LIBRARIES = {
    OURS: Library(
        "bpe_toolkit",
        train=lambda module, path, size, dna: module.train([path], vocab_size=size, **training_options(dna)),
        load=lambda module, path: module.Tokenizer.from_file(path),
        encode=lambda tokenizer, text: tokenizer.encode(text, add_special_tokens=False),
        encode_batch=lambda tokenizer, texts: tokenizer.encode_batch(texts, add_special_tokens=False),
        spans=lambda tokenizer, texts: tokenizer.encode_batch(texts, add_special_tokens=False, spans=True),
        encode_ordinary=lambda tokenizer, texts: tokenizer.encode_batch(
            texts, add_special_tokens=False, split_special_tokens=True
        ),
        ids_of=lambda batch: [batch.ids],
        encode_file=_encode_files,
        encode_shards=_encode_files,
        decode=lambda tokenizer, ids: tokenizer.decode(ids),
        decodes_arrays=True,
    ),
    "gigabpe": Library(
        "gigabpe",
        train=lambda module, path, size, _: module.train_bpe([path], size, pretokenizer="bytelevel"),
    ),
    "gigatoken": Library(
        "gigatoken",
        train=lambda module, path, size, _: module.train_bpe(Path(path), size, [], separator=b"\n"),
        load=lambda module, path: module.Tokenizer(path),
        encode=lambda tokenizer, text: tokenizer.encode(text).tolist(),
        encode_batch=lambda tokenizer, texts: tokenizer.encode_batch(texts),
        encode_file=lambda module, tokenizer, path: tokenizer.encode_files(module.TextFileSource([path])),
        encode_shards=_encode_shards_gigatoken,
        decode=lambda tokenizer, ids: tokenizer.decode(ids).decode(errors="replace"),
        decodes_arrays=True,
    ),
    "sentencepiece": Library(
        "sentencepiece",
        train=_train_sentencepiece,
        load=lambda module, path: module.SentencePieceProcessor(model_file=path),
        encode_ordinary=lambda tokenizer, texts: tokenizer.encode(texts, num_threads=THREADS),
        ids_of=list,
    ),
    "mistral-common": Library(
        "mistral_common.tokens.tokenizers.tekken",
        load=lambda module, path: module.Tekkenizer.from_file(path),
        encode_ordinary=lambda tokenizer, texts: [tokenizer.encode(text, bos=False, eos=False) for text in texts],
        ids_of=list,
    ),
    "youtokentome": Library(
        "youtokentome",
        train=lambda module, path, size, _: module.BPE.train(path, "trained", size, n_threads=THREADS),
    ),
    TOKENIZERS_1: Library(
        "tokenizers",
        load=lambda module, path: module.Tokenizer.from_file(path).compile(),
        encode=lambda tokenizer, text: tokenizer.encode(text, add_special_tokens=False).ids,
        encode_batch=lambda tokenizer, texts: tokenizer.encode_batch(texts, add_special_tokens=False),
        decode=lambda tokenizer, ids: tokenizer.decode(ids, skip_special_tokens=False),
        decodes_arrays=True,
    ),
    "fastokens": Library(
        "fastokens",
        load=lambda module, path: module.Tokenizer.from_file(path),
        encode=lambda tokenizer, text: tokenizer.encode(text).ids,
        encode_batch=lambda tokenizer, texts: tokenizer.encode_batch_flat(texts),
        decode=lambda tokenizer, ids: tokenizer.decode(ids),
    ),
    "tokie": Library(
        "tokie",
        load=_load_tokie,
        encode=lambda tokenizer, text: tokenizer.encode(text).tolist(),
        encode_batch=lambda tokenizer, texts: tokenizer.batch(texts),
        decode=_decode_tokie,
        decodes_arrays=True,
    ),
    "tiktoken": Library(
        "tiktoken",
        load=_load_tiktoken,
        encode=lambda tokenizer, text: tokenizer.encode_ordinary(text),
        encode_batch=lambda tokenizer, texts: tokenizer.encode_ordinary_batch(texts, num_threads=THREADS),
        decode=lambda tokenizer, ids: tokenizer.decode(ids),
    ),
    ORACLE: Library(
        "tokenizers",
        train=_train_tokenizers,
        load=lambda module, path: module.Tokenizer.from_file(path),
        encode=lambda tokenizer, text: tokenizer.encode(text, add_special_tokens=False).ids,
        encode_batch=lambda tokenizer, texts: tokenizer.encode_batch_fast(texts, add_special_tokens=False),
        spans=lambda tokenizer, texts: tokenizer.encode_batch(texts, add_special_tokens=False),
        ids_of=lambda batch: (encoding.ids for encoding in batch),
        decode=lambda tokenizer, ids: tokenizer.decode(ids, skip_special_tokens=False),
    ),
}
PEERS = [name for name in LIBRARIES if name != OURS]
