"""The pipelines of well-known tokenizers."""

from dataclasses import asdict

from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.presets import PRESETS
from tests.oracles import PUBLISHED, published


def sequence(key, *members):
    return {"type": "Sequence", key: list(members)}


def split(regex, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior, "invert": invert}


def replace(old, new, kind="String"):
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def byte_level(use_regex=False):
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": use_regex}


def added(*contents, **flags):
    defaults = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return [{"id": number, "content": content} | defaults | flags for number, content in enumerate(contents, 1)]


def pipeline(tokens=(), normalizers=(), pre_tokenizers=()):
    return {
        "added_tokens": list(tokens),
        "normalizer": sequence("normalizers", *normalizers),
        "pre_tokenizer": sequence("pretokenizers", *pre_tokenizers),
    }


_NFC = {"type": "NFC"}
_CLIP = r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
_DEEPSEEK = (
    r"\p{N}{1,3}",
    "[一-龥\u3040-ゟ゠-ヿ]+",
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
)
_END = added("<|endoftext|>")

LAYOUTS = {
    "llama2": pipeline(added("<unk>", "<s>", "</s>"), [{"type": "Prepend", "prepend": "▁"}, replace(" ", "▁")]),
    "mistral": pipeline(
        added("<s>", "</s>", "[INST]"),
        [],
        [{"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}],
    ),
    "llama3": pipeline(_END, [], [split(PRESETS["llama3"].pattern), byte_level()]),
    "qwen": pipeline(_END, [_NFC], [split(PRESETS["qwen2"].pattern), byte_level()]),
    "deepseek": pipeline(added("<｜end▁of▁sentence｜>"), [], [*map(split, _DEEPSEEK), byte_level()]),
    "clip": pipeline(
        added("<|startoftext|>", "<|endoftext|>", normalized=True),
        [_NFC, replace(r"\s+", " ", "Regex"), {"type": "Lowercase"}],
        [split(_CLIP, "Removed", invert=True), byte_level(use_regex=True)],
    ),
    "falcon": pipeline(
        _END,
        [],
        [
            {"type": "Punctuation", "behavior": "Contiguous"},
            byte_level(use_regex=True),
            {"type": "Digits", "individual_digits": False},
            split("[0-9][0-9][0-9]"),
        ],
    ),
    "nfkc": pipeline(
        _END, [{"type": "NFKC"}], [{"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}]
    ),
    "bert": pipeline(
        added("[CLS]", "[SEP]"),
        [
            {
                "type": "BertNormalizer",
                "clean_text": True,
                "handle_chinese_chars": True,
                "strip_accents": None,
                "lowercase": True,
            }
        ],
        [{"type": "BertPreTokenizer"}],
    ),
    "whitespace": pipeline(added("<unk>"), [], [{"type": "Whitespace"}]),
    "dna": pipeline(
        added("[UNK]", "[CLS]", "[SEP]"),
        [replace(letter.lower(), letter) for letter in "ACGTUNRYSWKMBDHV"],
        [split("[ACGTU]+|[^ACGTU]")],
    ),
}
NAMES = (*LAYOUTS, *PUBLISHED)


def layout(name):
    if name in LAYOUTS:
        return LAYOUTS[name]
    model = load_model(published(name))
    tokens = [asdict(token) | {"id": number} for number, token in enumerate(model.added_tokens, 1)]
    return {"added_tokens": tokens, "normalizer": model.normalizer, "pre_tokenizer": model.pre_tokenizer}
