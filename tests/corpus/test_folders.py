import gzip
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit import train
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import blocks, joined, notes, read, write


def tree(root, *names):
    """Each file holds its own name."""
    for name in names:
        write(root / name, name)
    return root


def test_a_source_tree_gives_its_text_files_in_order_and_says_what_it_skipped(tmp_path):
    root = tree(tmp_path / "root", "z.py", "a/b.py", "a/B.py", ".git/config", "build/x.py", "a/x.log", "b.py")
    write(root / ".gitignore", "build/\n*.log\n.gitignore\n")
    write(root / "logo.png", b"\x89PNG\r\n\x1a\n\0\0")
    write(root / "old.txt", b"caf\xe9")
    write(root / "packed.txt.gz", gzip.compress(b"packed"))
    (root / "a" / "loop").symlink_to(root)
    (root / "a" / "above").symlink_to(tmp_path)
    (root / "self").symlink_to("self")
    (root / "broken").symlink_to("nothing")
    (root / "c").symlink_to(tree(tmp_path / "elsewhere", "linked.py"))
    os.mkfifo(root / "pipe")
    assert read([root], follow_links=True) == [b"a/B.py", b"a/b.py", b"b.py", b"linked.py", b"packed", b"z.py"]
    corpus = Corpus([root])
    for _ in range(2):
        assert joined(blocks(corpus)) == [b"a/B.py", b"a/b.py", b"b.py", b"packed", b"z.py"]
        said = [note.replace(f"{root}/", "") for note in notes(corpus)]
        assert [note[note.rindex(": ") + 2 :] for note in said] == [
            "1 (logo.png)",
            "3 (broken; pipe; self)",
            "1 (old.txt)",
            "1 (.gitignore)",
            "1 (c)",
            "2 (a/above; a/loop)",
            "2 (a/x.log; build)",
            "1 (.git)",
        ]
        assert said[-2] == "Skipped paths ignored by .gitignore, which --no-ignore reads: 2 (a/x.log; build)"


def git_files(root):
    git = ["git", "-C", root, "-c", f"core.excludesFile={os.devnull}"]
    if not (root / ".git").exists():
        subprocess.run([*git, "init", "-q"], check=True)
    listed = subprocess.check_output([*git, "ls-files", "-z", "--others", "--exclude-standard"]).split(b"\0")[:-1]
    return sorted(name for name in listed if not name.endswith(b".gitignore"))


@pytest.mark.parametrize(
    "rules",
    [
        *("src/**\n!src/**/\n!src/**/*.py\n", "Icon\r\r\n", "?.py\n", "a\\ \n", "**/\n", "/*\n!/src\n", "src[!x]a\n"),
        *(f"*[[:{name}:]]\n!*/\n!a\n" for name in ("cntrl", "graph", "print", "punct", "space")),
        *("[[:digit:]]*\n", "[![:alpha:]]*\n"),
    ],
)
def test_awkward_rules_agree_with_git(tmp_path, rules):
    names = ["Icon\r", "Icon", "1.txt", "d.txt", "é.py", "e.py", "a ", "a", "z.c", "b~", "c]", "d!"]
    tree(tmp_path, *(folder + name for folder in ("", "src/", "src/sub/") for name in names))
    write(tmp_path / ".gitignore", rules)
    assert sorted(read([tmp_path])) == git_files(tmp_path)


@pytest.fixture(scope="module")
def small_tree(tmp_path_factory):
    folders = ["", "a/", "a/b/", "b/", "b/a/", "a/b/a/"]
    return tree(tmp_path_factory.mktemp("tree"), *(folder + name for folder in folders for name in ("x", "ab", "x.c")))


PARTS = st.lists(st.sampled_from(["a", "b", "x", "*", "**", "a*", "?", "*.c", "[ab]"]), min_size=1, max_size=3)
LINES = st.tuples(st.sampled_from(["", "!", "/", "!/"]), PARTS.map("/".join), st.sampled_from(["", "/"])).map("".join)


@given(st.lists(LINES, max_size=4), st.lists(LINES, max_size=2))
def test_random_rules_agree_with_git(small_tree, outer, inner):
    write(small_tree / ".gitignore", "\n".join(outer))
    write(small_tree / "a" / ".gitignore", "\n".join(inner))
    if expected := git_files(small_tree):
        assert sorted(read([small_tree])) == expected
    else:
        with pytest.raises(CorpusError, match="--no-ignore"):
            read([small_tree])


@pytest.mark.parametrize("rules", ["*\n!.gitignore\n", "*.txt\n"])
def test_rules_that_leave_nothing_to_read_are_an_error(tmp_path, bpe, rules):
    root = tree(tmp_path / "data", "corpus.txt", "README.md")
    write(root / ".gitignore", rules)
    result = bpe("count", root, "-o", tmp_path / "a.counts")
    assert result.exit_code == 1 and f".gitignore, line 1: {rules.split()[0]}); pass --no-ignore" in result.stderr
    assert bpe("count", root, "-o", tmp_path / "a.counts", "--no-ignore").exit_code == 0
    assert read([root], no_ignore=True) == [b"README.md", b"corpus.txt"]


def test_an_empty_folder_gets_a_notice(tmp_path):
    (tmp_path / "unmounted").mkdir()
    corpus = Corpus([write(tmp_path / "a.txt", "a"), tmp_path / "unmounted"])
    assert notes(corpus) == [f"Folders with no file to read: 1 ({tmp_path / 'unmounted'})"]


def test_hidden_files_are_read_only_if_named(tmp_path):
    root = tree(tmp_path / "root", "a.py", ".env", ".venv/b.py", ".github/c.yml")
    (root / "settings").symlink_to(".env")
    (root / "key").symlink_to(write(tmp_path / "secret", "secret"))
    assert read([root]) == read([root], include=["*.py"]) == read([root], include=["*"]) == [b"a.py"]
    assert read([root], include=[".env", ".github/"]) == [b".env", b".github/c.yml"]
    assert read([root], follow_links=True) == [b"a.py", b"secret", b".env"]


def test_python_callers_are_told_what_was_left_out(tmp_path, caplog):
    train(tree(tmp_path, "a.py", ".env"), 258)
    assert f"Skipped hidden paths, which --include can name: 1 ({tmp_path / '.env'})" in caplog.messages


def test_a_snapshot_of_the_hubs_cache_is_read(tmp_path):
    repository = tmp_path / ".cache" / "datasets--owner--name"
    write(repository / "blobs" / "0123", "text")
    (snapshot := repository / "snapshots" / "4567").joinpath("data").mkdir(parents=True)
    (snapshot / "data" / "a.txt").symlink_to("../../../blobs/0123")
    assert read([snapshot]) == read([snapshot / "data"]) == [b"text"]


def test_a_data_sets_notes_are_left_out(tmp_path):
    tree(tmp_path, "README.md", "LICENSE", "_SUCCESS", "extra.txt")
    for name in "part", "_temporary/part":
        write(tmp_path / f"{name}.jsonl", f'{{"text": "{name}"}}\n' * 9)
    assert read([tmp_path]) == [b"extra.txt", *[b"part"] * 9]
    assert read([tmp_path], include=["*.jsonl", "README.md"]) == [b"README.md", *[b"part"] * 9]
    (note,) = notes(Corpus(tmp_path))
    assert note.startswith("Skipped a data set's notes") and "README.md" in note


def test_a_source_tree_keeps_its_readme_and_its_underscores(tmp_path):
    write(tree(tmp_path, "README.md", "__init__.py", "_private/a.py") / "b.jsonl", '{"text": "b"}')
    assert read([tmp_path]) == [b"README.md", b"__init__.py", b"_private/a.py", b"b"]


def test_a_quoted_glob_is_expanded_as_by_a_shell(tmp_path):
    tree(tmp_path, "a/1.txt", "a/b/2.txt", "a/.3.txt", "a/4.md", "[x].txt")
    assert read(f"{tmp_path}/a/*.txt") == [b"a/1.txt"]
    assert read(f"{tmp_path}/a/**") == [b"a/1.txt", b"a/4.md", b"a/b/2.txt"]
    assert read(f"{tmp_path}/[x].txt") == [b"[x].txt"]
    with pytest.raises(CorpusError, match=r"\*\.rs: no file matches"):
        read(f"{tmp_path}/*.rs")


def test_nested_ignore_rules_agree_with_git(tmp_path):
    folders = ["", "a/", "a/b/", "a/b/out/", "out/", "doc/", "doc/x/", "a/doc/", "all/", "all/sub/"]
    tree(tmp_path, *(folder + name for folder in folders for name in ("x.log", "keep.log", "top", "y.py", "#z", "é t")))
    write(tmp_path / ".gitignore", "\ufeff*.log\r\n# note\n/top\nout/\n!out/y.py\ndoc/**/*.py\n\\#z\n.gitignore\n!\n")
    write(tmp_path / "a" / ".gitignore", "!keep.log\n/y.py  \nb/top\né*\nbad\\\n")
    write(tmp_path / "a" / "b" / ".gitignore", "!out/\n!?.log\n")
    write(tmp_path / "all" / ".gitignore", "*\n!*/\n!*.py\n")
    write(tmp_path / "doc" / ".gitignore", "x/**\n!x/top\n[z-a]\n")
    expected = git_files(tmp_path)
    assert sorted(read([tmp_path])) == sorted(expected) and len(expected) > 15


def test_include_and_exclude_apply_within_folders(tmp_path):
    root = tree(tmp_path / "root", "a.py", "a.md", "src/b.py", "src/test_b.py", "src/c.rs", "vendor/d.py")
    assert read([root], include="*.py", exclude=["vendor", "test_*"]) == [b"a.py", b"src/b.py"]
    assert read([root], include=["src/**", "*.md"], exclude="*.py") == [b"a.md", b"src/c.rs"]
    assert read([root], include="src") == [b"src/b.py", b"src/c.rs", b"src/test_b.py"]
    assert read([root / "a.md"], include="*.py") == [b"a.md"]


def test_small_files_share_shards_and_keep_their_names(tmp_path):
    names = [f"{number:04}.txt" for number in range(1000)]
    parts = blocks(Corpus([tree(tmp_path, *names)]), 2250)  # a file counts for one byte more than it holds
    assert joined(parts) == [name.encode() for name in names] and len(parts) == 4
    assert parts[1].locate(10) == f"{tmp_path / '0251.txt'}, line 1, column 3"


def test_a_folder_may_mix_formats_and_encodings_apply_to_all(tmp_path):
    for name, text in {"a.txt": "é", "b.jsonl": '{"text": "b"}', "c.fa": ">c\nAC", "d.txt": "d"}.items():
        write(tmp_path / name, text.encode("utf-16"))
    write(tmp_path / "e.bin", b"\0\1\2")
    assert read([tmp_path], encoding="utf-16") == ["é".encode(), b"b", b"AC", b"d"]
    with pytest.raises(CorpusError, match="byte offset 0: not UTF-8"):
        read([tmp_path])


@pytest.mark.parametrize("root", ["data", "./data/", "{}/data"])
@pytest.mark.parametrize("glob", ["test.txt", "./test.txt", "data/test.txt", "./data/test.txt", "{}/data/test.txt"])
def test_a_glob_may_be_a_path_as_a_shell_completes_it(tmp_path, monkeypatch, root, glob):
    monkeypatch.chdir(tmp_path)
    for name in "test", "train":
        write(tmp_path / f"data/{name}.txt", name)
    root, glob = root.format(tmp_path), glob.format(tmp_path)
    assert read(root, exclude=[glob]) == [b"train"]
    assert read(root, include=[glob]) == [b"test"]


def test_a_named_file_is_read_despite_exclude_and_that_is_said(tmp_path, caplog):
    assert read(write(tmp_path / "test.txt", "test"), exclude=["test.txt"]) == [b"test"]
    assert "test.txt is read although --exclude matches it" in caplog.text
