"""What the tokenizer classes of `transformers` take for granted, and so what their folders leave unsaid."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bpe_toolkit.formats.roles import Role
from bpe_toolkit.model import Component
from bpe_toolkit.presets import GPT2_PATTERN, PRESETS

_END = "<|endoftext|>"


class TokenizerClass(NamedTuple):
    """A class's default roles, and the pipeline that it puts around vocab.json and merges.txt if it reads those."""

    roles: Mapping[Role, str]
    pattern: str | None = None
    normalizer: Component | None = None
    adds_cls_and_sep: bool = False


_GPT2 = TokenizerClass({"bos": _END, "eos": _END, "unk": _END}, GPT2_PATTERN)
_QWEN2 = TokenizerClass({"eos": _END, "unk": _END, "pad": _END}, PRESETS["qwen2"].pattern, {"type": "NFC"})
_LLAMA = TokenizerClass({"bos": "<s>", "eos": "</s>", "unk": "<unk>"})
_ROBERTA = TokenizerClass(
    {**_LLAMA.roles, "cls": "<s>", "sep": "</s>", "pad": "<pad>", "mask": "<mask>"}, GPT2_PATTERN, adds_cls_and_sep=True
)
CLASSES = {
    "GPT2": _GPT2,
    "CodeGen": _GPT2,
    "GPTNeoX": TokenizerClass({**_GPT2.roles, "pad": "<|padding|>"}, GPT2_PATTERN, {"type": "NFC"}),
    "Qwen2": _QWEN2,
    "Qwen3_5": _QWEN2._replace(pattern=PRESETS["text"].pattern),
    "Llama": _LLAMA,
    **dict.fromkeys(("Roberta", "Bart", "Longformer", "LED", "Mvp"), _ROBERTA),
}
# These renumber the pieces of their SentencePiece model, as fairseq did.
RENUMBERING_CLASSES = (
    *("Barthez", "Bartpho", "Camembert", "M2M100", "MBart", "MBart50"),
    *("Nllb", "PLBart", "SeamlessM4T", "XGLM", "XLMRoberta"),
)

# By the model_type of a config.json: the classes that transformers 5 takes whichever one the folder names.
FORCED_CLASSES = {
    "qwen2": "Qwen2",
    **dict.fromkeys(("qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text", "qwen4_exp"), "Qwen3_5"),
    "hyperclovax_vision_v2": "GPT2",
}
_DEFAULT_CLASSES = {
    **FORCED_CLASSES,
    **dict.fromkeys(("gpt2", "gpt_neo", "gptj", "gpt_bigcode", "codegen", "opt", "phi", "starcoder2"), "GPT2"),
    **dict.fromkeys(("gpt_neox", "mamba", "mamba2", "mpt", "olmo", "olmoe", "rwkv"), "GPTNeoX"),
    **dict.fromkeys(("qwen2_moe", "qwen2_vl", "qwen2_5_vl", "qwen3", "qwen3_moe", "qwen3_next", "qwen3_vl"), "Qwen2"),
    **dict.fromkeys(("roberta", "bart", "longformer", "led", "mvp", "data2vec-text"), "Roberta"),
    "xlm-roberta": "XLMRoberta",
}


def class_name(config: Mapping[str, Any]) -> str | None:
    """The model's class that a config names, in short: "GPT2" for GPT2TokenizerFast. None for a generic class."""
    name = str(config.get("tokenizer_class") or "PreTrained").removesuffix("Fast").removesuffix("Tokenizer")
    return None if name in ("PreTrained", "TokenizersBackend", "PythonBackend") else name


def default_class(model_config: Mapping[str, Any]) -> str | None:
    """The tokenizer_class that a model's config.json stands for."""
    name = _DEFAULT_CLASSES.get(str(model_config.get("model_type")))
    return model_config.get("tokenizer_class") or (name and f"{name}Tokenizer")
