import base64
import json
import random
import re
from itertools import product
from pathlib import Path
from typing import get_args

import pytest
import tiktoken
import tokenizers
from huggingface_hub import hf_hub_download
from tiktoken.load import load_tiktoken_bpe
from transformers import AutoTokenizer

from bpe_toolkit import Tokenizer, all_splits, convert, train
from bpe_toolkit.conversion.convert_options import SplitPreset
from bpe_toolkit.errors import FormatError, OptionError, OutputError
from bpe_toolkit.model import BYTE_CHARACTERS
from bpe_toolkit.presets import PRESETS
from tests.formats.documents import (
    LAYOUTS,
    TEXTS,
    added,
    by_pattern,
    byte_level,
    document,
    load,
    oracle_ids,
    sequence,
    write,
)
from tests.oracles import CORPORA, FIXTURES, published, tokenizers_1

BYTES = {bytes([byte]): byte for byte in range(256)}
WORDS = ["".join(letters) for length in range(1, 7) for letters in product("abc", repeat=length)]
CL100K = (  # as tiktoken has it, with a possessive repeat and a $ that Oniguruma reads differently
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


@pytest.fixture(autouse=True)
def no_tiktoken_cache(monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")


def our_ids(tokenizer, texts=TEXTS):
    return tokenizer.encode_batch(texts, add_special_tokens=False).tolist()


def tiktoken_ids(encoding, texts=TEXTS):
    return [encoding.encode(text, allowed_special="all") for text in texts]


def open_in_tiktoken(path):
    settings = json.loads(path.with_name(f"{path.name}.json").read_bytes())
    ranks = load_tiktoken_bpe(str(path))
    return tiktoken.Encoding(
        "t", pat_str=settings["pattern"], mergeable_ranks=ranks, special_tokens=settings["special_tokens"]
    )


def write_ranks(path, ranks):
    path.write_bytes(b"".join(base64.b64encode(token) + b" %d\n" % rank for token, rank in ranks.items()))
    return path


def test_all_splits_regenerates_the_dna_merges():
    model = json.loads((FIXTURES / "dna.json").read_bytes())["model"]
    assert len(model["merges"]) == 95
    assert list(map(list, all_splits(model["vocab"]))) == model["merges"]


def test_the_dna_merges_survive_a_rank_file(tmp_path):
    convert(convert(FIXTURES / "dna.json", tmp_path / "dna.tiktoken", "tiktoken"), tmp_path / "dna.json")
    assert Tokenizer.from_file(tmp_path / "dna.json").merges == Tokenizer.from_file(FIXTURES / "dna.json").merges


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if preset.pattern])
def test_what_we_train_gives_our_ids_in_tiktoken_and_back(tmp_path, preset):
    tokenizer = train([CORPORA / "code.txt", CORPORA / "multilingual.txt"], vocab_size=1500, preset=preset)
    path = convert(tokenizer, tmp_path, "tiktoken")
    expected = our_ids(tokenizer)
    assert tiktoken_ids(tokenizer.to_tiktoken()) == tiktoken_ids(open_in_tiktoken(path)) == expected
    assert our_ids(Tokenizer.from_file(convert(tmp_path, tmp_path / "back.json"))) == expected


@pytest.mark.parametrize("name", ["openai-community/gpt2", "openai/whisper-tiny"])
def test_published_tokenizers_give_our_ids_in_tiktoken_and_back(tmp_path, name):
    tokenizer = Tokenizer.from_file(published(name))
    path = convert(published(name), tmp_path / "t.tiktoken", "tiktoken")
    back = Tokenizer.from_file(convert(path, tmp_path / "t.json"))
    assert tiktoken_ids(open_in_tiktoken(path)) == our_ids(back) == our_ids(tokenizer)
    assert back.vocab == tokenizer.vocab


def test_every_byte_level_preset_can_be_chosen():
    assert get_args(SplitPreset) == tuple(name for name, preset in PRESETS.items() if preset.pattern)


def test_digit_groups_split_alike_everywhere(tmp_path):
    ranks = write_ranks(tmp_path / "t.tiktoken", BYTES | {b"23": 256, b"45": 257, b"12": 258, b"34": 259})
    path = convert(ranks, tmp_path / "t.json", pattern=r"\d{1,2}+|\D+")
    tokenizer, expected = Tokenizer.from_file(path), [[258, 259, ord("5")]]
    assert our_ids(tokenizer, ["12345"]) == tiktoken_ids(tokenizer.to_tiktoken(), ["12345"]) == expected
    assert oracle_ids(path.read_bytes(), ["12345"]) == tokenizers_1.encode(path, ["12345"]) == expected


def random_merges(rng):
    tokens, merges = list("abc"), []
    for _ in range(rng.randint(1, 7)):
        merges.append(rng.choices(tokens, k=2))
        tokens += ["".join(merges[-1])] * (len("".join(merges[-1])) < 4)
    content = document(" ".join(map("+".join, merges)), extra=rng.sample(WORDS[:39], rng.random() < 0.2))
    content["model"]["ignore_merges"] = rng.random() < 0.5
    if rng.random() < 0.3:
        rng.shuffle(content["model"]["merges"])
    return content


def test_any_merges_are_exported_exactly_or_refused_with_a_true_example():
    rng, exported, examples = random.Random(0), 0, 0
    for _ in range(150):
        content = random_merges(rng)
        try:
            encoding = Tokenizer(load(content)).to_tiktoken()
        except FormatError as error:
            if match := re.search(r"\('(\w+)' would be", str(error)):
                ranks = {token.encode(): id for token, id in content["model"]["vocab"].items() if token.isascii()}
                naive = tiktoken.Encoding("t", pat_str=r"\w+", mergeable_ranks=ranks, special_tokens={})
                assert tiktoken_ids(naive, [match[1]]) != oracle_ids(content, [match[1]])
                examples += 1
        else:
            assert tiktoken_ids(encoding, WORDS) == oracle_ids(content, WORDS)
            exported += 1
    assert exported > 40 and examples > 40


def test_any_rank_file_gives_tiktokens_ids(tmp_path):
    rng = random.Random(0)
    for _ in range(40):
        tokens = [*BYTES, *(word.encode() for word in rng.sample(WORDS[3:120], rng.randint(1, 50)))]
        ranks = dict(zip(tokens, rng.sample(range(400), len(tokens)), strict=True))
        path = convert(
            write_ranks(tmp_path / "ranks", ranks), tmp_path / "t.json", pattern=CL100K, special_tokens={"<s>": 500}
        )
        encoding = tiktoken.Encoding("t", pat_str=CL100K, mergeable_ranks=ranks, special_tokens={"<s>": 500})
        texts, tokenizer = WORDS + TEXTS[:5], Tokenizer.from_file(path)
        assert our_ids(tokenizer, texts) == oracle_ids(path.read_bytes(), texts) == tiktoken_ids(encoding, texts)


def test_a_rank_file_with_too_many_splits_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("bpe_toolkit.formats.vocabulary.MAX_MERGES", 9)
    path = write_ranks(tmp_path / "ranks", {b"a" * length: length for length in range(1, 6)})
    with pytest.raises(FormatError, match="ranks: its tokens make more merges than the limit of 9"):
        convert(path, tmp_path / "t.json", preset="gpt2")


def test_an_imported_pattern_that_drops_text_does_so_too_and_says_so(tmp_path, caplog):
    path = convert(write_ranks(tmp_path / "ranks", BYTES), tmp_path / "t.json", pattern=r"\p{L}+")
    tokenizer = Tokenizer.from_file(path)
    assert tokenizer.encode("a-b") == tokenizer.to_tiktoken().encode("a-b") == [97, 98]
    assert "is dropped" in caplog.text


UNFIT_FOR_BOTH = [
    (document(normalizer={"type": "Lowercase"}), r"normalizer Lowercase would be lost \('The Cat' would be"),
    (document(pre_tokenizer=byte_level(prefix=True)), r"no space would be added.* \('a b' would be"),
    (document(pre_tokenizer={"type": "Whitespace"}), r"not byte-level \('a b' would be"),
    (
        document("", extra=["a</w>", "b</w>"], model={"end_of_word_suffix": "</w>"}),
        r"suffix of tokens would be lost \(",
    ),
    (document("", "abc?", model={"unk_token": "?"}), r"no fallback \('\\x00' would be unencodable instead of \[3\]"),
    (
        document("1+2", pre_tokenizer=sequence({"type": "Digits", "individual_digits": True}, byte_level())),
        r"\('12' would",
    ),
]
UNFIT_FOR_TIKTOKEN = [
    (document("q+r p+q pq+r"), r"'pqr' would be \[258\] instead of \[112, 256\]"),
    (document("q+r p+q pq+r", model={"ignore_merges": True}), r"would merge 'p' and 'qr'.*'pqrpqr' would be"),
    (document("a+b b+c", model={"merges": ["b c", "a b"]}), r"order of ids.*'abc' would be \[256, 99\]"),
    (
        document(pre_tokenizer=by_pattern(r"\p{L}+")),
        r"drop the text that the pattern does not match \('.*would be \[\]",
    ),
    (document(pre_tokenizer=by_pattern(r"a*|[^a]")), "empty string"),
    (document(added_tokens=[added("<m>", lstrip=True)]), r"lstrip.* \('a <m> b' would be"),
    (document(added_tokens=[added("<a"), added("<a>")]), "may find '<a' in the text '<a>'"),
    (document(added_tokens=[added("xy", normalized=True), added("yz")]), r"look for 'yz' before 'xy' \('xyz' would be"),
]
UNFIT_FOR_GPT2 = [
    (document("1+2 12+3", pre_tokenizer=by_pattern(r"\d{1,2}|\D+")), r"as --preset gpt2 does \('123' would be \[257\]"),
    (document(extra=["pqr"], model={"ignore_merges": True}), r"whole \('pqr' would be \[112, 113, 114\]"),
    (document("#version+a", extra=["#version"]), "skip merges that start with #version"),
    (document("▁+a", BYTE_CHARACTERS + "▁"), "cannot hold '▁a'"),
]


@pytest.mark.parametrize(
    ("to", "content", "message"),
    [("tiktoken", *case) for case in UNFIT_FOR_BOTH + UNFIT_FOR_TIKTOKEN]
    + [("gpt2", *case) for case in UNFIT_FOR_BOTH + UNFIT_FOR_GPT2],
)
def test_an_export_that_would_change_ids_is_refused(tmp_path, to, content, message):
    with pytest.raises(FormatError, match=f"t.json: .*would give other ids: .*{message}"):
        convert(write(tmp_path / "t.json", content), tmp_path / "out", to)
    assert not (tmp_path / "out").exists()


def test_an_unmergeable_token_that_cannot_be_a_word_is_no_obstacle():
    tokenizer, texts = Tokenizer(load(document(extra=["pad01"]))), ["pad01"]
    assert tiktoken_ids(tokenizer.to_tiktoken(), texts) == our_ids(tokenizer, texts)


def test_gpt2_files_are_openais_and_come_back_the_same(tmp_path):
    name = "openai-community/gpt2"
    convert(published(name), tmp_path, "gpt2")
    for file, read in (("vocab.json", json.load), ("merges.txt", list)):
        with Path(hf_hub_download(name, file)).open("rb") as theirs, (tmp_path / file).open("rb") as ours:
            assert read(ours) == read(theirs)
    original, back = Tokenizer.from_file(published(name)), Tokenizer.from_file(convert(tmp_path, tmp_path / "t.json"))
    assert (back.vocab, back.merges, back._model.added_tokens) == (
        original.vocab,
        original.merges,
        original._model.added_tokens,
    )
    assert our_ids(back) == our_ids(original)


def test_other_readers_of_gpt2_files_give_our_ids(tmp_path, caplog):
    tokenizer = Tokenizer(load(LAYOUTS["roberta"] | {"pre_tokenizer": byte_level()}))
    convert(tokenizer, tmp_path, "gpt2")
    assert "will not add the tokens of the template" in caplog.text
    reader = AutoTokenizer.from_pretrained(tmp_path)
    assert reader.get_vocab() == tokenizer.vocab
    assert reader(TEXTS)["input_ids"] == our_ids(tokenizer)
    bare = tokenizers.ByteLevelBPETokenizer(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt"))
    assert bare.encode(TEXTS[-1]).ids == our_ids(tokenizer)[-1]


def test_gpt2_files_do_not_go_beside_another_tokenizer(tmp_path):
    tokenizer = Tokenizer(load(document()))
    tokenizer.save(tmp_path)
    config = (tmp_path / "tokenizer_config.json").read_bytes()
    assert convert(tmp_path, tmp_path, "gpt2").exists()
    assert (tmp_path / "tokenizer_config.json").read_bytes() == config
    with pytest.raises(OutputError, match=r"prefer the other tokenizer\.json"):
        convert(Tokenizer(load(document("x+y"))), tmp_path, "gpt2")


@pytest.mark.parametrize(
    "names", [("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"), ("x-vocab.json", "x-merges.txt")]
)
def test_a_bare_pair_is_found_by_either_file(tmp_path, caplog, names):
    content = document("a+b #+# ab+c", extra=["<|endoftext|>", "unused"])
    write(tmp_path / names[0], content["model"]["vocab"])
    (tmp_path / names[1]).write_bytes(b"\xef\xbb\xbf#version: 0.2\r\na b \r\n\r\n# #\r\nab c")
    write(tmp_path / "added_tokens.json", {"<later>": 261})
    for name in names:
        tokenizer = Tokenizer.from_file(convert(tmp_path / name, tmp_path / "t.json"))
        assert tokenizer.merges == (("a", "b"), ("#", "#"), ("ab", "c"))
        assert tokenizer.special_tokens == {"<|endoftext|>": 259, "<later>": 261}
    assert "No merge makes 1 tokens, such as 'unused'" in caplog.text
    chosen = Tokenizer.from_file(
        convert(tmp_path / names[0], tmp_path / "t.json", pattern=r"[\s\S]", special_tokens=["unused", "<s>"])
    )
    assert chosen.encode("abunused<s>") == [97, 98, 260, 261]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"r": b""}, "r: holds no tokens"),
        ({"r": b"YQ== 0\n\nYg==\n"}, "r: line 3: expected a token in base64 and its rank"),
        ({"r": b"Y!Q== 0\n"}, "r: line 1: expected a token in base64"),
        ({"r": b"YQ== 0\nYQ== 1\n"}, "r: line 2: b'a' already has rank 0"),
        ({"r": b"YQ== 0\nYg== 0\n"}, "'a' and 'b' both get id 0"),
        ({"r": b"YQ== 4000000000\n"}, "expected an integer from 0 to 2,097,150"),
        ({"r": b"YQ== 0\n", "r.json": b'{"format_version": 2}'}, "r.json: format_version: expected 1"),
        (
            {"r": b"YQ== 0\n", "r.json": b'{"format_version": 1, "pattern": "a", "special_tokens": {"<s>": 0}}'},
            "both get id 0",
        ),
        (
            {
                "r": b"YQ== 0\n",
                "r.json": b'{"format_version": 1, "pattern": "a", "special_tokens": {}, "rank_count": 2}',
            },
            "r.json: rank_count: the rank file has 1 tokens instead",
        ),
        ({"vocab.json": b'{"a": 0}', "merges.txt": b""}, "merges.txt: is empty"),
        ({"vocab.json": b"[]", "merges.txt": b""}, "vocab.json: top level: expected an object"),
        ({"vocab.json": b'{"a": 0}', "merges.txt": b"#version: 0.2\n\na a\n"}, "merges.txt: line 3: .* needs 'aa'"),
        ({"vocab.json": b'{"a": 0}', "merges.txt": b"a \xe9\n"}, "merges.txt: .* is not UTF-8"),
        ({"vocab.json": b'{"a": 0, "a</w>": 1, "aa</w>": 2}', "merges.txt": b"a a</w>\n"}, "not a byte-level token"),
    ],
)
def test_damaged_sources_are_refused(tmp_path, files, message):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(FormatError, match=message):
        convert(tmp_path / next(iter(files)), tmp_path / "out", preset="gpt2")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give --pattern, or a --preset"),
        ({"preset": "dna"}, "preset must be one of text, code"),
        ({"preset": "gpt2", "pattern": "."}, "either a pattern or"),
        ({"preset": "gpt2", "special_tokens": "<s>"}, "must be a list"),
        ({"preset": "gpt2", "to": "onnx"}, "to must be one of hf, tiktoken, gpt2, gguf"),
        ({"preset": "gpt2", "to": "gpt2"}, "give a folder"),
        ({"preset": "gpt2", "out": "t.gguf"}, "choose --to gguf"),
        ({"preset": "gpt2", "to": "gguf"}, "a name that ends in .gguf"),
        ({"presett": "gpt2"}, "did you mean 'preset'"),
        ({"preset": "gpt2", "source": FIXTURES / "dna.json"}, "has its own split"),
    ],
)
def test_wrong_calls_are_refused(tmp_path, options, message):
    with pytest.raises(OptionError, match=message):
        convert(**{"source": write_ranks(tmp_path / "ranks", BYTES), "out": tmp_path / "t.json"} | options)
