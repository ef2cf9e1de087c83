"""JSON Lines and JSON arrays."""

import gzip
import json
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit._runtime.arrays import padded
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.parsing import json_lines
from bpe_toolkit.corpus.parsing.places import RowPlaces
from bpe_toolkit.corpus.scan import line_starts
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import BLOCK_SIZES, joined, notes, read, whole_pass, write

TEXTS = st.text() | st.text('"\\/\n\té🙂 a', min_size=60)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "", "é"]), inner),
    max_leaves=6,
)


def parse(line, reader=Corpus([]).reader):  # noqa: B008
    data = padded(line)
    return joined([json_lines.parse_json_lines(data, line_starts(data, len(line)), RowPlaces("a"), {}, reader)])


@given(TEXTS, VALUES, VALUES, st.booleans(), st.sampled_from([(",", ":"), (" ,\t", " : ")]))
def test_the_kernel_alone_reads_what_python_writes(monkeypatch, text, before, after, ascii_only, separators):
    monkeypatch.setattr(json_lines, "_load", None)
    line = json.dumps({"tex": before, "text": text, "texts": after}, ensure_ascii=ascii_only, separators=separators)
    assert parse(line.encode()) == [text.encode()]


def test_mutated_lines_are_accepted_exactly_when_python_accepts_them():
    original = r'{"a": [1, -0.5e+3, {"text": true}, [], {}], "text": "x\n\u00e9\ud83d\ude42", "b": null, "c": false}'
    generator, accepted = random.Random(0), 0
    for _ in range(6000):
        line = original
        for _ in range(generator.randint(1, 2)):
            at = generator.randrange(len(line))
            line = (
                line[:at]
                + generator.choice([*'{}[]",:\\u0e.-d \t', "", '"text"'])
                + line[at + generator.randrange(3) :]
            )
        try:
            text = json.loads(line)["text"]
            expected = [] if text is None else [text.encode()]
        except (ValueError, AttributeError, KeyError, TypeError):
            with pytest.raises(CorpusError):
                parse(line.encode())
        else:
            assert parse(line.encode()) == expected, line
            accepted += 1
    assert accepted > 500


@pytest.mark.parametrize(
    "line",
    [
        '{"score": NaN, "text": "a"}',
        '{"text": "b", "text": "a"}',
        '{"te\\u0078t": "a"}',
        '\ufeff{"text": "a"}',
        '{"x": "\\ud800", "text": "a"}',
        '{"x": ' + "[" * 99 + "]" * 99 + ', "text": "a"}',
        '{"x": ' + "9" * 99 + ', "text": "a"}',
    ],
)
def test_rare_json(line):
    assert parse(f'{{"text": "first"}}\n{line}\n{{"text": "last"}}'.encode()) == [b"first", b"a", b"last"]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("name", ["a.jsonl", "a.NDJSON", "a.json.gz"])
def test_framing_changes_nothing_and_records_without_text_are_counted(tmp_path, name, block_size):
    content = b'\xef\xbb\xbf\r\n{"text": "a\\r\\n"}\r\n \n{"text": null}\n{"text": ""}\n{"text": "b"}'
    path = write(tmp_path / name, gzip.compress(content) if name.endswith("gz") else content)
    assert read([path, path], block_size) == [b"a\r\n", b"", b"b"] * 2
    assert notes(Corpus([path])) == [f"Skipped records with no 'text': 1 ({path}, line 4)"]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_every_record_must_have_the_key(tmp_path, block_size):
    paths = [
        write(tmp_path / "a.jsonl", '{"text": "a"}'),
        write(tmp_path / "b.jsonl", '{"text": "a"}\n\n{"id": 1, "Text": "b"}\n'),
    ]
    with pytest.raises(CorpusError, match=r"b\.jsonl, line 3: no key 'text', only \['id', 'Text'\].*--field"):
        read(paths, block_size)
    assert read(paths, block_size, field=["text", "Text"]) == [b"a", b"a", b"b"]


@pytest.mark.parametrize("block_size", [50, 1 << 20])
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"text": "cut off', "broken JSON at column 10"),
        ('{"text": "a"}{"text": "b"}', "broken JSON"),
        ('["text"]', "not an object"),
        ('{"text": 5}', "'text' holds int"),
        ('{"text": "a\\ud800"}', "a lone surrogate at position 1"),
        ('{"x": ' + "[" * 100_000, "JSON nested too deeply"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_can_be_skipped(tmp_path, line, problem, block_size):
    path = write(tmp_path / "a.jsonl", '{"text": "a"}\n' * 20 + line + '\n{"text": "a"}\n')
    with pytest.raises(CorpusError, match=rf"a\.jsonl, line 21: {problem}.*--on-error skip"):
        read([path], block_size)
    skipping = Corpus([path], {"on_error": "skip"})
    assert whole_pass(skipping, block_size) == ([b"a"] * 21, [f"Skipped bad records: 1 ({path}, line 21)"])


def test_a_field_makes_json_lines_of_any_name_but_a_source_tree_keeps_its_json(tmp_path):
    path = write(tmp_path / "a.json", '{"text": "a"}')
    assert read([path], field="text") == read([write(tmp_path / "shard", path.read_bytes())], field="text") == [b"a"]
    assert read([tmp_path]) == [b'{"text": "a"}'] * 2


NESTED = st.recursive(
    st.none() | st.sampled_from(["", "x", "é\n", 1]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b", "a.b", "a[]"]), inner),
    max_leaves=5,
)


@given(st.lists(NESTED, max_size=20), st.sampled_from(["a", "a.b", "a[]", "a[].b", "a[][]", "a.b[]", "a.a.b"]))
def test_the_kernel_follows_a_path_as_python_does(values, field):
    reader = Corpus([], {"field": field, "on_error": "skip"}).reader
    records = [value if isinstance(value, dict) else {"a": value} for value in values]
    plain = "".join(json.dumps(record) + "\n" for record in records).encode()
    declined = "".join(json.dumps({"_": float("nan")} | record) + "\n" for record in records).encode()
    first, second = (
        json_lines.parse_json_lines(padded(text), line_starts(padded(text), len(text)), RowPlaces("a"), {}, reader)
        for text in (plain, declined)
    )
    assert (joined([first]), first.notices) == (joined([second]), second.notices)


def test_a_list_item_without_the_key_gets_a_notice(tmp_path):
    lines = ['[{"c": "a"}, {"c": null, "x": {}}]', '[{"c": "b"}, {"C": "lost"}]', '[{}, {"c": "c"}]']
    path = write(tmp_path / "a.jsonl", "".join(f'{{"m": {items}}}\n' for items in lines))
    notice = f"Records in which only some items have 'm[].c': 2 ({path}, line 2; {path}, line 3)"
    assert whole_pass(Corpus([path], {"field": "m[].c"}), 1 << 20) == ([b"a", b"b", b"c"], [notice])


def test_the_error_for_bytes_that_are_not_utf8_names_skipping_only_where_that_works(tmp_path):
    path = write(tmp_path / "a.jsonl", b'{"text": "\xff"}\n{"text": "a"}\n')
    with pytest.raises(CorpusError, match=r"not UTF-8.*--encoding.*--on-error skip"):
        read([path])
    assert read([path], on_error="skip") == [b"a"]
    with pytest.raises(CorpusError, match=r"not UTF-8.*utf-16$"):
        read([path], format="text")


def test_a_key_with_a_dot_wins_over_the_path(tmp_path):
    lines = ['{"a": {"b": "path"}, "a.b": "key"}', '{"a.b": "key", "a": {"b": "path"}}', '{"a": {"b": "path"}}']
    assert read(write(tmp_path / "a.jsonl", "\n".join(lines)), field="a.b") == [b"key", b"key", b"path"]


def test_a_list_is_not_text_and_the_error_shows_the_path(tmp_path):
    with pytest.raises(CorpusError, match=r"line 1: 'turns' holds list, not text.*'turns\[\]'"):
        read(write(tmp_path / "a.jsonl", '{"turns": ["a"]}'), field="turns")


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_bytes_that_are_not_text_spoil_one_record_only(tmp_path, block_size):
    path = write(tmp_path / "a.jsonl", b'{"text": "\xc3\xa9"}\n{"text": "caf\xe9 \xe9"}\n{"text": "\xc3\xa9"}\n\xff')
    assert whole_pass(Corpus(path, {"on_error": "skip"}), block_size) == (
        ["é".encode()] * 2,
        [f"Skipped bad records: 2 ({path}, line 2; {path}, line 4)"],
    )


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_may_hold_what_python_writes(tmp_path, indent):
    records = [{"text": "a", "score": float("nan")}, {"text": "\ud83d"}, 5, {"text": "b"}]
    path = write(tmp_path / "a.json", json.dumps(records, indent=indent))
    with pytest.raises(CorpusError, match=r"a\.json, record 2: a lone surrogate"):
        read(path, field="text")
    assert read(path, field="text", on_error="skip") == [b"a", b"b"]
    with pytest.raises(CorpusError, match=r"a\.json, line \d+, byte offset \d+: broken JSON"):
        read(write(path, path.read_bytes()[:-1]), field="text", on_error="skip")


@given(st.lists(st.sampled_from(["a", '},{"text"', "é"]), max_size=9), st.sampled_from([None, 1]), st.integers(1, 60))
def test_an_array_is_cut_only_between_its_own_records(tmp_path_factory, texts, indent, block_size):
    records = [{"text": text, "replies": [{"text": "no"}] * (number % 3)} for number, text in enumerate(texts)]
    path = write(tmp_path_factory.mktemp("arrays") / "a.json", json.dumps(records, indent=indent))
    assert read(path, block_size, field="text") == [text.encode() for text in texts]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_places_in_an_array_count_from_its_start(tmp_path, block_size):
    start = "\ufeff[" + '{"text": "é"},\n' * 50
    with pytest.raises(CorpusError, match=r"a\.json, record 51: no key 'text', only \['id'\]"):
        read(write(tmp_path / "a.json", start + '{"id": 1}]'), block_size, field="text")
    with pytest.raises(CorpusError, match=rf"a\.json, line 51, byte offset {len(start.encode()) + 6}: broken JSON"):
        read(write(tmp_path / "a.json", start + '{"id" 1}]'), block_size, field="text")


def test_an_array_may_be_misnamed(tmp_path):
    assert read(write(tmp_path / "a.jsonl", '[\n {"text": "a"},\n {"text": "b"}\n]')) == [b"a", b"b"]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    "content",
    [
        '{\n "t": ["a"]\n}\n{\n "t": ["b"]\n}\n',
        '[{"t": ["a"]}]\n[]\n[{"t": ["b"]}]',
        '{"u": "\\\\", "v": [\n"]"], "t": ["a"]}{"t": ["b"]}',
    ],
)
def test_objects_over_several_lines_and_arrays_may_follow_each_other(tmp_path, content, block_size):
    assert read(write(tmp_path / "a.json", content), block_size, field="t[]") == [b"a", b"b"]


def test_a_mutated_array_gives_pythons_records_or_an_error(tmp_path):
    original, generator = r'[{"text": "a\"]", "b": [1, {}]}, {"text": "\\"},{"text": "c"}]', random.Random(0)
    for _ in range(300):
        at = generator.randrange(1, len(original))
        content = original[:at] + generator.choice([*'{}[]",:\\ ', ""]) + original[at + generator.randrange(3) :]
        path = write(tmp_path / "a.json", content)
        try:
            expected = [record["text"].encode() for record in json.loads(content)]
        except (ValueError, KeyError, TypeError):
            with suppress(CorpusError):  # a comma too many loses nothing
                assert read(path, 20, field="text") == [b'a"]', b"\\", b"c"] and content.count(",") > 4, content
        else:
            assert read(path, 20, field="text") == expected, content


def test_the_keys_on_a_path_that_is_missing_are_shown(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"meta": {"id": 1}, "turns": [{"Text": "a"}, {"Text": "b"}]}')
    with pytest.raises(CorpusError, match=r"only \['meta', 'turns\[\].Text'\]"):
        read(path, field="turns[].text")
