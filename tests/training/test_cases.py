"""Small inputs with known results, and what goes wrong."""

import gzip
import json
import logging
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit import BpeError, Tokenizer, train, train_from_counts, train_from_iterator
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.training import memory
from bpe_toolkit.training.merges import learner, merging, pair_index
from tests.oracles import BPE_COMMAND, CORPORA, published


def merges(texts, vocab_size=1000, **options):
    return ["+".join(pair) for pair in train_from_iterator(texts, vocab_size, **options).merges]


def test_overlaps_count():
    assert merges(["GGGGG", "CT", "CT", "CT"])[0] == "G+G"


@pytest.mark.parametrize("texts", [["dc", "ba"], ["ba", "dc"]])
def test_ties_go_to_the_smallest_ids(texts):
    assert merges(texts) == ["b+a", "d+c"]


def test_special_text_is_a_boundary():
    assert merges(["ab<EOS>cd"] * 50, special_tokens=["<EOS>"]) == ["a+b", "c+d"]


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_length_limit_is_the_longest_token(limit):
    tokenizer = train_from_iterator(["xyzxyzxyz"] * 3, 1000, special_tokens=[], max_token_length=limit)
    assert max(map(len, tokenizer.vocab)) == limit


@pytest.fixture(scope="module", params=[name for name, preset in PRESETS.items() if preset.pattern])
def byte_level(request):
    return train_from_iterator(["aaa", "жж  a\n\n"], 300, preset=request.param)


@given(text=st.text() | st.just("ж\r\n\0<|endoftext|>"))
def test_byte_level_presets_round_trip(byte_level, text):
    assert byte_level.decode(byte_level.encode(text)) == text


def test_combining_marks_stay_in_their_word():
    assert len(train_from_iterator(["किताब"], 1000).encode("किताब")) == 1


@pytest.mark.parametrize("unit", ["ACGT", "A", " "])
def test_a_megabyte_in_one_word(unit):
    text = unit * (2**20 // len(unit))
    tokenizer = train_from_iterator([text], 1000)
    assert tokenizer.encode(text) == [tokenizer.vocab_size - 1]


def test_counts_past_32_bits():
    assert train_from_counts({"qz": 2**32 + 1, "ab": 5}, 300).merges[0] == ("q", "z")


def test_pairs_that_collide_in_one_index_are_spread_in_the_next():
    def slots(pairs):
        index = pair_index.new_index(5000, np.empty(0, np.uint32))
        pair_index.fill(index, np.array([(pair, 1, 0, 1) for pair in pairs], pair_index.PAIR_SLOT))
        return index.slots

    first = slots(range(1, 5000))
    second = slots(first["pair"][first["size"] > 0][:200])
    assert np.ptp(np.flatnonzero(second["size"])) > len(second) // 2


def test_stops_when_pairs_run_out(caplog):
    with caplog.at_level(logging.WARNING):
        assert train_from_iterator(["abc"], 10**9).vocab_size == 259
    assert "Stopped at 259 tokens" in caplog.text


def test_limited_alphabet_breaks_ties_by_code_point_and_cuts_words():
    tokenizer = train_from_iterator(["axb ayb d c"], 100, preset="whitespace", limit_alphabet=3)
    assert list(tokenizer.vocab) == ["<unk>", "a", "b", "c"]


def test_fasta_needs_no_option(tmp_path):
    (tmp_path / "x.fa.gz").write_bytes(gzip.compress(b">r1 cat\nacG\nTNNac\n>r2\ngt\n"))
    tokenizer = train(tmp_path / "x.fa.gz", 100)
    assert tokenizer.merges == (("A", "C"), ("G", "T"), ("AC", "GT"))
    assert tokenizer.decode(tokenizer.encode("acgtn")) == "ACGTN"
    assert train(tmp_path / "x.fa.gz", 100, like=tokenizer).vocab == tokenizer.vocab


def test_protein_under_dna():
    with pytest.raises(BpeError, match=r"protein\.fa.*line 2.*--preset protein"):
        train(CORPORA / "protein.fa", 100, preset="dna")


def test_byte_fallback_tokens_are_kept_and_never_learnt():
    like = train_from_iterator(["a"], 10, preset="whitespace")._model
    like = Tokenizer(replace(like, byte_fallback=True, pre_tokenizer={"type": "WhitespaceSplit"}))
    tokenizer = train_from_iterator(["<0x41>"] * 5, 1000, like=like)
    assert [token.text for token in tokenizer.tokenize("Aé")] == ["<0x41>", "<0xC3>", "<0xA9>"]
    assert len(tokenizer.encode("<0x41>")) == 2


def test_every_affixed_form_has_a_token():
    like = Tokenizer(replace(train_from_iterator(["a"], 300)._model, end_of_word_suffix="</w>"))
    tokenizer = train_from_iterator(["ab"], 1000, like=like)
    assert [token.text for token in tokenizer.tokenize("ba")] == ["b", "a</w>"]


def test_weights(tmp_path):
    (tmp_path / "a").write_text("ab\n" * 3)
    (tmp_path / "c").write_text("cd\n" * 2)
    inputs = [tmp_path / "a", tmp_path / "c"]
    assert train(inputs, 258).merges == (("a", "b"),)
    assert train(inputs, 258, weights=[1, 2]).merges == (("c", "d"),)
    assert train(inputs, 300, weights=[0.5, 1], min_frequency=2).merges == (("c", "d"),)


def test_any_executor_counts_as_threads_do():
    with ThreadPoolExecutor(2) as executor:
        assert dump(train(CORPORA / "code", 900, executor=executor)._model) == dump(train(CORPORA / "code", 900)._model)


def test_superwords_continue_a_plain_vocabulary():
    lines = (CORPORA / "prose.txt").read_text().splitlines(keepends=True)
    plain, superwords = train_from_iterator(lines, 2000), train_from_iterator(iter(lines), 2000, superword_from=1500)
    assert superwords.merges[:1243] == plain.merges[:1243]
    assert "ĠofĠthe" in superwords.vocab
    assert len(superwords.encode_batch(lines).ids) < len(plain.encode_batch(lines).ids)
    assert superwords.decode(superwords.encode("".join(lines))) == "".join(lines)


def test_a_job_that_cannot_fit_names_a_sample_that_does(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 370_000_000)
    with pytest.raises(BpeError, match=r"needs about 0\.4 GB of memory.*--sample 2MB would fit"):
        train_from_iterator(["ACGT" * 2_000_000], 100, preset="dna")


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a"], {"vocab_size": 10}, "need 257"),
        (["abcd"], {"vocab_size": 4, "preset": "whitespace"}, "need 5"),
        (["a"], {"vocab_size": 1.5}, "whole number"),
        (["a"], {"special_tokens": ["é"]}, "other bytes"),
        (["a"], {"special_tokens": ["Ġx"]}, "other bytes"),
        (["a"], {"special_tokens": [""]}, "empty"),
        (["a"], {"special_tokens": "<s>"}, "list of strings"),
        (["a"], {"template": "bert"}, r"needs \[CLS\] and \[SEP\]"),
        (["a"], {"template": "bos", "preset": "gpt2"}, "needs a token"),
        (["a"], {"presett": "dna"}, "no option 'presett'"),
        (["a"], {"pattern": "("}, "pattern"),
        (["a"], {"superword_from": 300}, "below the vocabulary size"),
        (["a"], {"weights": [1]}, "no option 'weights'"),
        (["A"], {"preset": "dna", "normalize": "nfc"}, "ASCII"),
        ([b"\xff\xfe"], {"preset": "whitespace"}, "UTF-8"),
        ([], {}, "no text"),
        (["", "<|endoftext|>"], {}, "no text"),
    ],
)
def test_errors(texts, options, message):
    with pytest.raises(BpeError, match=message):
        train_from_iterator(texts, **{"vocab_size": 300} | options)


def test_replacing_the_tokens_that_a_template_needs():
    with pytest.raises(BpeError, match="post-processor adds '<s>'"):
        train_from_iterator(["a"], 300, like=published("FacebookAI/roberta-base"), special_tokens=["<x>"])


def test_command_writes_a_folder_and_a_summary(bpe, tmp_path):
    result = bpe("train", CORPORA / "dna.fa", "--vocab-size", 64, "-o", tmp_path / "out", "--json")
    assert "Learnt 64 tokens (41 merges)" in result.stderr
    assert json.loads(result.stdout)["vocab_size"] == 64
    record = json.loads((tmp_path / "out" / "training.json").read_text())
    assert record["inputs"] == [{"path": str(CORPORA / "dna.fa"), "size": (CORPORA / "dna.fa").stat().st_size}]
    assert record["options"]["vocab_size"] == 64


@pytest.mark.parametrize(("source", "out"), [("missing", "out"), ("empty", "out"), ("text", "text/out")])
def test_command_fails_in_one_line_and_writes_nothing(bpe, tmp_path, source, out):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("abc")
    result = bpe("train", tmp_path / source, "--vocab-size", 300, "-o", tmp_path / out)
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "text"]


def test_ctrl_c_dismisses_the_threads_that_share_merges(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(learner, "core_count", lambda: 2)
    monkeypatch.setattr(merging, "merge_many", interrupt)
    with pytest.raises(KeyboardInterrupt):  # and not a wait for ever
        train_from_iterator(["ab" * 10_000], 300, threads=2)


def test_ctrl_c_leaves_nothing(tmp_path):
    command = [*BPE_COMMAND, "train", "-", "--vocab-size", "300", "-o", tmp_path / "out"]
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits SIG_IGN
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=restore_sigint) as process:
        process.stdin.write(b"more than a pipe holds, so that training has begun\n" * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("preset", ["text", "llama3"])
def test_special_tokens_with_accents_decode_to_themselves_in_hugging_face(preset):
    texts = ["caf"] * 9 + ["caf陽", "caf雨", "caf電", "caf鳥"]  # as bytes, these start with the spelling "café"
    first = train_from_iterator(texts, 300, preset=preset, special_tokens=["señor"], eos="café")
    for tokenizer in first, train_from_iterator(texts, 300, like=first):
        theirs, text = tokenizers.Tokenizer.from_buffer(dump(tokenizer._model)), "¿señor? café\ncaf陽\ncaf麦"
        ids = tokenizer.encode(text)
        assert ids == theirs.encode(text).ids and ids.count(0) == ids.count(1) == 1
        assert tokenizer.decode(ids) == theirs.decode(ids, skip_special_tokens=False) == text
        assert tokenizer._model.decoder == first._model.decoder


def test_a_share_cannot_be_both_a_key_and_an_option():
    with pytest.raises(BpeError, match=r"prose\.txt: has a share of its own"):
        train([{"inputs": CORPORA / "prose.txt", "share": 0.5}, CORPORA / "code.txt"], 300, shares=[1, 2])


@pytest.mark.parametrize(
    ("command", "out", "message"),
    [
        ("train", "-", "give a local folder"),
        ("train", "a.gguf", "bpe convert --to gguf"),
        ("train", "s3://me:secret@bucket/a", "on this machine"),
        ("train", "s3://me:secret@bucket/a.json", "on this machine"),
        ("train", "s3://me:secret@bucket/a.gguf", "on this machine"),
        ("count", "s3://me:secret@bucket/a.counts", "on this machine"),
    ],
)
def test_an_output_that_would_not_be_what_its_name_says_is_refused(bpe, tmp_path, monkeypatch, command, out, message):
    monkeypatch.chdir(tmp_path)
    result = bpe(command, CORPORA / "prose.txt", "-o", out, *["--vocab-size", 300] * (command == "train"))
    assert result.exit_code and message in result.stderr and "secret" not in result.stderr
    assert not list(tmp_path.iterdir())
