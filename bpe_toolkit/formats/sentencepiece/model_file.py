"""SentencePiece's .model files, if they hold BPE. The Model gives the ids of its `encode`, which adds no BOS or EOS."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from bpe_toolkit._runtime.collector import collection_paused
from bpe_toolkit.errors import FormatError, import_extra
from bpe_toolkit.formats.component_builders import in_sequence, replacing, split_on
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.sentencepiece.rules import rule_normalizers, space_class
from bpe_toolkit.formats.sentencepiece.safe_splits import Pair, SafeSplits, place_between, splits_before
from bpe_toolkit.formats.sentencepiece.scores import (
    SPACE_MARK,
    TokenType,
    merges_by_score,
    numbered,
    plain_normalizers,
    space_decoder,
    word_splits,
)
from bpe_toolkit.model import FALLBACK_TOKENS, AddedToken, Component, Model
from bpe_toolkit.notices import notify
from bpe_toolkit.text.pattern.cursor import escape

# The protobuf starts with its first token: field 1 and its length, and in that, field 1 and the text's length.
_FIRST_TOKEN = re.compile(rb"\n[\x03-\x7f]\n([\x01-\x7f])").match
_SCORE_OR_TYPE = b"\x15", b"\x18"  # the fields that follow the text
MAX_TOKEN_CHARACTERS = 1024  # SentencePiece trains up to 512
_OTHER_ALGORITHMS = {1: "Unigram", 3: "word", 4: "character"}


def is_sentencepiece(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a SentencePiece model."""
    found = _FIRST_TOKEN(head)
    return found is not None and head.startswith(_SCORE_OR_TYPE, found.end() + ord(found[1]))


@collection_paused()
def read_sentencepiece(data: bytes) -> Model:
    """The model in the bytes of a .model file."""
    proto = _parse(data)
    vocab = numbered(piece.piece for piece in proto.pieces)
    by_type: dict[int, dict[str, float]] = {kind: {} for kind in TokenType}
    for piece in proto.pieces:
        by_type[piece.type][piece.piece] = piece.score
    _check_types(by_type, proto.trainer_spec.byte_fallback)

    normal, symbols = by_type[TokenType.NORMAL], list(by_type[TokenType.USER_DEFINED])
    special = [*by_type[TokenType.UNKNOWN], *by_type[TokenType.CONTROL]]
    trainer, spec = proto.trainer_spec, proto.normalizer_spec
    roles = {"bos_token": trainer.bos_piece, "eos_token": trainer.eos_piece, "pad_token": trainer.pad_piece}
    adds_prefix = spec.add_dummy_prefix and not trainer.treat_whitespace_as_suffix
    normalizers = _normalizers(spec, trainer.treat_whitespace_as_suffix, symbols)
    model = Model(
        vocab,
        merges_by_score(normal, vocab),
        tuple(AddedToken(vocab[token], token) for token in special),
        normalizer={"type": "Sequence", "normalizers": normalizers},
        decoder=space_decoder(trainer.byte_fallback, adds_prefix),
        unk_token=special[0],
        fuse_unk=True,
        byte_fallback=trainer.byte_fallback,
        config={role: token for role, token in roles.items() if token in special} | {"unk_token": special[0]},
    )
    space = SPACE_MARK if spec.escape_whitespaces else " "
    if symbols and (spec.add_dummy_prefix or normalizers != plain_normalizers(adds_prefix=False)):
        model = _with_symbols_as_words(model, symbols, normal, space)
    else:
        findable = [token for token in symbols if " " not in token]  # SentencePiece looks once spaces are marks
        added = [AddedToken(vocab[token], token, normalized=True, special=False) for token in findable]
        pre_tokenizer = in_sequence(word_splits(normal, model.byte_fallback, space))
        model = replace(model, added_tokens=(*model.added_tokens, *added), pre_tokenizer=pre_tokenizer)
    return replace(model, added_tokens=tuple(sorted(model.added_tokens, key=lambda token: token.id)))


def _parse(data: bytes) -> Any:
    protobuf = import_extra("google.protobuf.message", "sentencepiece")
    schema = import_extra("sentencepiece.sentencepiece_model_pb2", "sentencepiece")
    try:
        proto = schema.ModelProto.FromString(data)
    except (protobuf.DecodeError, UnicodeDecodeError) as error:
        raise _damaged("it cannot be parsed") from error
    if not (proto.HasField("trainer_spec") and proto.HasField("normalizer_spec")):  # they follow the tokens
        raise _damaged("it ends before its settings")
    if algorithm := _OTHER_ALGORITHMS.get(proto.trainer_spec.model_type):
        raise FormatError(
            f"is a SentencePiece {algorithm} model, and only BPE is supported; use the sentencepiece library"
        )
    for number, piece in enumerate(proto.pieces):
        if not isinstance(piece.piece, str) or math.isnan(piece.score):
            raise _damaged(f"token {number:,} is not UTF-8 or has no score")
        if len(piece.piece) > MAX_TOKEN_CHARACTERS:
            raise _damaged(f"token {number:,} has over {MAX_TOKEN_CHARACTERS:,} characters")
    return proto


def _check_types(by_type: Mapping[int, Mapping[str, float]], byte_fallback: bool) -> None:
    if len(by_type[TokenType.UNKNOWN]) != 1:
        raise _damaged("it does not have exactly one unknown token")
    if set(by_type[TokenType.BYTE]) != set(FALLBACK_TOKENS if byte_fallback else ()):
        raise _damaged("its byte tokens do not agree with byte_fallback")
    for token in *by_type[TokenType.CONTROL], *by_type[TokenType.UNKNOWN]:
        if len(token) == 1:
            raise FormatError(
                f"no tokenizer.json gives its ids: the control symbol {brief(token)} is one character, which BPE would "
                "find in any text; use the sentencepiece library"
            )
    normal = by_type[TokenType.NORMAL]
    for token in by_type[TokenType.UNUSED]:
        if len(token) == 1 or any(token[:cut] in normal and token[cut:] in normal for cut in range(1, len(token))):
            raise FormatError(
                f"no list of merges gives its ids: SentencePiece makes the unused token {brief(token)}, and then takes "
                "it apart again; use the model from before its vocabulary was restricted"
            )


def _damaged(reason: str) -> FormatError:
    return FormatError(f"is a damaged SentencePiece model: {reason}; get the file again")


def _normalizers(spec: Any, marks_word_ends: bool, symbols: list[str]) -> list[Component]:
    """The rules, then the handling of spaces."""
    charsmap, collapses = spec.precompiled_charsmap, spec.remove_extra_whitespaces
    adds_prefix, adds_suffix = spec.add_dummy_prefix and not marks_word_ends, spec.add_dummy_prefix and marks_word_ends
    if not (charsmap or collapses or adds_suffix) and spec.escape_whitespaces:
        return plain_normalizers(adds_prefix)

    steps = []
    if adds_prefix:
        steps.append({"type": "Prepend", "prepend": " "})
    if adds_suffix and collapses:  # a text of nothing but spaces gets no suffix
        steps.append(replacing(rf"\A{space_class(charsmap)}+\z", "", "Regex"))
    if adds_suffix:
        steps.append(replacing(r"\z", " ", "Regex"))
    if charsmap:
        steps += rule_normalizers(spec.name, charsmap, symbols, collapses)
    if collapses:
        final_spaces = rf"[ {SPACE_MARK}]+\z" if spec.escape_whitespaces else r"[ ]+\z"
        steps += replacing(" {2,}", " ", "Regex"), replacing(final_spaces, " " if adds_suffix else "", "Regex")
    if collapses and not adds_prefix:
        steps.append(replacing(r"\A (?!\z)", "", "Regex"))
    if spec.escape_whitespaces:
        steps.append(replacing(" ", SPACE_MARK))
    return steps


def _with_symbols_as_words(model: Model, symbols: list[str], normal: Mapping[str, float], space: str) -> Model:
    """User-defined symbols as words of their own, which `ignore_merges` then looks up whole.

    Added tokens will not do: `tokenizers` puts the prefix either after each of those or into it. But `ignore_merges`
    would also look up a word such as <0x41>, so such texts are split between two characters that no token joins.
    """
    unmerged = [token for token in normal if not _merges_whole(token, normal)]
    ordinary = {*normal, *symbols}
    safe = SafeSplits(ordinary, space, model.byte_fallback)
    places = [] if unmerged else safe.usual_places()
    pairs: list[Pair] = []
    for token in model.vocab:
        if token not in ordinary and set(pairwise(token)).isdisjoint(pairs):
            if pair := next(filter(safe.separates, pairwise(token)), None):
                pairs.append(pair)
            elif len(token) > 1:
                unmerged.append(token)
    if unmerged:
        notify(
            f"Unlike SentencePiece, {brief(unmerged[0])} ({len(unmerged):,} such tokens) gets its own id where that "
            "text stands alone beside a user-defined symbol."
        )
    longest_first = "|".join(map(escape, sorted(symbols, key=len, reverse=True)))
    splits = [split_on({"Regex": longest_first}), *splits_before([*places, *map(place_between, pairs)])]
    return replace(model, pre_tokenizer=in_sequence(splits), ignore_merges=True)


def _merges_whole(token: str, scores: Mapping[str, float]) -> bool:
    """Whether SentencePiece's BPE makes the token from its own text."""
    parts = list(token)
    while len(parts) > 2:
        joins = [scores.get(left + right, -math.inf) for left, right in pairwise(parts)]
        if (best := max(joins)) == -math.inf:
            return False
        at = joins.index(best)
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return True
