"""Pipelines for training: how text becomes the words that are counted."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, byte_level_split
from bpe_toolkit.formats.component_builders import replacing, split_on
from bpe_toolkit.model import AddedToken, Component, Model, steps
from bpe_toolkit.presets import CODE_LINE_PATTERN, LINE_PATTERN, PRESETS, Preset
from bpe_toolkit.text.splitter import Splitter

# A word with the spaces before it. No merge crosses these cuts, so text that is not cut is encoded alike.
_SPACED_WORD = r"[▁ \t\n]*[^▁ \t\n]+|[▁ \t\n]+"
_TWO_WORDS = re.compile(r"[^▁\s][▁\s]+[^▁\s]")
_TOKENS_PER_EXCEPTION = 1000  # a large vocabulary of words may have a few tokens that span two


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """How text becomes words. Of the model, only the steps before BPE and the added tokens matter."""

    model: Model
    learn_special_text: bool = False
    cut_at_spaces: bool = False  # when counting only: the model itself has no split
    source_tokens: Collection[str] = ()  # of the tokenizer that it was taken from
    late_tokens: Collection[str] = ()  # special tokens from --reserve and the roles, which a counts file may lack

    @classmethod
    def of(cls, source: Model) -> "Pipeline":
        """The pipeline of a trained tokenizer, with which new tokens are like those that it has."""
        return cls(source, cut_at_spaces=_keeps_words_apart_unsplit(source), source_tokens=source.vocab)

    @property
    def cut_tokens(self) -> tuple[AddedToken, ...]:
        """The added tokens whose text is a boundary, and is not counted."""
        return () if self.learn_special_text else self.model.added_tokens

    @cached_property
    def letters(self) -> str:
        """The whole alphabet, if the pipeline treats letters as the `dna` or `protein` preset does; else empty."""
        if self.model.byte_level or self.model.normalizer is None:
            return ""
        for preset in (preset for preset in PRESETS.values() if preset.residues):
            if _words_of(self.model, preset.letters.lower()) == [preset.residues, *preset.unmerged]:
                return preset.letters
        return ""

    @property
    def vocabulary(self) -> Collection[str]:
        """The tokens that are known before training, which tell a corpus how to be read."""
        return self.letters or self.source_tokens or self.model.vocab

    def splitter(self) -> Splitter:
        model = replace(self.model, added_tokens=self.cut_tokens)
        if self.cut_at_spaces:
            splits = [*steps(model.pre_tokenizer), split_on({"Regex": _SPACED_WORD})]
            model = replace(model, pre_tokenizer={"type": "Sequence", "pretokenizers": splits})
        return Splitter(model)

    def difference(self, other: "Pipeline", ignored_tokens: Collection[str] = ()) -> str | None:
        """The part in which the two would find other words in the same text, if any."""
        ours, theirs = (
            {replace(token, id=0) for token in pipeline.cut_tokens if token.content not in ignored_tokens}
            for pipeline in (self, other)
        )
        same = {
            "normalizer": self.model.normalizer == other.model.normalizer,
            "split": (self.model.pre_tokenizer, self.cut_at_spaces) == (other.model.pre_tokenizer, other.cut_at_spaces),
            "set of special tokens": ours == theirs,
        }
        return next((part for part, equal in same.items() if not equal), None)


def preset_model(preset: Preset) -> Model:
    """A model with a preset's pipeline and special tokens, and no vocabulary."""
    tokens = tuple(AddedToken(id_, content) for id_, content in enumerate(preset.special_tokens))
    model = Model(added_tokens=tokens, unk_token=preset.unk_token)
    if preset.pattern:
        decoder = BYTE_LEVEL | {"add_prefix_space": True}  # as Hugging Face saves it; decoding disregards the flag
        return replace(model, pre_tokenizer=byte_level_split(preset.pattern), decoder=decoder)
    if preset.residues:
        split = split_on({"Regex": f"[{preset.residues}]+|[^{preset.residues}]"})
        normalizer = _upper_casing(preset.letters)
        return replace(model, normalizer=normalizer, pre_tokenizer=split, decoder={"type": "Fuse"})
    return replace(model, pre_tokenizer={"type": "Whitespace"})


def with_pattern(model: Model, pattern: str) -> Model:
    """The model with this split, in Oniguruma's syntax, in place of its own."""
    for step in steps(model.pre_tokenizer):
        if step["type"] == "Metaspace" or step.get("add_prefix_space"):
            raise OptionError(f"this pipeline's {step['type']} step adds to the text, so its split cannot be replaced")
    return replace(model, pre_tokenizer=byte_level_split(pattern) if model.byte_level else split_on({"Regex": pattern}))


def with_unicode_form(model: Model, form: str) -> Model:
    """The model with "nfc" or "nfkc" as its first normalizer, in place of either that it has."""
    first = {"type": form.upper()}
    others = [step for step in steps(model.normalizer) if step["type"] not in ("NFC", "NFKC")]
    return replace(model, normalizer={"type": "Sequence", "normalizers": [first, *others]} if others else first)


def by_lines(model: Model) -> Model:
    """The model with lines as its words, for superwords."""
    if not model.byte_level or model.continuing_subword_prefix or model.end_of_word_suffix:
        raise OptionError("superwords need a byte-level pipeline without a prefix or suffix, such as text or code")
    is_code = model.pre_tokenizer == preset_model(PRESETS["code"]).pre_tokenizer
    return with_pattern(model, CODE_LINE_PATTERN if is_code else LINE_PATTERN)


def _upper_casing(letters: str) -> Component:
    """Hugging Face has no normalizer for upper case, so each letter is replaced."""
    replacements = [replacing(letter.lower(), letter) for letter in letters if letter.isalpha()]
    return {"type": "Sequence", "normalizers": replacements}


def _keeps_words_apart_unsplit(source: Model) -> bool:
    """Whether the tokens stay within words though the pipeline has no split, as in Llama-2."""
    if source.byte_level or len(words := _words_of(source, "one two")) != 1:
        return False
    if not len(source.merges):  # only the mark for spaces tells what is meant
        return "▁" in words[0]
    if not any("▁" in token or " " in token for token in source.vocab):  # it is for sequences
        return False
    added = {token.content for token in source.added_tokens}
    spanning = sum(1 for token in source.vocab if _TWO_WORDS.search(token) and token not in added)
    return spanning * _TOKENS_PER_EXCEPTION < len(source.vocab)


def _words_of(model: Model, text: str) -> list[str]:
    """The words that the model's normalizer and pre-tokenizer make of a text."""
    data, starts, ends, *_ = Splitter(replace(model, added_tokens=())).split(Block.of(text.encode()))
    return [data[start:end].tobytes().decode() for start, end in zip(starts, ends, strict=True)]
