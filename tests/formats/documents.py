"""Small tokenizer.json documents to load, damage and convert."""

import json

import tokenizers

from bpe_toolkit.formats.tokenizer_json import parse
from bpe_toolkit.model import BYTE_CHARACTERS, FALLBACK_TOKENS
from tests.oracles import CORPORA

TEXTS = [
    "",
    "abc ab  abab pqr",
    " It's 12345 O'CLOCK.\r\n\n\tx_y(z)  ",
    "<s>a b</s> <mask> c<|endoftext|>",
    "é e\u0301 ﬁ² 中文 жук 🙂",
    *(CORPORA.joinpath(name).read_text("utf-8")[:3000] for name in ("prose.txt", "code.txt", "multilingual.txt")),
]


def byte_level(prefix=False, regex=True):
    return {"type": "ByteLevel", "add_prefix_space": prefix, "trim_offsets": True, "use_regex": regex}


def metaspace(scheme="always", split=True):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split}


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def sequence(*members):
    return {"type": "Sequence", "pretokenizers": list(members)}


def by_pattern(*arguments):
    return sequence(split(*arguments), byte_level(regex=False))


def added(content, id=0, **flags):
    unset = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": id, "content": content, **unset, "special": True, **flags}


def template(single, pair, **ids):
    """template("x A", "A B", x=7) puts the token <x>, with id 7, before a single text."""

    def pieces(names):
        kinds = [("Sequence", name) if name in "AB" else ("SpecialToken", f"<{name}>") for name in names.split()]
        return [{kind: {"id": name, "type_id": int(name == "B")}} for kind, name in kinds]

    table = {f"<{name}>": {"id": f"<{name}>", "ids": [id], "tokens": [f"<{name}>"]} for name, id in ids.items()}
    return {"type": "TemplateProcessing", "single": pieces(single), "pair": pieces(pair), "special_tokens": table}


def document(merges="a+b ab+c", alphabet=BYTE_CHARACTERS, extra=(), model=None, **fields):
    """A byte-level tokenizer with these merges, unless fields say otherwise."""
    pairs = [merge.split("+") for merge in merges.split()]
    tokens = dict.fromkeys([*alphabet, *map("".join, pairs), *extra])
    bpe = {"type": "BPE", "vocab": {token: id for id, token in enumerate(tokens)}, "merges": pairs}
    defaults = {"version": "1.0", "added_tokens": [], "pre_tokenizer": byte_level(), "decoder": byte_level()}
    return defaults | fields | {"model": bpe | (model or {})}


def load(content):
    return parse(content if isinstance(content, bytes) else json.dumps(content).encode(), "t.json")


def oracle(content):
    return tokenizers.Tokenizer.from_str(content.decode() if isinstance(content, bytes) else json.dumps(content))


def oracle_ids(content, texts=TEXTS):
    return [encoding.ids for encoding in oracle(content).encode_batch(texts)]


def write(path, content):
    path.write_text(json.dumps(content))
    return path


# Between them, these use every component.
LAYOUTS = {
    "gpt2": document(added_tokens=[added("<|endoftext|>", 258)], post_processor=byte_level()),
    "roberta": document(
        extra=["<s>", "</s>"],
        added_tokens=[added("<s>", 258), added("</s>", 259), added("<mask>", 260, lstrip=True, normalized=True)],
        pre_tokenizer=byte_level(prefix=True),
        post_processor={
            "type": "RobertaProcessing",
            **{"sep": ["</s>", 259], "cls": ["<s>", 258], "trim_offsets": True, "add_prefix_space": True},
        },
    ),
    "llama3": document(
        extra=["pqr"],
        model={"ignore_merges": True},
        added_tokens=[added("<s>", 259)],
        normalizer={"type": "NFC"},
        pre_tokenizer=sequence(
            {"type": "Digits", "individual_digits": False}, split(r" ?\p{L}+|\d{1,2}+"), byte_level(regex=False)
        ),
        post_processor={"type": "Sequence", "processors": [byte_level(), template("s A", "s A s B", s=259)]},
    ),
    "llama2": document(
        "a+b ▁+ab",
        ["<unk>", "<s>", *FALLBACK_TOKENS, *"▁abc"],
        model={"unk_token": "<unk>", "byte_fallback": True, "fuse_unk": True},
        added_tokens=[added("<unk>"), added("<s>", 1)],
        normalizer={
            "type": "Sequence",
            "normalizers": [
                {"type": "Prepend", "prepend": "▁"},
                {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
            ],
        },
        pre_tokenizer=None,
        post_processor=template("s A", "s A s B", s=1),
        decoder={
            "type": "Sequence",
            "decoders": [
                {"type": "Replace", "pattern": {"Regex": "▁"}, "content": " "},
                {"type": "ByteFallback"},
                {"type": "Fuse"},
                {"type": "Strip", "content": " ", "start": 1, "stop": 0},
            ],
        },
    ),
    "metaspace": document(
        "a+b ▁+ab",
        ["<unk>", *"▁abc"],
        model={"unk_token": "<unk>"},
        normalizer={"type": "Strip", "strip_left": False, "strip_right": True},
        pre_tokenizer=sequence(metaspace("first"), {"type": "Punctuation", "behavior": "Contiguous"}),
        decoder=metaspace("first"),
    ),
    "t5": document(
        "a+b ▁+ab",
        ["<unk>", *"▁abc"],
        model={"unk_token": "<unk>"},
        normalizer={"type": "Sequence", "normalizers": [{"type": t} for t in ("NFKD", "StripAccents", "Lowercase")]},
        pre_tokenizer=sequence({"type": "WhitespaceSplit"}, metaspace()),
        decoder=metaspace(),
    ),
    "clip": document(
        "a+b</w> a+b",
        ["<unk>", *"abc", "a</w>", "b</w>", "c</w>"],
        model={"unk_token": "<unk>", "end_of_word_suffix": "</w>", "continuing_subword_prefix": ""},
        normalizer={"type": "Replace", "pattern": {"Regex": r"\s+"}, "content": " "},
        pre_tokenizer={"type": "Whitespace"},
        decoder={"type": "BPEDecoder", "suffix": "</w>"},
    ),
    "bert": document(
        "",
        ["[UNK]", "[CLS]", "[SEP]", *"abc", "##a", "##b", "##c", "ab", "##ab"],
        model={"unk_token": "[UNK]", "continuing_subword_prefix": "##", "merges": [["a", "##b"], ["##a", "##b"]]},
        added_tokens=[added("[CLS]", 1), added("[SEP]", 2, single_word=True, rstrip=True)],
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor={"type": "BertProcessing", "sep": ["[SEP]", 2], "cls": ["[CLS]", 1]},
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    ),
}
LENGTHS = {
    "truncation": {"max_length": 8, "strategy": "OnlyFirst", "stride": 2},
    "padding": {"strategy": {"Fixed": 9}, "direction": "Left", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"},
}
