"""A vocabulary as SentencePiece and GGUF hold it: each token with a score and a type, and no merges.

BPE then joins the neighbours that make the token with the highest score, and of equals the leftmost.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from itertools import groupby

from bpe_toolkit._runtime.arrays import Int32s
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.component_builders import replacing
from bpe_toolkit.formats.rank_file import all_splits
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.sentencepiece.safe_splits import SafeSplits, splits_before
from bpe_toolkit.formats.vocabulary import merge_rows, read_vocab
from bpe_toolkit.model import Component

SPACE_MARK = "▁"


class TokenType(IntEnum):
    """The types of token, numbered as in both formats."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


def numbered(texts: Iterable[str]) -> dict[str, int]:
    """The vocabulary in which each token's id is its position."""
    vocab: dict[str, int] = {}
    for number, text in enumerate(texts):
        if not text:
            raise FormatError(f"token {number:,} is empty; get the file again")
        if vocab.setdefault(text, number) != number:
            raise FormatError(f"tokens {vocab[text]:,} and {number:,} are both {brief(text)}; get the file again")
    if not vocab:
        raise FormatError("holds no tokens; check that it is the right file, and whole")
    return read_vocab(vocab, "tokens")


def merges_by_score(scores: Mapping[str, float], vocab: Mapping[str, int]) -> Int32s:
    """The merges that give the same ids as these scores of the normal tokens. Raises FormatError if none would.

    They are every cut of a token into two, by falling score. Models often give all runs of spaces one score. There the
    leftmost run grows first, which ranking the longer left part first reproduces.
    """
    _refuse_unknown_parts(scores)
    ranks = {token: rank for rank, token in enumerate(sorted(scores, key=scores.__getitem__, reverse=True))}
    merges: list[tuple[str, str]] = []
    for _, group in groupby(all_splits(ranks), lambda merge: scores[merge[0] + merge[1]]):
        tied = list(group)
        if len(tokens := sorted({left + right for left, right in tied})) > 1:
            if len(set("".join(tokens))) > 1:
                raise _unmatched(f"{brief(tokens[0])} and {brief(tokens[-1])} have the same score")
            tied.sort(key=lambda merge: (len(merge[0]), len(merge[1])), reverse=True)
        merges += tied
    return merge_rows(merges, vocab)


def _refuse_unknown_parts(scores: Mapping[str, float]) -> None:
    """By scores, a character that has no token can still be merged into one. A merge needs tokens for both parts."""
    unknown = set("".join(scores)).difference(scores)
    for token in scores if unknown else ():
        for character, rest in (token[0], token[1:]), (token[-1], token[:-1]):
            if character in unknown and (rest in scores or rest in unknown):
                raise _unmatched(f"{brief(token)} is made from {brief(character)}, which is not a token")


def _unmatched(reason: str) -> FormatError:
    return FormatError(f"no list of merges gives its ids: {reason}; use the model's tokenizer.json if it has one")


def plain_normalizers(adds_prefix: bool) -> list[Component]:
    """The steps of a model that only marks spaces, as Llama 2 does."""
    prefix = [{"type": "Prepend", "prepend": SPACE_MARK}] if adds_prefix else []
    return [*prefix, replacing(" ", SPACE_MARK)]


def word_splits(tokens: Iterable[str], byte_fallback: bool, space: str = SPACE_MARK) -> list[Component]:
    """The pre-tokenizer, if any, that splits text where none of these tokens could span."""
    return splits_before(SafeSplits(tokens, space, byte_fallback).usual_places())


def space_decoder(byte_fallback: bool, strips_prefix: bool) -> Component:
    """The decoder that turns marks back into spaces, and byte tokens into text."""
    decoders = [replacing(SPACE_MARK, " "), *([{"type": "ByteFallback"}] if byte_fallback else []), {"type": "Fuse"}]
    if strips_prefix:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {"type": "Sequence", "decoders": decoders}
