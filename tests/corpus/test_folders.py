import gzip
import os
import subprocess

import pytest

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
    corpus = Corpus([root])
    for _ in range(2):
        assert joined(blocks(corpus)) == [b"a/B.py", b"a/b.py", b"b.py", b"linked.py", b"packed", b"z.py"]
        assert notes(corpus) == [
            f"Skipped binary files, such as {root / 'logo.png'}: 1",
            "Skipped broken links and special files: 3",
            f"Skipped files not in UTF-8 (see --encoding), such as {root / 'old.txt'}: 1",
            "Skipped links that loop or repeat a folder: 2",
            "Skipped paths ignored by .gitignore: 3",
            "Skipped version control folders: 1",
        ]


def test_nested_ignore_rules_agree_with_git(tmp_path):
    folders = ["", "a/", "a/b/", "a/b/out/", "out/", "doc/", "doc/x/", "a/doc/", "all/", "all/sub/"]
    tree(tmp_path, *(folder + name for folder in folders for name in ("x.log", "keep.log", "top", "y.py", "#z", "é t")))
    write(tmp_path / ".gitignore", "\ufeff*.log\r\n# note\n/top\nout/\n!out/y.py\ndoc/**/*.py\n\\#z\n.gitignore\n!\n")
    write(tmp_path / "a" / ".gitignore", "!keep.log\n/y.py  \nb/top\né*\nbad\\\n")
    write(tmp_path / "a" / "b" / ".gitignore", "!out/\n!?.log\n")
    write(tmp_path / "all" / ".gitignore", "*\n!*/\n!*.py\n")
    write(tmp_path / "doc" / ".gitignore", "x/**\n!x/top\n[z-a]\n")
    git = ["git", "-C", tmp_path, "-c", f"core.excludesFile={os.devnull}"]
    subprocess.run([*git, "init", "-q"], check=True)
    expected = subprocess.check_output([*git, "ls-files", "-z", "--others", "--exclude-standard"]).split(b"\0")[:-1]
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
