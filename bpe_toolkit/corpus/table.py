"""Inputs as a table of corpora, each with its own options: from paths, from dicts, or from a TOML file."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from bpe_toolkit._runtime.options import Option, PathName, checked, chosen, only, plain
from bpe_toolkit.corpus.globs import expand_globs, has_wildcards
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.urls import is_url, public_name, refuse_url
from bpe_toolkit.errors import FormatError, OptionError

MIN_WEIGHT, MAX_WEIGHT = 0.001, 1_000_000
COMMAND_KEYS = ("weight", "share", "parallel", "held_out")  # the keys that only some commands can honour

_MAX_FILE_SIZE = 1 << 24


class CorpusKeys(ReadOptions, total=False):
    """One corpus among several, with options of its own: {"inputs": "web", "field": "text", "share": 0.7}."""

    inputs: Annotated[PathName | Sequence[PathName], Option("Its files, folders, globs and URLs.")]
    weight: Annotated[float | None, Option("Multiplies its counts.", least=MIN_WEIGHT, most=MAX_WEIGHT)]
    share: Annotated[float | None, Option("The share of the bytes that it stands for.", least=0)]
    parallel: Annotated[PathName | None, Option("The text that all corpora share, in this one's language.")]
    held_out: Annotated[
        float | Sequence[str] | None, Option("A share of it, or records, to measure on.", least=0, most=1)
    ]


class InputOptions(ReadOptions, total=False):
    """The options of every call that takes inputs."""

    corpora: Annotated[
        PathName | None, Option("In place of INPUT: the [corpora] table of this file, with options for each.", "FILE")
    ]


Input = PathName | CorpusKeys
Inputs = Input | Iterable[Input]


class CorpusEntry(NamedTuple):
    """One input as the user gave it, with the options that apply to it: a row of the table of corpora."""

    name: str  # the key in a file, or else the first path, without credentials
    paths: list[PathName]
    reading: ReadOptions
    weight: float | None = None
    share: float | None = None
    parallel: PathName | None = None
    held_out: float | list[str] | None = None


def corpus_table(
    inputs: Inputs | None, options: Mapping[str, Any], honoured: Collection[str] = ()
) -> list[CorpusEntry]:
    """An entry for each input, or for each corpus of the file that the option `corpora` names.

    A corpus's own keys outrank the ReadOptions among `options`. Of the COMMAND_KEYS, any not `honoured` are refused.
    """
    is_one = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)
    given: list[Any] = [] if inputs is None else [inputs] if is_one else list(inputs)  # type: ignore[arg-type]
    reading = only(ReadOptions, options)
    if (file := options.get("corpora")) is None:
        return [_entry(None, item, reading, honoured, None) for item in given]
    if given:
        raise OptionError("--corpora takes the place of the inputs; give one or the other")
    refuse_url(file, "the file of --corpora")
    try:
        return parse_table(read_toml(Path(file)).get("corpora"), reading, honoured, Path(file).parent)
    except OptionError as error:
        raise FormatError(f"{file}: {error}") from None


def parse_table(table: object, reading: ReadOptions, honoured: Collection[str], folder: Path) -> list[CorpusEntry]:
    """The entries of a [corpora] table, whose paths are relative to `folder`."""
    if not (isinstance(table, Mapping) and table):
        raise OptionError('corpora: expected a [corpora] table, with lines such as web = "data/web"')
    entries = []
    for name, keys in table.items():
        try:
            keys = keys if isinstance(keys, Mapping) else {"inputs": keys}
            entries.append(_entry(name, keys, reading, honoured, folder))
        except OptionError as error:
            raise OptionError(f"corpora.{name}: {error}") from None
    return entries


def joined(entries: list[CorpusEntry]) -> list[CorpusEntry]:
    """Neighbours that differ only in their paths as one entry, so that one sample is drawn from them all."""
    result: list[CorpusEntry] = []
    for entry in entries:
        if result and result[-1][2:] == entry[2:] and all(getattr(entry, key) is None for key in COMMAND_KEYS):
            result[-1].paths.extend(entry.paths)
        else:
            result.append(entry._replace(paths=list(entry.paths)))
    return result


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_SIZE + 1)
        if len(data) > _MAX_FILE_SIZE:
            raise FormatError(f"{path}: is over {_MAX_FILE_SIZE >> 20} MiB, too large for settings; check the path")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise FormatError(f"{path}: cannot read: {error.strerror}; check the path") from None
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: byte {error.start}: not UTF-8, which TOML must be; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        is_escape = re.search("Unescaped|hex value", str(error))
        remedy = "put patterns and Windows paths in 'single quotes'" if is_escape else "correct it there"
        raise FormatError(f"{path}: not valid TOML: {error}; {remedy}") from None


def _entry(
    name: str | None, item: Any, reading: ReadOptions, honoured: Collection[str], folder: Path | None
) -> CorpusEntry:
    if isinstance(item, str | os.PathLike):
        return CorpusEntry(public_name(item), expand_globs([item]), reading)
    if not isinstance(item, Mapping):
        raise OptionError(f"an input must be a path or a dict of options, not {type(item).__name__}")
    keys: dict[str, Any] = dict(checked(CorpusKeys, {**reading, **item, "inputs": None}))
    # `checked` would quote a wrong list, and the credentials in its URLs.
    inputs = given if isinstance(given := plain(item.get("inputs")), list) else [given]
    if not inputs or not all(isinstance(it, str | os.PathLike) and it != "" and "\0" not in str(it) for it in inputs):
        raise OptionError('a corpus needs "inputs": a path, or a list of paths')
    if refused := [key for key in chosen(CorpusKeys, keys) if key in COMMAND_KEYS and key not in honoured]:
        raise OptionError(f"this command cannot honour a corpus's {refused[0]}; leave that key out")
    paths = [_resolved(path, folder) for path in inputs]
    parallel = keys["parallel"] and _resolved(keys["parallel"], folder)
    held_out = item["held_out"] if isinstance(item.get("held_out"), int | float) else keys["held_out"]
    reading = only(ReadOptions, keys)
    return CorpusEntry(
        name or public_name(paths[0]), expand_globs(paths), reading, keys["weight"], keys["share"], parallel, held_out
    )


def _resolved(path: PathName, folder: Path | None) -> PathName:
    if folder is None or is_url(path):
        return path
    whole = str(folder / Path(path).expanduser())
    if not has_wildcards(os.fspath(path)) or os.path.lexists(whole):
        return whole
    import glob

    return str(Path(glob.escape(str(folder)), Path(path).expanduser()))
