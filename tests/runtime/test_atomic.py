import os
import resource
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from bpe_toolkit._runtime.atomic import atomic_files, check_writable, locked, write_files
from bpe_toolkit.errors import OutputError
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.storage import save_model
from tests.oracles import FIXTURES


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def room_for(size):
    """The kernel fails any write past this size of file, as it does on a full disk."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("out", ["old.json", "old", "new.json", "new/deeper/still"])
def test_a_full_disk_changes_nothing(tmp_path, out):
    for old in ("old.json", "old"):
        save_model(load_model(FIXTURES / "english.json"), tmp_path / old)
    before, model = contents(tmp_path), load_model(FIXTURES / "dna.json")
    with pytest.raises(OutputError, match=f"{out}.*cannot write"), room_for(1000):
        save_model(model, tmp_path / out)
    assert contents(tmp_path) == before


def test_no_file_moves_until_all_are_written(tmp_path):
    write_files({tmp_path / "a": b"old", tmp_path / "b": b"old"})
    with pytest.raises(OutputError), room_for(10):
        write_files({tmp_path / "a": b"new", tmp_path / "b": b"too long, but only once it is flushed"})
    assert contents(tmp_path) == {Path("a"): b"old", Path("b"): b"old"}


def test_ctrl_c_while_writing_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_files(tmp_path / "x" / "y" / "a", tmp_path / "x" / "b") as files:
        files[0].write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


def test_ctrl_c_between_two_moves_leaves_no_mixture(tmp_path, monkeypatch):
    replace = Path.replace

    def interrupted(source, target):
        monkeypatch.undo()
        replace(source, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_files({tmp_path / "a": b"new", tmp_path / "b": b"new"})
    assert contents(tmp_path) == {Path("a"): b"new", Path("b"): b"new"}


def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(tmp_path):
    (tmp_path / "usual").touch()
    (tmp_path / "private").touch(0o600)
    write_files({tmp_path / "new": b"", tmp_path / "private": b"secret"})
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


def test_links_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to("elsewhere/real")
    for data in (b"first", b"second"):
        write_files({tmp_path / "link": data})
        assert (tmp_path / "link").is_symlink()
        assert (tmp_path / "elsewhere" / "real").read_bytes() == data


def test_the_longest_name_can_be_written(tmp_path):
    write_files({tmp_path / ("x" * 255): b"data"})
    assert list(contents(tmp_path).values()) == [b"data"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("folder", "is a folder"),
        ("new/", "is a folder"),
        ("file/below/it", "file is not a folder"),
        ("pipe", "a pipe"),
        ("loop", "loop of links"),
        ("x" * 300, "too long"),
    ],
)
def test_unwritable_places_are_known_beforehand(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OutputError, match=cause):
        check_writable(f"{tmp_path}/{name}")


def test_checking_changes_nothing(tmp_path):
    check_writable(tmp_path / "a" / "b" / "c")
    assert contents(tmp_path) == {}


def test_a_rerun_removes_a_killed_runs_files_and_never_a_live_runs(tmp_path):
    program = "import sys; from bpe_toolkit._runtime.atomic import *\nwith atomic_files(sys.argv[1]): print(); input()"
    command = [sys.executable, "-uc", program, tmp_path / "out"]
    runs = []
    for _ in range(2):
        runs.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        runs[-1].stdout.readline()
    killed, live = runs
    killed.kill()
    killed.communicate()
    (tmp_path / ".bpe-mine.tmp").touch()
    assert len(contents(tmp_path)) == 3
    write_files({tmp_path / "other": b""})
    assert len(contents(tmp_path)) == 3
    live.communicate(b"\n")
    assert sorted(map(str, contents(tmp_path))) == [".bpe-mine.tmp", "other", "out"]


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(OutputError, match="another run"), locked(tmp_path):
        pass
    with locked(tmp_path):
        assert contents(tmp_path) == {}
