"""From a block of documents to words: added tokens, normalizer, added tokens again, pre-tokenizer."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from bpe_toolkit.corpus.block import Block
from bpe_toolkit.errors import FormatError
from bpe_toolkit.model import AddedToken, Model, steps
from bpe_toolkit.text.added_tokens import AddedTokens
from bpe_toolkit.text.byte_map import ByteMap
from bpe_toolkit.text.cuts import CutFinder
from bpe_toolkit.text.edges import Prefix
from bpe_toolkit.text.matching import Split
from bpe_toolkit.text.normalizers import normalize, normalizer_steps
from bpe_toolkit.text.pattern.compiled import Pattern
from bpe_toolkit.text.pre_tokenizers import pre_tokenizer_steps
from bpe_toolkit.text.pretokenized import PreTokenizedText, Step
from bpe_toolkit.text.rewriting import UnicodeForm
from bpe_toolkit.text.words import Words

MAX_STEPS = 256  # in the normalizer and the pre-tokenizer together; each is a pass over the text


class Splitter:
    """A model's pipeline up to BPE, exactly as `tokenizers` 0.23 runs it. Safe to share between threads.

    raw_bytes: ByteLevel is the last step, and words hold their own bytes in place of BYTE_CHARACTERS.
    sole_pattern: if set, one Isolated split by it is all that happens to a text for which `needs_pipeline` is false.
    needs_pipeline: a quick test, true of every text that holds an added token or that a Unicode form may change.
    """

    def __init__(self, model: Model, split_special_tokens: bool = False) -> None:
        pipeline = Model(
            added_tokens=model.added_tokens, normalizer=model.normalizer, pre_tokenizer=model.pre_tokenizer
        )
        self._arguments = pipeline, split_special_tokens
        kinds = [step["type"] for step in steps(model.pre_tokenizer)]
        if (count := len(kinds) + len(list(steps(model.normalizer)))) > MAX_STEPS:
            raise FormatError(f"the normalizer and pre-tokenizer have {count:,} steps: use at most {MAX_STEPS}")
        self.raw_bytes = kinds[-1:] == ["ByteLevel"]

        normalizers, pre_tokenizers = normalizer_steps(model.normalizer), pre_tokenizer_steps(model.pre_tokenizer)
        raw = _by_text([token for token in model.added_tokens if not token.normalized], [], split_special_tokens)
        late = _by_text([token for token in model.added_tokens if token.normalized], normalizers, split_special_tokens)
        self._steps: list[Step] = [
            *([AddedTokens(raw, split_special_tokens)] if raw else []),
            *normalizers,
            *([AddedTokens(late, split_special_tokens)] if late else []),
            *pre_tokenizers,
        ]
        # To know which segment is the first once text may have moved, origins are needed.
        self._tracing = any(isinstance(s, Prefix) and s.first_only for s in [*normalizers, *pre_tokenizers][1:])

        self.sole_pattern: Pattern | None = None
        match pre_tokenizers:
            case [Split(pattern, "Isolated")] if all(isinstance(step, UnicodeForm | ByteMap) for step in normalizers):
                self.sole_pattern = pattern
        search = _openings([*raw, *late]).search
        # The Unicode forms leave ASCII alone.
        changing = (step.changing if isinstance(step, ByteMap) else range(128, 256) for step in normalizers)
        steady = bytes(set(range(256)).difference(*changing))
        self.needs_pipeline: Callable[[bytes], object] = (
            (lambda text: text.translate(None, steady) or search(text)) if normalizers else search
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Splitter, self._arguments

    def split(self, block: Block, origins: bool = False) -> Words:
        """The block's words. Origins stay None if no byte has moved."""
        text = PreTokenizedText(block, origins or self._tracing)
        for step in self._steps:
            step.apply(text)
        return text.words(origins)

    def find_cut(self, window: bytes) -> int | None:
        """The first index at which any document that holds this window may be cut without changing its words."""
        return self._cuts.find(window)

    @functools.cached_property
    def _cuts(self) -> CutFinder:
        return CutFinder(self._steps)


def _by_text(tokens: list[AddedToken], normalizers: list[Step], split_special: bool) -> dict[bytes, AddedToken]:
    """The tokens of one pass by their normalized text, or nothing if the pass would cut none out."""
    if all(split_special and token.special for token in tokens):
        return {}
    texts = [token.content.encode() for token in tokens]
    texts = normalize(texts, normalizers) if normalizers else texts
    # Of tokens that become the same text, the first wins.
    return {text: token for text, token in zip(texts[::-1], tokens[::-1], strict=True) if text}


def _openings(texts: Iterable[bytes]) -> re.Pattern[bytes]:
    """A pattern for the first two bytes of any of the texts."""
    seconds = defaultdict(set)
    for start in {text[:2] for text in texts}:
        seconds[start[:1]].add(start[1:])
    options = [
        re.escape(first) + (b"" if b"" in rest else b"[%s]" % re.escape(b"".join(sorted(rest))))
        for first, rest in sorted(seconds.items())
    ]
    return re.compile(b"|".join(options) or rb"\A(?!)")
