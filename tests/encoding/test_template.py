import pytest

from bpe_toolkit.errors import OptionError
from tests.documents import BERT, BOS, ROBERTA, byte_toy, ours


@pytest.mark.parametrize(
    ("post_processor", "single", "pair", "type_ids"),
    [
        (None, "a", "ab", [0, 1]),
        (BOS, "<s>a", "<s>a<s>b", [0, 0, 1, 1]),
        (BERT, "<s>a</s>", "<s>a</s>b</s>", [0, 0, 0, 1, 1]),
        (ROBERTA, "<s>a</s>", "<s>a</s></s>b</s>", [0] * 6),
    ],
)
def test_layouts(post_processor, single, pair, type_ids):
    tokenizer = ours(byte_toy(post_processor=post_processor))
    assert tokenizer.decode(tokenizer.encode("a")) == single
    assert (
        tokenizer.decode(
            [*tokenizer._compiled.template.before, tokenizer.vocab["a"], *tokenizer._compiled.template.after]
        )
        == single
    )
    assert tokenizer.decode(tokenizer.encode("a", "b")) == pair
    assert tokenizer.decode(tokenizer.encode("a", "b", add_special_tokens=False)) == "ab"
    assert tokenizer.encode_batch(["a"], ["b"]).type_ids.tolist() == type_ids


def test_a_pair_template_that_would_lose_a_text():
    tokenizer = ours(byte_toy(post_processor=BOS | {"pair": []}))
    assert len(tokenizer.encode("a")) == 2
    with pytest.raises(OptionError, match="pair template"):
        tokenizer.encode("a", "b")
