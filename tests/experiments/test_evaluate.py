import gzip
import json
import math
import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
import tokenizers
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bpe_toolkit import BpeError, Tokenizer, evaluate, inspect, train, train_from_iterator
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.experiments.evaluator import EvaluationSet, Evaluator
from tests.oracles import CORPORA, FIXTURES, PUBLISHED, published, sample_bases

PROSE, DNA = CORPORA / "prose.txt", CORPORA / "dna.fa"


def by_hand(tokens, merges=(), **settings):
    model = tokenizers.models.BPE({token: id for id, token in enumerate(tokens)}, list(merges), **settings)
    oracle = tokenizers.Tokenizer(model)
    oracle.decoder = tokenizers.decoders.Fuse()
    return oracle


@pytest.fixture
def measure(tmp_path):
    def run(tokenizer, text, name="text.txt", **options):
        if isinstance(tokenizer, tokenizers.Tokenizer):
            tokenizer.save(str(tmp_path / "tokenizer.json"))
            tokenizer = tmp_path / "tokenizer.json"
        (tmp_path / name).write_bytes(text.encode())
        (row,) = evaluate([tokenizer], on=[tmp_path / name], **options)
        return row

    return run


def expected(oracle, documents):
    """Every metric from its definition, on the ids of `tokenizers`."""
    rows = [oracle.encode(document, add_special_tokens=False).ids for document in documents]
    counts, size = Counter(id for row in rows for id in row), oracle.get_vocab_size()
    tokens, text = counts.total(), [document.encode() for document in documents]
    shares = [count / tokens for count in counts.values()]
    intact = [oracle.decode(row, skip_special_tokens=False) == text for row, text in zip(rows, documents, strict=True)]
    return {
        "vocab_size": size,
        "documents": len(documents),
        "tokens": tokens,
        "bytes_per_token": sum(map(len, text)) / tokens,
        "characters_per_token": sum(map(len, documents)) / tokens,
        "tokens_per_word": tokens / sum(len(document.split()) for document in text),
        "vocab_use": len(counts) / size,
        "unused_tokens": size - len(counts),
        "rare_tokens": sum(count < 10 for count in counts.values()),
        "shannon_efficiency": -sum(share * math.log2(share) for share in shares) / math.log2(size),
        "renyi_efficiency": math.log2(sum(share**2.5 for share in shares)) / -1.5 / math.log2(size),
        "round_trip_rate": sum(intact) / len(documents),
    }


def assert_has(row, figures):
    assert {key: row[key] for key in figures} == pytest.approx(figures)


def test_counts_2_1_1_in_a_vocabulary_of_4(measure):
    row = measure(by_hand("abcd"), "aabc")
    assert_has(row, {"shannon_efficiency": 0.75, "vocab_use": 0.75, "rare_tokens": 3, "tokens_per_word": 4})
    assert round(row["renyi_efficiency"], 4) == 0.6877


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tokenizers_by_definition(name, measure):
    lines = (CORPORA / "multilingual.txt").read_text("utf-8").split("\n")[::12]
    lines += ["cafe\u0301 <|endoftext|> a <mask>", "", "  two  spaces"]
    row = measure(published(name), "\n".join(json.dumps({"text": line}) for line in lines), "lines.jsonl")
    assert_has(row, expected(tokenizers.Tokenizer.from_file(str(published(name))), lines) | {"unknown_rate": 0})
    assert row["unreachable_tokens"] == len(inspect(published(name))["health"]["unreachable_tokens"])


def layouts():
    """Decoders that ignore a token's place, and decoders that do not."""
    pre, decoders = tokenizers.pre_tokenizers, tokenizers.decoders
    yield pre.ByteLevel(add_prefix_space=False), decoders.ByteLevel(), {}
    yield pre.ByteLevel(add_prefix_space=True), decoders.ByteLevel(), {}
    yield pre.Metaspace(), decoders.Metaspace(), {}
    yield pre.WhitespaceSplit(), decoders.BPEDecoder(), {"end_of_word_suffix": "</w>"}
    yield pre.Whitespace(), None, {}
    for start in 1, 2:
        chain = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", start)]
        yield pre.Metaspace(), decoders.Sequence(chain), {}
    yield pre.Split(tokenizers.Regex("."), "isolated"), decoders.Fuse(), {}


class SmallBlocks(Corpus):
    def chunks(self, find_cut, block_size, notices):
        return super().chunks(find_cut, 40, notices)


@pytest.mark.parametrize("layout", range(8))
def test_documents_count_alike_cut_over_blocks_or_many_to_a_block(layout, tmp_path):
    splitter, decoder, affixes = list(layouts())[layout]
    oracle = tokenizers.Tokenizer(tokenizers.models.BPE(**affixes))
    oracle.pre_tokenizer, oracle.decoder = splitter, decoder
    oracle.train_from_iterator(["a b ab ba é aé, , \n"], tokenizers.trainers.BpeTrainer(show_progress=False, **affixes))
    oracle.save(str(tmp_path / "tokenizer.json"))
    tokenizer = Tokenizer.from_file(tmp_path / "tokenizer.json")
    document = st.builds(
        lambda words, times, end: " ".join(words * times) + end,
        st.lists(st.sampled_from(["a", "b", "ab", "ba", "é", "aé,"]), min_size=1, max_size=12),
        st.sampled_from([9, 1]),
        st.sampled_from(["", " ", "  b", "\n"]),
    )

    @given(st.lists(document | document.map(" {}".format), min_size=1, max_size=4))
    @settings(max_examples=20)
    def check(documents):
        for kind, texts in (SmallBlocks, documents), (Corpus, [*documents, "", "a"] * 30):
            ((row, _),) = Evaluator(Workers(2)).measure(tokenizer, [EvaluationSet("", kind.of_texts(texts))])
            assert_has(row, expected(oracle, texts))

    check()


@pytest.mark.parametrize("unk", [None, "?"])
def test_missing_characters_are_rates_and_never_compress(unk, measure):
    oracle = by_hand(["a", "b", "ab", "\n", "?"], [("a", "b")], **({"unk_token": unk} if unk else {}))
    row = measure(oracle, "ab\naжb\nb\nx\n", documents="line")
    assert_has(row, {"tokens": 10, "unknown_rate": 0.2, "round_trip_rate": 0.5, "vocab_size": 5})
    assert row["vocab_use"] == (1 if unk else 0.8)


def test_unreachable_tokens(measure):
    oracle = by_hand(["p", "q", "r", "qr", "pq", "pqr"], [("q", "r"), ("p", "q"), ("pq", "r")])
    assert_has(measure(oracle, "pqr"), {"unreachable_tokens": 1, "tokens": 2})


def test_a_token_that_is_no_text_is_unreachable(measure):
    oracle = by_hand([*sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet()), "ÿþ", " "], [("ÿ", "þ")])
    oracle.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel()
    assert measure(oracle, "a")["unreachable_tokens"] == 1


def test_ratios_without_a_denominator_are_null(measure):
    row = measure(FIXTURES / "english.json", " \n ")
    assert row["tokens"] == 0
    assert row["bytes_per_token"] is row["tokens_per_word"] is row["renyi_efficiency"] is None


@pytest.mark.parametrize(("preset", "text"), [("dna", ">r\nacgtNNac\n>s\nACGT\n"), ("protein", "mkvL\nMKVl\n")])
def test_sequences_round_trip_up_to_case(preset, text, measure):
    row = measure(train_from_iterator(["ACGT" * 9], 40, preset=preset), text)
    assert_has(row, {"documents": 2, "round_trip_rate": 1, "unknown_rate": 0})


@pytest.mark.parametrize(("kmer", "k"), [(None, 4), (1, 1), (6, 6)])
def test_kmer_baseline(kmer, k, measure):
    records = [sample_bases() * 8, "acgtnnACGTAC-GT"]
    tokenizer = train([DNA], 300)
    row = measure(tokenizer, "".join(f">r\n{record}\n" for record in records), "genome.fa", kmer=kmer)
    counts = Counter(token for record in records for token in re.findall(f"[ACGT]{{{k}}}|[^N]", record.upper()))
    size = sum(len(record.upper().replace("N", "")) for record in records)
    assert_has(row, {"kmer": k, "kmer_tokens": counts.total(), "kmer_bases_per_token": size / counts.total()})
    assert_has(row, {"kmer_vocab_use": len(counts) / (4**k + 19), "bases_per_token": size / row["tokens"]})


def test_gaps_are_left_out_of_every_figure(measure):
    bases = sample_bases()[:9000]
    runs = bases[:4000], bases[4000:4003], bases[4003:]
    for tokenizer in train([DNA], 300), published("openai-community/gpt2"):
        gapped = measure(tokenizer, f">r\n{'N' * 900}{runs[0]}n{runs[1]}{'N' * 99}{runs[2]}\n", "gaps.fa")
        apart = measure(tokenizer, "".join(f">r\n{run}\n" for run in runs), "gaps.fa")
        assert gapped == apart | {"documents": 1, "gap_share": 0.1}
        assert apart["gap_share"] == 0


def test_an_n_is_no_gap_in_text_or_proteins(measure):
    assert measure(FIXTURES / "code.json", "NNNN and N")["bytes"] == 10
    row = measure(train_from_iterator(["MKNNL"], 40, preset="protein"), ">p\nMKNNLEEF\n", "proteins.faa")
    assert (row["bytes"], "gap_share" in row) == (8, False)


@given(st.lists(st.text("AACCGTNN", max_size=120), min_size=1, max_size=4), st.sampled_from([SmallBlocks, Corpus]))
@settings(max_examples=60)
def test_runs_between_gaps_count_alike_wherever_blocks_end(lacking_g, records, kind):
    runs = [run for record in records for run in re.findall("[^N]+", record)]
    assume(runs)
    ((row, _),) = Evaluator(Workers(1)).measure(lacking_g, [EvaluationSet("", kind.of_texts(records), "dna")])
    assert row["round_trip_rate"] == sum("G" not in run for run in runs) / len(runs)
    assert (row["documents"], row["words"], row["bytes"]) == (len(records), len(runs), sum(map(len, runs)))
    assert row["tokens"] == sum(len(run) - run.count("AC") for run in runs)


@pytest.fixture(scope="module")
def lacking_g(tmp_path_factory):
    oracle = by_hand([*"?ACTN", "AC"], [("A", "C")], unk_token="?")
    oracle.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex("AC|."), "isolated")
    oracle.save(str(path := tmp_path_factory.mktemp("dna") / "tokenizer.json"))
    return Tokenizer.from_file(path)


def test_a_kmer_that_applies_to_no_corpus_gets_a_notice(caplog):
    (row,) = evaluate(FIXTURES / "code.json", on=CORPORA / "russian.txt", kmer=3)
    assert "kmer" not in row and "kmer is not used, since no corpus holds DNA or proteins." in caplog.messages


@pytest.mark.parametrize(("kmer", "k"), [(None, 1), (3, 3)])
def test_proteins_have_amino_acid_kmers(kmer, k):
    proteins = CORPORA / "protein.fa"
    records = ["".join(record.split("\n")[1:]) for record in proteins.read_text().split("\n>")]
    counts = Counter(token for record in records for token in re.findall(f"[ACDEFGHIKLMNPQRSTVWY]{{{k}}}|.", record))
    tokenizer = train([proteins], 300, preset="protein")
    for row in evaluate([tokenizer, FIXTURES / "code.json"], on=proteins, kmer=kmer):
        assert_has(row, {"kmer": k, "kmer_tokens": counts.total(), "kmer_vocab_use": len(counts) / (20**k + 30)})
    with pytest.raises(BpeError, match="kmer must be at most 4 for protein"):
        evaluate(tokenizer, on=proteins, kmer=6)


@pytest.mark.parametrize(("name", "text"), [("a.txt", "ACGTNNAC\nGGTT\n"), ("a.csv", "dna,y\nACGTNNAC,1\nGGTT,0\n")])
def test_bare_bases_are_dna_to_every_tokenizer_if_one_expects_it(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    corpus = {"inputs": tmp_path / name, "field": "dna" if name == "a.csv" else None}
    for row in evaluate([FIXTURES / "code.json", FIXTURES / "dna.json"], on=corpus):
        assert_has(row, {"sequence": "dna", "bytes": 10, "documents": 2, "gap_share": 1 / 6})


def test_a_table_without_a_field_is_refused_for_a_dna_tokenizer(measure):
    with pytest.raises(BpeError, match=r"CSV.*--field"):
        measure(FIXTURES / "dna.json", "dna,label\nACGTACGT,1\n", "reads.csv")


def test_token_lengths_are_those_in_the_text(measure):
    oracle = by_hand(["a", "é", "▁", "▁a", "▁aé", "?"], [("▁", "a"), ("▁a", "é")], unk_token="?")
    oracle.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(prepend_scheme="never")
    row = measure(oracle, "a" * 10 + " a" * 9 + " aéж")
    lengths = [row[f"token_length_{name}"] for name in ("mean", "median", "p95", "max")]
    assert lengths == [(10 + 18 + 4) / 20, 1, 2, 4]


def test_unused_and_rare_tokens_are_listed_on_request(measure):
    oracle, text = by_hand("abcd"), "a" * 10 + "b" * 9 + "d"
    row = measure(oracle, text, list_tokens=True)
    assert row.pop("unused") == [{"id": 2, "token": "c", "text": "c", "count": 0}]
    assert [(token["text"], token["count"]) for token in row.pop("rare")] == [("d", 1), ("b", 9)]
    assert row == measure(oracle, text)


def test_each_corpus_may_have_its_own_options(tmp_path):
    (path := tmp_path / "pairs.jsonl").write_text('{"en": "the house", "de": "das Haus ist"}\n')
    english, german = ({"inputs": path, "field": field} for field in ("en", "de"))
    (tmp_path / "corpora.toml").write_text(
        "[corpora]\nen = 'pairs.jsonl'\nde = { inputs = 'pairs.jsonl', field = 'de' }"
    )

    def sizes(on, **options):
        return {row["corpus"]: row["bytes"] for row in evaluate(FIXTURES / "code.json", on, **options)}

    assert sizes(german) == {str(path): 12}
    assert sizes([english, german]) == {str(path): 9, f"{path} (2)": 12}
    assert sizes({"en": path, "de": german}, field="en") == {"en": 9, "de": 12}
    assert sizes(None, corpora=tmp_path / "corpora.toml", field="en") == {"en": 9, "de": 12}


def test_a_notice_comes_once_for_all_tokenizers(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("some text")
    (tmp_path / "b.png").write_bytes(b"\x89PNG\0\0")
    evaluate([FIXTURES / "code.json", FIXTURES / "english.json"], on=tmp_path)
    assert ["b.png" in message for message in caplog.messages] == [True]


def test_only_dna_has_a_baseline():
    rows = evaluate([FIXTURES / "dna.json", FIXTURES / "code.json"], on=[DNA, PROSE])
    assert ["kmer" in row for row in rows] == [True, False, True, False]


def test_names_workers_and_compression_change_no_figure(tmp_path):
    tokenizer, big = train([PROSE], 400), tmp_path / "big.txt.gz"
    big.write_bytes(gzip.compress(PROSE.read_bytes() * 10, 1))
    (row,) = evaluate(tokenizer, on=big, threads=1)
    assert (row["tokenizer"], row["corpus"], row["documents"]) == ("tokenizer 1", str(big), 1)
    assert row["words"] == len((PROSE.read_bytes() * 10).split())
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        for options in {"threads": 3}, {"executor": processes}:
            found = evaluate({"a": tokenizer}, on={"b": [big]}, **options)
            assert found == [row | {"tokenizer": "a", "corpus": "b"}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tokenizers": []}, "no tokenizer"),
        ({"tokenizers": [3]}, "not int"),
        ({"on": []}, "no corpus"),
        ({"on": ["absent.txt"]}, "absent.txt: no such file"),
        ({"feild": "x"}, "'feild'"),
        ({"on": {"inputs": PROSE, "share": 0.5}}, "cannot honour a corpus's share"),
        ({"corpora": "corpora.toml"}, "one or the other"),
        ({"kmer": 30}, "from 1 to 10"),
        ({"on": [CORPORA], "include": ["*.none"]}, "no text to evaluate on .*--include"),
    ],
)
def test_wrong_calls(arguments, message):
    with pytest.raises(BpeError, match=message):
        evaluate(**{"tokenizers": [FIXTURES / "code.json"], "on": [PROSE]} | arguments)
