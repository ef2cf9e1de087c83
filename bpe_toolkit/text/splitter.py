"""From a block of documents to words: added tokens, normalizer, added tokens again, pre-tokenizer."""

from typing import Any, NamedTuple

from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.errors import FormatError
from bpe_toolkit.model import AddedToken, Model, steps
from bpe_toolkit.text.added_tokens import AddedTokens, TokenTables, token_tables
from bpe_toolkit.text.byte_map import ByteMap
from bpe_toolkit.text.cuts import CutFinder
from bpe_toolkit.text.edges import Prefix
from bpe_toolkit.text.matching import Split
from bpe_toolkit.text.normalizers import normalizer_steps
from bpe_toolkit.text.normalizing import normalize
from bpe_toolkit.text.pattern.compiled import Pattern
from bpe_toolkit.text.pre_tokenizers import pre_tokenizer_steps
from bpe_toolkit.text.pretokenized import PreTokenizedText, Step
from bpe_toolkit.text.rewriting import UnicodeForm
from bpe_toolkit.text.words import Words

MAX_STEPS = 256  # in the normalizer and the pre-tokenizer together; each is a pass over the text


class SimplePipeline(NamedTuple):
    """One pass of added tokens and one Isolated split: all that happens to most text, under most tokenizers.

    It does not apply to a text that holds one of the `changing_bytes` or of the `earlier_tokens`.
    """

    tokens: TokenTables
    pattern: Pattern
    changing_bytes: set[int]  # those that a normalizer may change
    earlier_tokens: TokenTables  # the first pass, if there are two


class Splitter:
    """A model's pipeline up to BPE, exactly as `tokenizers` 0.23 runs it. Safe to share between threads.

    raw_bytes: ByteLevel is the last step, and words hold their own bytes in place of BYTE_CHARACTERS.
    simple: the same pipeline in a form that one kernel can run, if it has one.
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
        first_pass, second_pass = (
            [AddedTokens(tokens, split_special_tokens)] if tokens else [] for tokens in (raw, late)
        )
        self._steps: list[Step] = [*first_pass, *normalizers, *second_pass, *pre_tokenizers]
        self.simple = _simple_pipeline([*first_pass, *second_pass], normalizers, pre_tokenizers)
        # To know which segment is the first once text may have moved, origins are needed.
        self._tracing = any(isinstance(s, Prefix) and s.first_only for s in [*normalizers, *pre_tokenizers][1:])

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

    @cached_property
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


def _simple_pipeline(
    passes: list[AddedTokens], normalizers: list[Step], pre_tokenizers: list[Step]
) -> SimplePipeline | None:
    match pre_tokenizers:
        case [Split(pattern, "Isolated")] if all(isinstance(step, UnicodeForm | ByteMap) for step in normalizers):
            # The Unicode forms leave ASCII alone.
            changing = (step.changing if isinstance(step, ByteMap) else range(128, 256) for step in normalizers)
            no_tokens = token_tables({}, False)
            *_, earlier, last = no_tokens, no_tokens, *(step.tables for step in passes)
            return SimplePipeline(last, pattern, set().union(*changing), earlier)
    return None
