"""The options of convert."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypedDict

from bpe_toolkit._runtime.options import Option

Target = Literal["hf", "tiktoken", "gpt2", "gguf"]
SplitPreset = Literal["text", "code", "gpt2", "gpt4", "llama3", "qwen2", "o200k"]  # the byte-level presets


class SourceOptions(TypedDict, total=False):
    """What a rank file or a vocab.json does not hold."""

    pattern: Annotated[str | None, Option("The split of a rank file or a vocab.json, in tiktoken's syntax.", "REGEX")]
    preset: Annotated[SplitPreset | None, Option("Take the pattern from this preset.")]
    special_tokens: Annotated[
        Sequence[str] | Mapping[str, int | None] | None,
        Option("A special token of such a source.", "TOKEN[=ID]", flag="--special"),
    ]


class TargetOptions(TypedDict, total=False):
    """What to write."""

    to: Annotated[Target, Option("The format to write.", default="hf")]
