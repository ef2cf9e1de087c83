import json
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer
from bpe_toolkit.errors import EncodingError, FormatError
from tests.documents import BERT, BOS, both_published, byte_toy, ours, toy
from tests.oracles import FIXTURES, PUBLISHED, published
from tests.parity.compare import sample_documents
from tests.text.layouts import added, replace, sequence, split


@pytest.fixture(scope="module")
def gpt2():
    return both_published(PUBLISHED[0])[0]


def test_from_pretrained():
    assert Tokenizer.from_pretrained(PUBLISHED[0]).encode("Hello world") == [15496, 995]


def test_save_keeps_the_file_and_the_training_record(tmp_path):
    model = Tokenizer.from_file(FIXTURES / "dna.json")._model
    Tokenizer(model, {"options": {"vocab_size": 64}}).save(tmp_path)
    assert (tmp_path / "tokenizer.json").read_bytes() == (FIXTURES / "dna.json").read_bytes()
    assert json.loads((tmp_path / "training.json").read_text())["options"] == {"vocab_size": 64}
    assert Tokenizer.from_file(tmp_path).vocab == model.ids


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ({"pre_tokenizer": split("(a")}, "pattern"),
        ({"decoder": replace("(a", "", "Regex")}, "pattern"),
        ({"post_processor": sequence("processors", BERT, BOS)}, "BertProcessing and TemplateProcessing"),
        ({"post_processor": BOS | {"single": []}}, "sequence A"),
    ],
)
def test_a_file_that_cannot_run_is_refused_at_load(tmp_path, stages, message):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(byte_toy(**stages)))
    with pytest.raises(FormatError, match=f"bad.json: .*{message}"):
        Tokenizer.from_file(path)


def test_the_vocabulary_can_be_read_but_not_changed():
    tokenizer = ours(toy("ab", ["a b"], added_tokens=added("<s>") + added("<x>", special=False)))
    assert tokenizer.vocab == {"a": 0, "b": 1, "ab": 2, "<s>": 3, "<x>": 4}
    assert (tokenizer.vocab_size, tokenizer.merges, tokenizer.special_tokens) == (5, (("a", "b"),), {"<s>": 3})
    assert (tokenizer.token_to_id("<x>"), tokenizer.id_to_token(2)) == (4, "ab")
    assert tokenizer.token_to_id("c") is tokenizer.id_to_token(5) is None
    assert repr(tokenizer) == "<Tokenizer: 5 tokens (1 special), 1 merges>"
    for view in (tokenizer.vocab, tokenizer.special_tokens):
        with pytest.raises(TypeError):
            view["c"] = 5
    for name in ("model", "merges", "vocab"):
        with pytest.raises(AttributeError):
            setattr(tokenizer, name, None)


def test_an_unknown_character_is_an_error_unless_dropped():
    tokenizer = Tokenizer.from_file(FIXTURES / "dna.json")
    with pytest.raises(EncodingError, match=r"4: .*'N'.*unknown=\"drop\""):
        tokenizer.encode("ACGTNNAAAA")
    assert tokenizer.encode("ACGTNNAAAA", unknown="drop") == [59, 62, 61, 52]


@pytest.mark.parametrize(
    ("text", "message"), [("ab\udc80", "position 2: U.DC80 is a lone surrogate"), (None, "NoneType"), (["a"], "list")]
)
def test_what_is_not_text(gpt2, text, message):
    with pytest.raises(EncodingError, match=message):
        gpt2.encode(text)


def test_special_token_text_can_stay_plain(gpt2):
    assert gpt2.encode("a<|endoftext|>") == [64, 50256]
    plain = [64, 27, 91, 437, 1659, 5239, 91, 29]
    assert gpt2.encode("a<|endoftext|>", split_special_tokens=True) == plain
    assert gpt2.encode_batch(["a<|endoftext|>"], split_special_tokens=True).tolist() == [plain]


@given(st.text())
def test_any_string_round_trips(gpt2, text):
    assert gpt2.decode(gpt2.encode(text)) == text


def test_long_runs(gpt2):
    assert len(ours(toy("z", ["z z", "zz zz"])).encode("z" * 100_003)) == 25_002
    assert gpt2.decode(gpt2.encode(" " * 1_000_000)) == " " * 1_000_000


def test_pickling_after_use():
    tokenizer = Tokenizer(ours(byte_toy(["a b"], post_processor=BERT))._model, {"seed": 1})
    tokens = tokenizer.tokenize("ab é")
    assert tokenizer.decode([token.id for token in tokens]) == "<s>ab é</s>"
    copy = pickle.loads(pickle.dumps(tokenizer))
    assert (copy.tokenize("ab é"), copy.training) == (tokens, {"seed": 1})
    assert pickle.loads(pickle.dumps(copy.encode_batch(["ab"]))).tolist() == [tokenizer.encode("ab")]


def test_threads_share_a_fresh_tokenizer():
    tokenizer, oracle = Tokenizer.from_file(published(PUBLISHED[1])), both_published(PUBLISHED[1])[1]
    texts = sample_documents(40_000)

    def work(text):
        ids = tokenizer.encode(text)
        return ids, tokenizer.encode_batch([text]).ids.tolist(), tokenizer.decode(ids, skip_special_tokens=True)

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(work, texts))
    assert results == [(row.ids, row.ids, text) for row, text in zip(oracle.encode_batch(texts), texts, strict=True)]


def test_fork_after_a_threaded_batch(gpt2):
    texts = sample_documents(100_000) * 8
    expected = gpt2.encode_batch(texts, threads=2)

    def work():
        assert (gpt2.encode_batch(texts, threads=2).ids == expected.ids).all()
        assert gpt2.decode(gpt2.encode(texts[0])) == texts[0]

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0
