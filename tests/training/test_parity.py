"""Training gives Hugging Face's vocabulary and merges, however the work is divided."""

import json
import random
from collections import Counter

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer, train, train_from_counts, train_from_iterator
from bpe_toolkit.corpus import mapping
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.training.counting import shared_counter
from bpe_toolkit.training.merges import learner, pair_counts, symbols
from tests import reference
from tests.oracles import CORPORA, FIXTURES, PUBLISHED, published, sample_bases, tokenizers_1

SAMPLES = {"dna": "dna.fa", "protein": "protein.fa", "code": "code.txt"}


def trained_by_hugging_face(ours, texts, vocab_size, **options):
    """The oracle's own training, on the pipeline that we saved."""
    saved = json.loads(dump(ours._model))
    saved["added_tokens"] = []
    saved["model"].update(vocab={}, merges=[])
    oracle = tokenizers.Tokenizer.from_str(json.dumps(saved))
    oracle.train_from_iterator(
        texts, tokenizers.trainers.BpeTrainer(vocab_size=vocab_size, show_progress=False, **options)
    )
    return oracle.to_str(pretty=True).encode()


@settings(max_examples=400)
@given(
    texts=st.lists(st.text(st.sampled_from("aaabbc  \n<s>'1é日"), max_size=40), max_size=12).map(lambda t: [*t, "ab"]),
    preset=st.sampled_from(["whitespace", "gpt2", "text", "code", "o200k"]),
    specials=st.lists(st.sampled_from(["<s>", "ab", "a", "<pad>", "bca"]), max_size=3),
    full=st.booleans(),
    extra=st.integers(0, 60),
    min_frequency=st.integers(0, 4),
    max_length=st.none() | st.integers(2, 6),
)
def test_random_corpora(texts, preset, specials, full, extra, min_frequency, max_length):
    full &= preset != "whitespace"
    size = (260 if full else 20) + extra
    ours = train_from_iterator(
        texts,
        size,
        preset=preset,
        special_tokens=specials,
        learn_special_text=True,
        alphabet="full" if full else "seen",
        min_frequency=min_frequency,
        max_token_length=max_length,
    )
    assert dump(ours._model) == trained_by_hugging_face(
        ours,
        texts,
        size,
        special_tokens=specials,
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet() if full else [],
        min_frequency=min_frequency,
        max_token_length=max_length and max_length + 1,
    )


@settings(max_examples=300)
@given(
    counts=st.dictionaries(st.text("aab", min_size=1, max_size=60), st.integers(1, 2**40) | st.just(1), min_size=1),
    size=st.integers(2, 50),
    max_length=st.none() | st.integers(1, 8),
    room=st.integers(1, 200),
    sift=st.booleans(),
    few_symbols=st.sampled_from([0, 8, 128]),
)
def test_any_room_for_the_index_gives_the_naive_merges(counts, size, max_length, room, sift, few_symbols):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learner, "index_room", lambda _: room)
        patch.setattr(learner, "_POSITIONS_PER_WORKER", 2)
        patch.setattr(pair_counts, "_FEW_SYMBOLS", few_symbols)
        if sift:
            patch.setattr(pair_counts, "_MAX_SLOTS", 0)
            patch.setattr(learner.Learner, "_pairs_to_keep", 1)
        ours = train_from_counts(
            counts, size, preset="whitespace", special_tokens=[], max_token_length=max_length, threads=3
        )
    assert list(ours.merges) == reference.learn(counts, sorted(set("".join(counts))), size, max_length)


@pytest.mark.parametrize("name", ["prose.txt", "multilingual.txt", "code.txt"])
def test_real_text(name):
    ours = train(CORPORA / name, 6000, preset="gpt2", documents="line", alphabet="seen")
    lines = [line.decode() for line in (CORPORA / name).open("rb")]
    assert dump(ours._model) == trained_by_hugging_face(ours, lines, 6000)


def test_real_dna():
    bases = sample_bases()
    records = [bases[at : at + 700] for at in range(0, len(bases), 700)]
    ours = train_from_iterator(records, 1500, preset="dna")
    letters = list(PRESETS["dna"].letters)
    options = {"special_tokens": list(PRESETS["dna"].special_tokens), "initial_alphabet": letters}
    assert dump(ours._model) == trained_by_hugging_face(ours, records, 1500, **options)


def test_more_tokens_than_sixteen_bits_hold():
    rng = random.Random(0)
    texts = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=12)) for _ in range(20_000)]
    ours = train_from_iterator(texts, 70_000, preset="whitespace", special_tokens=[])
    assert ours.vocab_size == 70_000
    assert dump(ours._model) == trained_by_hugging_face(ours, texts, 70_000)


@pytest.mark.parametrize("preset", ["text", "code", "dna"])
def test_threads_and_block_size_change_nothing(preset, monkeypatch):
    inputs = [CORPORA / SAMPLES.get(preset, "multilingual.txt")]
    expected = dump(train(inputs, 2000, preset=preset, threads=1)._model)
    monkeypatch.setattr(mapping, "BLOCK_SIZE", 3000)
    monkeypatch.setattr(shared_counter, "_PRIVATE_SLOTS", 512)
    monkeypatch.setattr(shared_counter, "_MIN_PRIVATE_SLOTS", 512)
    monkeypatch.setattr(symbols, "_POSITIONS_PER_WORKER", 1000)
    monkeypatch.setattr(learner, "_POSITIONS_PER_WORKER", 50)
    assert dump(train(inputs, 2000, preset=preset, threads=5)._model) == expected


def test_english_reference_byte_for_byte(bpe, tmp_path):
    out = tmp_path / "x.json"
    bpe("train", FIXTURES / "english.txt", "--like", FIXTURES / "english.json", "--vocab-size", 64, "-o", out)
    assert out.read_bytes() == (FIXTURES / "english.json").read_bytes()


def test_code_reference(bpe, tmp_path):
    out = tmp_path / "y.json"
    options = ["--vocab-size", 178, "--documents", "line", "--learn-special-text", "--alphabet", "seen"]
    bpe("train", FIXTURES / "code.txt", "--like", FIXTURES / "code.json", *options, "-o", out)
    assert json.loads(out.read_bytes()) == json.loads((FIXTURES / "code.json").read_bytes())


def assert_every_loader_agrees(folder, texts):
    from transformers import AutoTokenizer

    ids = Tokenizer.from_file(folder).encode_batch(texts).tolist()
    oracle = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert oracle.to_str(pretty=True).encode() == (folder / "tokenizer.json").read_bytes()
    assert [encoding.ids for encoding in oracle.encode_batch(texts)] == ids
    assert tokenizers_1.encode(folder, texts) == ids
    assert AutoTokenizer.from_pretrained(folder)(texts)["input_ids"] == ids


@pytest.mark.parametrize(
    "options",
    [{"preset": preset} for preset in PRESETS]
    + [{"template": "bos"}, {"template": "eos"}, {"preset": "dna", "template": "bert"}, {"pattern": r"\d{1,2}+|\pL+"}]
    + [{"superword_from": 2000}, {"preset": "code", "superword_from": 2000}],
    ids=str,
)
def test_every_loader_gives_our_ids(options, tmp_path):
    sample = CORPORA / SAMPLES.get(options.get("preset"), "multilingual.txt")
    train(sample, 2500, **options).save(tmp_path)
    text = sample.read_bytes().decode()
    texts = [text[at : at + 1500] for at in range(0, len(text), len(text) // 20)]
    assert_every_loader_agrees(tmp_path, [*texts, "", "acgtNNx [MASK]<|endoftext|> 12345\r\n\0ж  "])


@pytest.mark.parametrize("name", PUBLISHED)
def test_like_a_published_tokenizer(name, tmp_path):
    original = Tokenizer.from_file(published(name))
    ours = train(CORPORA / "prose.txt", 3000, like=published(name))
    ours.save(tmp_path)
    assert ours.vocab_size == 3000
    assert set(ours.special_tokens) == set(original.special_tokens)
    assert [token.text for token in ours.tokenize("")] == [token.text for token in original.tokenize("")]
    assert_every_loader_agrees(tmp_path, ["It was the best of times,   ж 日本 <mask>"])


@pytest.mark.parametrize("affixes", [("##", None), (None, "</w>"), ("##", "</w>")])
def test_affixes(affixes, tmp_path):
    """Hugging Face numbers affixed symbols at random, so the corpus is one in which no two pairs tie."""
    prefix, suffix = affixes
    rng = random.Random(1)
    counts = Counter({"".join(rng.choices("abcd", k=rng.randint(1, 6))): rng.randint(1, 500) for _ in range(150)})
    settings_ = {"continuing_subword_prefix": prefix, "end_of_word_suffix": suffix}
    settings_ = {name: affix for name, affix in settings_.items() if affix}
    oracle = tokenizers.Tokenizer(tokenizers.models.BPE(**settings_))
    oracle.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    oracle.train_from_iterator(counts.elements(), tokenizers.trainers.BpeTrainer(vocab_size=36, **settings_))
    oracle.save(str(tmp_path / "oracle.json"))
    ours = train_from_counts(counts, 36, like=tmp_path / "oracle.json", alphabet="seen")
    assert [list(pair) for pair in ours.merges] == json.loads(oracle.to_str())["model"]["merges"]
    assert set(ours.vocab) == set(oracle.get_vocab())
