"""Deciding whether a simpler format gives a model's ids for every text, and finding an example if it does not.

Two tokens can become neighbours only if BPE, run on their joint text alone, arrives at just those two. So if every
token is what its own text encodes to, then any neighbours that spell a token are one of our merges, and tiktoken has
the same choices as we do at every step. If the merges are also in the order of their ids, it makes the same choice.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.encoding.reachability import unmergeable_tokens
from bpe_toolkit.errors import FormatError, import_extra
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, from_byte_level
from bpe_toolkit.formats.rank_file import RankFile, ranked_model
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.vocabulary import UTF8_BYTES, VERSION_LINE, missing_bytes
from bpe_toolkit.model import Model, steps, with_unk_token
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.pattern import translate
from bpe_toolkit.text.pattern.compiled import compile_pattern
from bpe_toolkit.text.splitter import Splitter

if TYPE_CHECKING:
    import tiktoken

logger = logging.getLogger(__name__)

_EVERYTHING = r"[\s\S]+"
_SAMPLES = (
    "a b",
    "The Cat",
    " a ",
    "acgt",
    "I'LL",
    "a.\n\nb",
    "\tx_y(z)",
    "1234567",
    " 12",
    "a  1",
    "é",
    "e\u0301",
    "ﬁ²",
    "中文",
)
_NEIGHBOURS = (*map(chr, range(32, 127)), "\n", "é", "ж", "中")
_MAX_SUSPECTS = 200  # tokens around which examples are sought


class Obstacle(NamedTuple):
    reason: str
    probes: Iterable[str] = ()  # texts that may show it
    certain: bool = True  # False if it matters only where a probe shows it


def as_rank_file(model: Model) -> RankFile:
    """What tiktoken needs to give the model's ids. Raises FormatError if nothing would do."""
    merged = set(model.merges.ravel().tolist())
    special = {token.content: token.id for token in model.added_tokens}
    as_bytes = from_byte_level if model.byte_level else str.encode
    ordinary = {t: n for t, n in model.vocab.items() if t not in special or n in merged or len(t) == 1}
    ranks = {data: number for token, number in ordinary.items() if (data := as_bytes(token)) is not None}
    pattern = _single_pattern(model)

    def obstacles() -> Iterator[Obstacle]:
        yield from _pipeline_obstacles(model)
        if not ranks:
            yield Obstacle("it needs at least one ordinary token")
        if pattern is None:
            yield Obstacle("it splits text by one pattern and nothing else", _texts(model, ranks.values()))
        elif compile_pattern(pattern).can_be_empty:
            yield Obstacle("it fails where the pattern matches an empty string")
        elif not _drops_unmatched(model) and (lost := compile_pattern(pattern).unmatched_example()) is not None:
            yield Obstacle("it would drop the text that the pattern does not match", [lost])
        yield from _added_token_obstacles(model)
        yield from _merge_obstacles(model, set(ranks.values()) - set(special.values()))

    _refuse(model, obstacles(), "tiktoken", lambda: ranked_model(ranks, pattern or GPT2_PATTERN, special))
    if lost_tokens := [token for token in ordinary if as_bytes(token) is None and token not in special]:
        logger.warning("Left out %d tokens that spell no bytes, such as %s.", len(lost_tokens), brief(lost_tokens[0]))
    _warn(model, "tiktoken")
    return RankFile(ranks, translate.to_tiktoken(pattern or ""), special)


def to_tiktoken(model: Model, name: str = "bpe_toolkit") -> "tiktoken.Encoding":
    """An Encoding whose `encode(text, allowed_special="all")` gives the model's ids, without template tokens."""
    library: Any = import_extra("tiktoken", "tiktoken")
    file = as_rank_file(model)
    return library.Encoding(name, pat_str=file.pattern, mergeable_ranks=file.ranks, special_tokens=file.special_tokens)


def check_fits_gpt2(model: Model) -> None:
    """Raise FormatError unless readers of vocab.json and merges.txt would give the model's ids."""
    lefts = [model.tokens[left] for left in model.merges[:, 0].tolist()]
    skipped = [rank for rank, left in enumerate(lefts) if left.startswith(VERSION_LINE)]

    def obstacles() -> Iterator[Obstacle]:
        yield from _pipeline_obstacles(model)
        if _single_pattern(model) != GPT2_PATTERN:
            yield Obstacle("they split text only as --preset gpt2 does", _texts(model, model.vocab.values()))
        if skipped:
            yield Obstacle(f"they skip merges that start with {VERSION_LINE}", _texts(model, model.merges[skipped, 2]))
        for number in np.unique(model.merges[:, 2]).tolist():
            if from_byte_level(model.tokens[number]) is None:
                yield Obstacle(f"merges.txt cannot hold {brief(model.tokens[number])}, which spells no bytes")
        if model.ignore_merges:
            unmade = [number for number, ids in unmergeable_tokens(model).items() if ids]
            yield Obstacle("they do not take a word that is a token whole", _texts(model, unmade), certain=False)

    def as_read() -> Model:
        merges = np.delete(model.merges, skipped, axis=0)
        return Model(model.vocab, merges, model.added_tokens, pre_tokenizer=BYTE_LEVEL)

    _refuse(model, obstacles(), "readers of GPT-2's files", as_read)
    _warn(model, "Readers of GPT-2's files")


def _single_pattern(model: Model) -> str | None:
    """The one pattern whose matches are the model's words, if there is one."""
    match list(steps(model.pre_tokenizer)):
        case [{"type": "ByteLevel", "use_regex": use_regex}]:
            return GPT2_PATTERN if use_regex else _EVERYTHING
        case [{"type": "Split", "pattern": {"Regex": pattern}} as split, {"type": "ByteLevel", "use_regex": False}]:
            return pattern if split["behavior"] == "Isolated" or _drops_unmatched(model) else None
    return None


def _drops_unmatched(model: Model) -> bool:
    return any(step.get("behavior") == "Removed" and step.get("invert") for step in steps(model.pre_tokenizer))


def _pipeline_obstacles(model: Model) -> Iterator[Obstacle]:
    if not model.byte_level:
        yield Obstacle("the tokenizer is not byte-level")
    for step in steps(model.normalizer):
        yield Obstacle(f"the normalizer {step['type']} would be lost", step.get("pattern", {}).values())
    if any(step.get("add_prefix_space") for step in steps(model.pre_tokenizer)):
        yield Obstacle("no space would be added before the text")
    if model.continuing_subword_prefix or model.end_of_word_suffix:
        yield Obstacle("the prefix or suffix of tokens would be lost")
    if (model.unk_token is not None or model.byte_fallback) and (missing := _missing_text(model)):
        yield Obstacle("bytes without a token would have no fallback", missing)


def _missing_text(model: Model) -> list[str]:
    return [chr(byte) for byte in missing_bytes(model) or () if byte in UTF8_BYTES]


def _added_token_obstacles(model: Model) -> Iterator[Obstacle]:
    """tiktoken finds special tokens in one pass, in no set order, and whatever is around them."""
    for token in model.added_tokens:
        if token.lstrip or token.rstrip or token.single_word:
            reason = f"it has no lstrip, rstrip or single_word, which {brief(token.content)} uses"
            yield Obstacle(reason, [f"a {token.content} b", f"a{token.content}b"])
    for short, long in pairwise(sorted(token.content for token in model.added_tokens)):
        if long.startswith(short):
            yield Obstacle(f"it may find {brief(short)} in the text {brief(long)}, where we take the longer token")
    first_pass = [token.content for token in model.added_tokens if not token.normalized]
    initials = {content[0] for content in first_pass}
    for late in (token.content for token in model.added_tokens if token.normalized):
        for cut in (cut for cut in range(1, len(late)) if late[cut] in initials):
            for early in (early for early in first_pass if early.startswith(late[cut : cut + len(early)])):
                reason = f"it would not look for {brief(early)} before {brief(late)}"
                yield Obstacle(reason, [late, late[:cut] + early])


def _merge_obstacles(model: Model, ranked: set[int]) -> Iterator[Obstacle]:
    """What breaks the argument at the top of this file."""
    strays = unmergeable_tokens(model)
    unmade = [number for number, ids in strays.items() if number in ranked and ids]
    if not model.ignore_merges:
        reason = "it takes a word that is a token whole, even if no merges lead to it"
        yield Obstacle(reason, _texts(model, unmade), certain=False)
    if joinable := [number for number in unmade if len(strays[number]) == 2]:
        left, right = (brief(model.tokens[number]) for number in strays[joinable[0]])
        yield Obstacle(f"it would merge {left} and {right}, and we do not", _among_neighbours(model, joinable))
    results = model.merges[~np.isin(model.merges[:, 2], list(strays)), 2]
    if len(falls := np.flatnonzero(results[1:] < results[:-1])):
        first, second = (brief(model.tokens[number]) for number in results[falls[0] : falls[0] + 2].tolist())
        reason = f"it merges in the order of ids, but {first} is made before {second} and has a higher id"
        yield Obstacle(reason, _among_neighbours(model, results[np.stack([falls, falls + 1], 1).ravel()].tolist()))


def _texts(model: Model, numbers: Iterable[int]) -> Iterator[str]:
    return ((from_byte_level(model.tokens[number]) or b"").decode(errors="ignore") for number in numbers)


def _among_neighbours(model: Model, numbers: Iterable[int]) -> Iterator[str]:
    for text in islice(_texts(model, numbers), _MAX_SUSPECTS):
        for other in (text, *_NEIGHBOURS):
            yield from (text + other, other + text, other + text + other)


def _refuse(model: Model, obstacles: Iterable[Obstacle], target: str, as_read: Callable[[], Model]) -> None:
    """Raise at the first obstacle that counts. `as_read` builds the model that the target would have."""
    for reason, probes, certain in obstacles:
        texts = [*probes, *_SAMPLES] if certain else list(probes)
        example = _example(model, as_read(), texts) if texts else ""
        if example or certain:
            raise FormatError(f"{target} would give other ids: {reason}{example}; keep it as a tokenizer.json")


def _example(ours: Model, theirs: Model, texts: list[str]) -> str:
    for text, expected, found in zip(texts, _encode(ours, texts), _encode(theirs, texts), strict=True):
        if expected is not None and found != expected:
            outcome = "unencodable" if found is None else brief(found)
            return f" ({brief(text)} would be {outcome} instead of {brief(expected)})"
    return ""


def _encode(model: Model, texts: list[str]) -> list[list[int] | None]:
    """The ids of each text, or None if it has a character that the model cannot encode."""
    failure, model = model.id_limit, with_unk_token(model)
    documents = [text.encode() for text in texts]
    block = Block(padded(*documents), offsets(np.array(list(map(len, documents)))))
    encoded = Encoder(model, Splitter(model)).encode(block)
    rows = (encoded.ids[start:end].tolist() for start, end in pairwise(encoded.starts.tolist()))
    return [None if failure in row else row for row in rows]


def _warn(model: Model, target: str) -> None:
    if any(step["type"] != "ByteLevel" and step.get("special_tokens") != {} for step in steps(model.post_processor)):
        logger.warning("%s will not add the tokens of the template: add them yourself.", target)
    if missing := _missing_text(model):
        logger.warning("%s will not be able to encode the %d bytes that have no token.", target, len(missing))
