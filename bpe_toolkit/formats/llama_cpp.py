"""The splits that llama.cpp has built in. A GGUF file holds no pattern: its `tokenizer.ggml.pre` names one of these.

scripts/check_llama_cpp.py compares every name with `llama-tokenize`.
"""

from typing import NamedTuple

from bpe_toolkit.model import Model, steps
from bpe_toolkit.presets import CONTRACTIONS, GPT2_PATTERN, PRESETS, SPACES

_DIGIT = r"\p{N}"
_LLAMA3, _QWEN2, _QWEN35, _O200K = (str(PRESETS[name].pattern) for name in ("llama3", "qwen2", "text", "o200k"))
_TEKKEN = _O200K.replace(f"{CONTRACTIONS}?", "").replace(r"\p{N}{1,3}", _DIGIT)
_SEED_CODER = CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1}| ?[^\s\p{L}\p{N}\r\n]+|" + SPACES
_DEEPSEEK_V3 = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|"""
    + SPACES,
)
_DEEPSEEK_CODER = r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+", _DIGIT
_FALCON = r"[\p{P}$+<=>^~|`]+", GPT2_PATTERN, "[0-9][0-9][0-9]"
_DEFAULT = r"[\p{P}$+<=>^~|]+", GPT2_PATTERN, r"\p{N}+", "[0-9][0-9][0-9]"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"


class BuiltInSplit(NamedTuple):
    """What llama.cpp does for one value of `tokenizer.ggml.pre`."""

    patterns: tuple[str, ...]  # each splits the words of the one before
    ignore_merges: bool = False
    adds_bos: bool = False  # unless the file says otherwise
    exact: bool = True  # False where llama.cpp only approximates the patterns that the models were trained with


# Of the names that run the same patterns, the best known comes first.
_FAMILIES = {
    "gpt-2 phi-2 mpt olmo jais trillion granite-docling exaone4 gigachat mellum modern-bert roberta-bpe": BuiltInSplit(
        (GPT2_PATTERN,)
    ),
    "smollm starcoder refact command-r codeshell exaone minerva-7b": BuiltInSplit((_DIGIT, GPT2_PATTERN)),
    "llama-bpe llama3 llama-v3 falcon3 falcon-h1 lfm2": BuiltInSplit((_LLAMA3,), ignore_merges=True, adds_bos=True),
    "dbrx smaug-bpe chatglm-bpe glm4": BuiltInSplit((_LLAMA3,)),
    "qwen2 deepseek-r1-qwen stablelm2 hunyuan megrez solar-open grok-2 bailingmoe bailingmoe2": BuiltInSplit((_QWEN2,)),
    "qwen35": BuiltInSplit((_QWEN35,)),
    "seed-coder": BuiltInSplit((_SEED_CODER,)),
    "deepseek-v3 hunyuan-dense": BuiltInSplit(_DEEPSEEK_V3),
    "deepseek-coder": BuiltInSplit(_DEEPSEEK_CODER),
    "falcon": BuiltInSplit(_FALCON),
    "bloom poro-chat gpt3-finnish": BuiltInSplit((_BLOOM,)),
    "viking": BuiltInSplit((_BLOOM, _DIGIT)),
    "default": BuiltInSplit(_DEFAULT),
    "tekken": BuiltInSplit((_TEKKEN,), ignore_merges=True, adds_bos=True, exact=False),
    "gpt-4o llama4 minimax-m2": BuiltInSplit((_O200K,), exact=False),
}
BUILT_IN_SPLITS = {name: split for names, split in _FAMILIES.items() for name in names.split()}

_MATCH_ALL_TEXT = (GPT2_PATTERN, _LLAMA3, _QWEN2, _QWEN35)


def pre_tokenizer_name(model: Model, ignore_merges_matters: bool = False) -> str | None:
    """The `tokenizer.ggml.pre` value with which llama.cpp runs a byte-level model's pipeline, or None if there is none.

    `ignore_merges` matters only if the merges do not lead to every token. In a freshly trained model they do.
    """
    if any(steps(model.normalizer)) or model.continuing_subword_prefix or model.end_of_word_suffix:
        return None
    for name, candidate in with_same_patterns(model).items():
        if candidate.exact and (candidate.ignore_merges == model.ignore_merges or not ignore_merges_matters):
            return name
    return None


def with_same_patterns(model: Model) -> dict[str, BuiltInSplit]:
    """The values that stand for the model's split, whether or not llama.cpp runs it exactly."""
    patterns = _patterns(model)
    return {name: candidate for name, candidate in BUILT_IN_SPLITS.items() if candidate.patterns == patterns}


def _patterns(model: Model) -> tuple[str, ...] | None:
    """The patterns by which a byte-level model splits text in turn, or None if it does anything else."""
    if not model.byte_level:
        return None
    *splits, last = steps(model.pre_tokenizer)
    if last["type"] != "ByteLevel" or last["add_prefix_space"]:
        return None
    patterns = []
    for split in splits:
        match split:
            case {"type": "Digits", "individual_digits": True}:
                patterns.append(_DIGIT)
            case {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}:
                patterns.append(pattern.replace("\r", r"\r").replace("\n", r"\n"))
            case {"pattern": {"Regex": pattern}, "behavior": "Removed", "invert": True} if pattern in _MATCH_ALL_TEXT:
                patterns.append(pattern)
            case _:
                return None
    return (*patterns, GPT2_PATTERN) if last["use_regex"] else tuple(patterns)
