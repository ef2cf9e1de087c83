import unicodedata
from functools import cache
from itertools import pairwise

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import normalizers

from bpe_toolkit import Tokenizer
from bpe_toolkit.encoding import windows as windows_module
from bpe_toolkit.errors import EncodingError, OptionError
from tests.token_files.helpers import dna_tokenizer, pair, small_tokenizer

BLOCK_SIZES = st.sampled_from([5, 1 << 20])


def plain_windows(encoding, length, room, overlap):
    """The definition, slowly, from Hugging Face's offsets: (ids, start, end) of each window, without the template."""
    ids, spans = encoding.ids, encoding.offsets
    cuts = (
        {0: 0} | {i: spans[i - 1][1] for i in range(1, len(ids)) if spans[i - 1][1] <= spans[i][0]} | {len(ids): length}
    )
    first, found = 0, []
    while True:
        last = max(cut for cut in cuts if cut <= first + room)
        found.append((ids[first:last], cuts[first], cuts[last]))
        if last == len(ids):
            return found
        reach = min(cut for cut in cuts if cut > last)
        first = min(cut for cut in cuts if cut > first and cut >= last - overlap and cut + room >= reach)


@given(st.text("ab c\né🙂語", min_size=1, max_size=80), st.integers(6, 20), st.integers(0, 5), BLOCK_SIZES)
def test_windows_are_slices_of_hugging_faces_ids(monkeypatch, text, room, overlap, block_size):
    monkeypatch.setattr(windows_module, "_BATCH_IDS", block_size)
    ours, theirs = pair("openai-community/gpt2")
    found = ours.windows(text, room, overlap)
    assert found == plain_windows(theirs.encode(text), len(text), room, overlap)
    assert [ours.decode(window.ids) for window in found] == [text[start:end] for _, start, end in found]


@pytest.fixture(scope="module")
def normalizing(tmp_path_factory):
    """A byte-level tokenizer with each of some normalizers that change lengths, and that normalizer."""

    @cache
    def build(name):
        folder = tmp_path_factory.mktemp(name)
        small_tokenizer().save(folder / "t.json")
        theirs = tokenizers.Tokenizer.from_file(str(folder / "t.json"))
        theirs.normalizer = {
            "collapse": normalizers.Replace(tokenizers.Regex("N+"), "N"),
            "expand": normalizers.Replace("N", "<gap>"),
            "remove": normalizers.Replace("N", ""),
            "nfc": normalizers.NFC(),
            "nfkc": normalizers.NFKC(),
            "accents": normalizers.Sequence([normalizers.NFD(), normalizers.StripAccents()]),
        }[name]
        theirs.save(str(folder / "t.json"))
        return Tokenizer.from_file(folder / "t.json"), theirs.normalizer

    return build


@pytest.mark.parametrize("name", ["collapse", "expand", "remove", "nfc", "nfkc", "accents"])
@given(
    st.lists(
        st.sampled_from(["AC", "N", "NNNN", " ", "e\u0301", "é", "ﬁ", unicodedata.normalize("NFD", "한")]), min_size=1
    ),
    st.integers(12, 20),
    st.integers(0, 5),
    BLOCK_SIZES,
)
def test_coordinates_stay_true_under_a_normalizer(normalizing, monkeypatch, name, parts, size, overlap, block_size):
    monkeypatch.setattr(windows_module, "_BATCH_IDS", block_size)
    (tokenizer, normalizer), text = normalizing(name), "".join(parts)
    found = tokenizer.windows(text, size, overlap)
    for ids, start, end in found:
        assert len(ids) <= size and (ids[0], ids[-1]) == (0, 1)
        assert tokenizer.decode(ids[1:-1]) == normalizer.normalize_str(text[start:end])
    assert (found[0].start, found[-1].end) == (0, len(text))
    assert all(a.start < b.start <= a.end < b.end and (overlap or a.end == b.start) for a, b in pairwise(found))


def test_the_template_and_the_overlap():
    tokenizer, text = dna_tokenizer(), "acgtNNGATTACA" * 20
    cls, *ids, sep = tokenizer.encode(text)
    expected = [[cls, *ids[first : first + 10], sep] for first in range(0, len(ids) - 3, 7)]
    assert [window.ids for window in tokenizer.windows(text, 12, 3)] == expected
    assert tokenizer.windows("", 12) == []


@pytest.mark.parametrize(
    ("text", "size", "overlap", "error", "message"),
    [
        ("a", 8, 8, OptionError, "overlap, 8, must be less than the 6 ids"),
        ("a", 8, 6, OptionError, "overlap, 6, must be less"),
        ("a", 2, 0, OptionError, "no room for ids"),
        ("a", 8, -1, OptionError, "overlap must be a whole number"),
        (b"a", 8, 0, OptionError, "must be a str"),
        ("a \ud800", 8, 0, EncodingError, "surrogate"),
        ("a🙂", 5, 0, EncodingError, "character 1: a window of 5 ids cannot end between whole characters"),
    ],
)
def test_what_cannot_be_cut(text, size, overlap, error, message):
    with pytest.raises(error, match=message):
        small_tokenizer().windows(text, size, overlap)
