import random
from itertools import product

import pytest

from bpe_toolkit import Tokenizer, inspect
from bpe_toolkit.encoding.reachability import unreachable_tokens
from bpe_toolkit.model import BYTE_CHARACTERS, FALLBACK_TOKENS
from tests.formats.documents import (
    LAYOUTS,
    LENGTHS,
    added,
    by_pattern,
    byte_level,
    document,
    load,
    metaspace,
    oracle,
    oracle_ids,
    sequence,
    split,
    template,
)
from tests.oracles import FIXTURES, published, tokenizers_1

DIGITS = {"type": "Digits", "individual_digits": True}


def health(content):
    return inspect(Tokenizer(load(content)))["health"]


def test_the_summary_of_gpt2():
    report = inspect(published("openai-community/gpt2"), "Hi there")
    assert (report["vocab_size"], report["merges"], report["special_tokens"]) == (
        50257,
        50000,
        {"<|endoftext|>": 50256},
    )
    assert report["longest_tokens"][0]["text"] == "ÃÂ" * 32
    assert report["tokens"][1] == {"id": 612, "token": "Ġthere", "text": " there", "start": 2, "end": 8}
    assert not any(report["health"].values())


def test_the_health_of_the_dna_fixture():
    found = inspect(FIXTURES / "dna.json")["health"]
    assert "▁" in [token["token"] for token in found["unreachable_tokens"]]
    assert set(range(256)) - set(found["missing_bytes"]) == set(b"ACGT")
    assert "drops it silently" in found["warnings"][0]


@pytest.mark.parametrize(("prefix", "suffix"), list(product(["", "##"], ["", "</w>"])))
def test_unreachable_tokens_are_those_that_no_word_gives(prefix, suffix):
    rng, seen = random.Random(0), 0
    words = ["".join(letters) for length in range(1, 8) for letters in product("abx", repeat=length)]
    for _ in range(15):
        tokens = list(
            dict.fromkeys(start + letter + end for start in ("", prefix) for letter in "abx" for end in ("", suffix))
        )
        merges = []
        while len(merges) < 10:
            left, right = rng.choices([token for token in tokens if "x" not in token], k=2)
            result = left + right.removeprefix(prefix)
            if right.startswith(prefix) and "<" not in left and sum(map(result.count, "ab")) < 6:
                merges.append([left, right])
                tokens.append(result)
        rng.shuffle(merges)
        settings = {"merges": merges, "continuing_subword_prefix": prefix, "end_of_word_suffix": suffix}
        content = document("", tokens, model=settings, pre_tokenizer=None)
        given = {id for ids in oracle_ids(content, words) for id in ids}
        expected = sorted(set(content["model"]["vocab"].values()) - given)
        assert unreachable_tokens(load(content)) == expected
        seen += len(expected)
    assert seen


def test_tokens_that_need_no_merges_are_reachable():
    assert unreachable_tokens(load(LAYOUTS["llama2"])) == unreachable_tokens(load(LAYOUTS["roberta"])) == []
    for whole, expected in ((False, [258, 259, 260]), (True, [259, 260])):
        assert unreachable_tokens(load(document(extra=["pqr", "", "▁"], model={"ignore_merges": whole}))) == expected


STEPS = [
    *(byte_level(prefix) for prefix in (False, True)),
    *(metaspace(scheme, split) for scheme, split in (("always", True), ("first", True), ("always", False))),
    {"type": "WhitespaceSplit"},
    DIGITS,
    split("a"),
    split("[0-9][0-9][0-9]"),
]
WITHOUT_0XFF = BYTE_CHARACTERS[:-1]


def test_refusals_are_those_of_tokenizers_1():
    contents = [
        *LAYOUTS.values(),
        document("Ð+²", pre_tokenizer=sequence(byte_level(), DIGITS)),
        *(document(pre_tokenizer=sequence(*steps)) for steps in product(STEPS, repeat=2)),
        *(document(model={"dropout": p}) for p in (0.0, 0.1)),
        *(document(extra=FALLBACK_TOKENS[:n], model={"byte_fallback": True}, pre_tokenizer=None) for n in (0, 9, 256)),
        *(document(alphabet=alphabet, model={"unk_token": "<u>"}) for alphabet in (BYTE_CHARACTERS, WITHOUT_0XFF)),
        document(extra=FALLBACK_TOKENS, model={"byte_fallback": True, "unk_token": "<u>"}, pre_tokenizer=None),
        *(document(post_processor=template("A", pair)) for pair in ("", "A", "B A", "A B")),
        document(post_processor={"type": "Sequence", "processors": []}),
    ]
    for content in contents:
        try:
            tokenizers_1.encode(content, ["a"])
            refused = False
        except tokenizers_1.Refused:
            refused = True
        assert bool(health(content)["refused_by_tokenizers_1"]) == refused, content | {"model": None}


@pytest.mark.parametrize(
    ("content", "text", "message"),
    [
        (document(decoder=None), "a b", "without a ByteLevel decoder"),
        (document(decoder={"type": "Fuse"}), "a b", "without a ByteLevel decoder"),
        (document(added_tokens=[added("<é>")]), "<é>", "decodes '<é>' as other bytes"),
        (
            document(extra=["<X>"], added_tokens=[added("<X>", normalized=True)], normalizer={"type": "Lowercase"}),
            "<X>",
            "normalized",
        ),
        (document(added_tokens=[added("<x>", rstrip=True), added("  ")]), "<x>  a", "'<x>' swallows"),
        (document(pre_tokenizer=sequence(metaspace(split=False), byte_level(True))), "a b", "leaves out a Metaspace"),
        (document("Ã+©", pre_tokenizer=by_pattern("[[:alpha:]]", "Removed")), "é", "pre_tokenizer, step 1"),
        (document(normalizer={"type": "NFKC"}), "\u32ff", "Unicode tables for NFKC"),
    ],
)
def test_reported_differences_are_real(content, text, message):
    assert message in health(content)["version_differences"][0]
    (ids,) = oracle_ids(content, [text])
    in_0_23 = [ids], [oracle(content).decode(ids, skip_special_tokens=False)]
    assert in_0_23 != (tokenizers_1.encode(content, [text]), tokenizers_1.decode(content, [ids]))


def test_silent_losses_in_hugging_face_are_warned_of():
    truncated, misread = health(document(extra=["<é>"], added_tokens=[added("<é>")], **LENGTHS))["warnings"]
    assert "saved length of 8" in truncated
    assert "'<é>'" in misread
