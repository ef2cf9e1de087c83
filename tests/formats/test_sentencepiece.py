import functools
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from bpe_toolkit import BpeError, FormatError, Tokenizer
from bpe_toolkit.formats.sentencepiece.model_file import is_sentencepiece, read_sentencepiece
from bpe_toolkit.text.splitter import Splitter
from tests.formats.shipped import DOCUMENTS, MISTRAL, MISTRAL_V1, damaged, hard_texts, in_tokenizers, trained
from tests.oracles import FIXTURES
from tests.text.splitting import pieces
from tests.text.test_cuts import halves

_PLAIN = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
_BYTES = {"byte_fallback": True}
OPTIONS = {
    "default": {},
    "byte fallback": _BYTES,
    "nfkc": _BYTES | {"normalization_rule_name": "nfkc"},
    "case folding": _BYTES | {"normalization_rule_name": "nmt_nfkc_cf"},
    "identity": {"normalization_rule_name": "identity"},
    "no prefix": {"add_dummy_prefix": False},
    "spaces kept": {"remove_extra_whitespaces": False, "allow_whitespace_only_pieces": True, "split_digits": True},
    "suffix": {"treat_whitespace_as_suffix": True},
    "suffix, spaces kept": _PLAIN | {"treat_whitespace_as_suffix": True, "allow_whitespace_only_pieces": True},
    "no splits": {"split_by_whitespace": False, "split_by_unicode_script": False, "split_by_number": False},
    "symbols": {"user_defined_symbols": ("<sep>", "<sep>>", "\n", "①", "▁▁", "the"), "control_symbols": ("<cls>",)},
    "as Llama": _PLAIN | _BYTES | {"user_defined_symbols": ("<sep>", "ing")},
    "as Gemma": _PLAIN | _BYTES | {"user_defined_symbols": ("<sep>", "\n", "▁▁"), "add_dummy_prefix": False},
    "other ids": {"unk_id": 3, "bos_id": -1, "eos_id": 1, "pad_id": 0, "pad_piece": "[PAD]"},
}
NAMES = [*sorted(path.name for path in MISTRAL.glob("*.model.v*")), *OPTIONS]


@functools.cache
def loaded(name):
    return load(trained(**OPTIONS[name]) if name in OPTIONS else (MISTRAL / name).read_bytes())


def load(data):
    tokenizer = Tokenizer(read_sentencepiece(data))
    return tokenizer, SentencePieceProcessor(model_proto=data), in_tokenizers(tokenizer)


def assert_same_ids(libraries, texts):
    ours, sentencepiece, tokenizers = libraries
    ids = [row.tolist() for row in ours.encode_batch(texts, split_special_tokens=True)]
    assert ids == sentencepiece.encode(texts, num_threads=1)
    assert ids == [encoding.ids for encoding in tokenizers.encode_batch_fast(texts)]


@pytest.mark.parametrize("name", NAMES)
def test_real_text_and_code_get_sentencepieces_ids(name):
    assert_same_ids(loaded(name), DOCUMENTS[NAMES.index(name) % 4 :: 4])
    assert_same_ids(loaded(name), [" " * count + end for count in range(70) for end in ("", "a")])


# The known difference: NFC composes a letter with its second mark, where it cannot with the first.
NO_RULE = re.compile("[cJ]\u0323[\u0301\u0302]")


@settings(max_examples=400)
@given(st.sampled_from(NAMES), st.lists(hard_texts, min_size=4, max_size=4))
def test_any_text_gets_sentencepieces_ids(name, texts):
    ours, _, tokenizers = loaded(name)
    for text in texts:
        assert ours.encode(text, split_special_tokens=True) == tokenizers.encode(text).ids
    has_rules = "Precompiled" in str(ours._model.normalizer)
    assert_same_ids(loaded(name), [text for text in texts if not (has_rules and NO_RULE.search(text))])


@pytest.mark.parametrize("name", ["byte fallback", "nfkc", "case folding", "symbols"])
def test_combining_sequences_get_sentencepieces_ids(name):
    """Precompiled alone fails on the first four, and NFKC on the others."""
    decomposed = [unicodedata.normalize("NFD", text) for text in DOCUMENTS[:200:4]]
    others = ["Vie\u0323\u0302t", "ａ\u0301", "ｶﾞｷﾞ", "\u0628\u0651\u064e", "ê\u0301", "e\u0302\u0323", "～", "가ㄳ"]
    assert_same_ids(loaded(name), [*decomposed, *others, "the\u0302"])


@pytest.mark.parametrize("name", [MISTRAL_V1.name, "byte fallback", "as Gemma", "suffix"])
def test_ids_decode_as_in_sentencepiece(name):
    ours, sentencepiece, _ = loaded(name)
    rows = [row for row in sentencepiece.encode(DOCUMENTS[::8], num_threads=1) if sentencepiece.unk_id() not in row]
    assert rows and ours.decode_batch(rows) == sentencepiece.decode(rows)


@pytest.mark.parametrize("name", [NAMES[2], "symbols", "other ids"])
def test_tokens_and_roles_are_sentencepieces(name):
    ours, sentencepiece, _ = loaded(name)
    assert dict(ours.vocab) == {sentencepiece.id_to_piece(n): n for n in range(sentencepiece.vocab_size())}
    expected = [sentencepiece.bos_id(), sentencepiece.eos_id(), sentencepiece.pad_id()]
    assert [ours.bos_id, ours.eos_id, ours.pad_id] == [None if number < 0 else number for number in expected]
    assert ours.encode("</s>a") == [sentencepiece.eos_id(), *sentencepiece.encode("a")]


@pytest.mark.parametrize("name", [MISTRAL_V1.name, NAMES[2], "default"])
def test_a_long_document_is_cut_into_blocks_without_changing_its_words(name):
    splitter = Splitter(loaded(name)[0]._model)
    for document in DOCUMENTS[::10]:
        text = document.encode()
        if b"e " in text:
            cut = splitter.find_cut(text)
            assert cut and halves(splitter, text, cut) == pieces(splitter, [text])[0]


def with_rules(tmp_path, rules, **options):
    lines = (
        "\t".join(" ".join(f"{ord(character):X}" for character in side) for side in rule) for rule in rules.items()
    )
    (tmp_path / "rules.tsv").write_text("\n".join(lines))
    return trained(normalization_rule_tsv=str(tmp_path / "rules.tsv"), **options)


def test_rules_of_ones_own_apply_once_and_longest_first(tmp_path):
    rules = {"A": "a", "a": "b", "th": "T", "the": "a", "\r": "", "\t": "    ", "é": "e"}
    libraries = load(with_rules(tmp_path, rules, remove_extra_whitespaces=False))
    assert_same_ids(libraries, [*DOCUMENTS[::8], "A\u0301 the\r\n\tth é\u0323"])


@pytest.mark.parametrize(
    ("rules", "reason"), [({"ab": "x", "bc": "y"}, "'ab' and 'bc' overlap"), ({"\t": "  "}, "writes two spaces")]
)
def test_rules_that_cannot_be_matched_are_refused(tmp_path, rules, reason):
    with pytest.raises(FormatError, match=reason):
        read_sentencepiece(with_rules(tmp_path, rules))


@pytest.mark.parametrize(("kind", "name"), [("unigram", "Unigram"), ("char", "character"), ("word", "word")])
def test_other_algorithms_are_refused_by_name(kind, name):
    with pytest.raises(FormatError, match=f"is a SentencePiece {name} model"):
        read_sentencepiece(trained(model_type=kind, hard_vocab_limit=False))


def _tie(pieces):
    pieces[20].score = pieces[21].score


def _restrict(pieces):
    pieces[20].type = ModelProto.SentencePiece.UNUSED


def _lose_a_letter(pieces):
    next(piece for piece in pieces if piece.piece == "e").piece = "\ue000"


@pytest.mark.parametrize(
    ("edit", "reason"), [(_tie, "the same score"), (_restrict, "unused token"), (_lose_a_letter, "'e', which is not")]
)
def test_vocabularies_that_cannot_be_matched_are_refused(edit, reason):
    proto = ModelProto.FromString(trained())
    edit(proto.pieces)
    with pytest.raises(FormatError, match=reason):
        read_sentencepiece(proto.SerializeToString())


def test_models_are_told_from_other_files_by_content():
    assert is_sentencepiece(trained()[:1024]) and is_sentencepiece(MISTRAL_V1.read_bytes()[:1024])
    rank_file = (FIXTURES / "stored-v1" / "english.tiktoken").read_bytes()
    for other in (b"", rank_file, b"\n\n\n" + rank_file, b"\n \n" + (FIXTURES / "english.json").read_bytes()):
        assert not is_sentencepiece(other)


@pytest.mark.parametrize("name", ["symbols", "as Llama"])
def test_a_damaged_model_works_or_is_refused(name):
    outcomes = set()
    for data in damaged(trained(**OPTIONS[name]), 60):
        try:
            tokenizer = Tokenizer(read_sentencepiece(data))
            tokenizer.decode(tokenizer.encode(DOCUMENTS[0] + DOCUMENTS[100]))
            outcomes.add("works")
        except BpeError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {"works", "refused"}
