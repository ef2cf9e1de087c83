"""Hypothesis strategies for randomly assembled pipelines, in format 1.0, and for text that exercises them."""

import json

from hypothesis import strategies as st
from tokenizers import Tokenizer

from bpe_toolkit.presets import GPT2_PATTERN, PRESETS

BEHAVIORS = ("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous")
TOKEN_TEXTS = ("<s>", "</s>", "<s>>", "[MASK]", "ab", "abc", "bc", "B", "  ", "\n", " a", "é", "中", "1")

# Characters old enough for every library to agree on, chosen to compose, expand, reorder or vanish.
_FRAGMENTS = (
    *"aabbceAB      \n\n\t\r12.,-_'<=>▁Ġ\x00\x1c\x85\xa0\u2003\u3000\u200d²éÉßİΣςжЖ中文。，ﬁ㈱한ᄒ😀क",
    *"\u0301\u0308\u0323\u0316\u0338\u0344\u093c\u093e\u094d\u0958\u0f73\u1161\u11ab\u212b\u1e69\u00a8\u09c7\u09be",
    *("'s", "the", "123", "\r\n", *TOKEN_TEXTS),
)
texts = st.lists(st.sampled_from(_FRAGMENTS), max_size=24).map("".join)

_flag = st.booleans()


def _component(kind, **settings):
    strategies = {key: v if isinstance(v, st.SearchStrategy) else st.just(v) for key, v in settings.items()}
    keys = ("type", *settings)
    return st.tuples(st.just(kind), *strategies.values()).map(lambda values: dict(zip(keys, values, strict=True)))


def _patterns(strings, regexes):
    return st.sampled_from([*({"String": s} for s in strings), *({"Regex": r} for r in regexes)])


def _stage(step, key):
    return st.one_of(st.none(), step, _component("Sequence", **{key: st.lists(step, max_size=4)}))


normalizers = _stage(
    st.one_of(
        *map(_component, ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents")),
        _component("Strip", strip_left=_flag, strip_right=_flag),
        _component("Prepend", prepend=st.sampled_from(["▁", " ", "ab"])),
        _component("Replace", pattern=_patterns("abA ", []), content=st.sampled_from("abA ")),
        _component(
            "Replace",
            pattern=_patterns([" ", "a", "ab", "  ", "é", "."], [r"\s+", " {2,}", r"\p{N}+", "^a", r"b(?=\s)"]),
            content=st.sampled_from(["", " ", "▁", "b", "aa", "é "]),
        ),
        _component(
            "BertNormalizer",
            clean_text=_flag,
            handle_chinese_chars=_flag,
            strip_accents=st.none() | _flag,
            lowercase=_flag,
        ),
    ),
    "normalizers",
)

byte_levels = _component("ByteLevel", add_prefix_space=_flag, trim_offsets=True, use_regex=_flag)

pre_tokenizers = _stage(
    st.one_of(
        byte_levels,
        *map(_component, ("Whitespace", "WhitespaceSplit", "BertPreTokenizer")),
        _component(
            "Metaspace",
            replacement=st.sampled_from("▁_"),
            prepend_scheme=st.sampled_from(["always", "first", "never"]),
            split=_flag,
        ),
        _component("Digits", individual_digits=_flag),
        _component("Punctuation", behavior=st.sampled_from(BEHAVIORS)),
        _component(
            "Split",
            pattern=_patterns(
                [" ", "-", "ab", "▁"],
                [GPT2_PATTERN, PRESETS["llama3"].pattern, r"\s+", r"\p{N}{1,3}", r"\p{L}+", r"\s+$", "a*"],
            ),
            behavior=st.sampled_from(BEHAVIORS),
            invert=_flag,
        ),
    ),
    "pretokenizers",
)

_rarely = st.sampled_from([False, False, True])
_added_token = st.fixed_dictionaries(
    {
        "content": st.sampled_from(TOKEN_TEXTS),
        **dict.fromkeys(("single_word", "lstrip", "rstrip"), _rarely),
        **dict.fromkeys(("normalized", "special"), _flag),
    }
)
added_tokens = st.lists(_added_token, max_size=4, unique_by=lambda token: token["content"]).map(
    lambda tokens: [{"id": number, **token} for number, token in enumerate(tokens, 1)]
)


def word_level(pipeline):
    """The pipeline in `tokenizers` 0.23, over a model that turns each word into id 0."""
    model = {"type": "WordLevel", "vocab": {"\ue000": 0}, "unk_token": "\ue000"}
    return Tokenizer.from_str(json.dumps({"version": "1.0", **pipeline, "model": model}))


def _is_well_defined(pipeline):
    """Leave out what `tokenizers` 0.23 leaves to chance or panics on, or where its added tokens overlap."""
    normalizer = word_level(pipeline | {"added_tokens": []}).normalizer
    for normalized in (False, True):
        tokens = [token for token in pipeline["added_tokens"] if token["normalized"] == normalized]
        keys = [normalizer.normalize_str(t["content"]) if normalized and normalizer else t["content"] for t in tokens]
        if "" in keys or len(set(keys)) < len(keys):
            return False
        if any(token["rstrip"] for token in tokens) and any(key[0].isspace() for key in keys):
            return False
    return True


# The three keys of a tokenizer.json that decide its words. Added tokens are numbered from 1.
pipelines = st.fixed_dictionaries(
    {"added_tokens": added_tokens, "normalizer": normalizers, "pre_tokenizer": pre_tokenizers}
).filter(_is_well_defined)
