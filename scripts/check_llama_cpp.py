"""Check each `tokenizer.ggml.pre` value that we know, and our GGUF exports, against llama.cpp's llama-tokenize.

    python scripts/check_llama_cpp.py [--program PATH] [--only NAME]... [TEXT]...

Needs the extras `gguf` and `sentencepiece`. The texts are corpora/multilingual.txt and corpora/code.txt by default.
It fails if a value that we call exact gives other ids, or one that we call inexact gives ours.
"""

import io
import json
import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import sentencepiece

from bpe_toolkit import Tokenizer, convert, inspect, train_from_iterator
from bpe_toolkit.formats.gguf.file import BYTE_LEVEL_KIND, gguf_bytes
from bpe_toolkit.formats.llama_cpp import BUILT_IN_SPLITS
from bpe_toolkit.formats.sentencepiece.scores import TokenType
from bpe_toolkit.presets import PRESETS

CORPORA = Path(__file__).parents[1] / "corpora"
VOCAB_SIZE = 6000
WHOLE_WORD = "zqzq"  # a token that no merge makes, which shows whether merges are ignored
# What real text has little of. It is repeated, so that merges are learnt across each place where a split may fall.
EDGE_CASES = (
    f"\n{WHOLE_WORD}\nI'M 'tis don't WE'LL 12345678 ١٢٣٤٥ x²³ Ⅷ  a   b\t\tc \r\n\r\n  \n\u00a0d\u3000\u3000e\n"
    "a/b//\n/c $1+2<=3^~|`4` e\u0301\u0323 ,\u0301 \u0301x 😀👍🏽 ÉÉé éÉ ǅ camelCaseXML"
    " 中文かなカナ한글。（注）… <|endoftext|> \n"
) * 30


def llama_cpp_ids(program: str, vocabulary: Path, text: Path) -> list[int]:
    command = [program, "--log-disable", "--no-escape", "--ids", "-m", str(vocabulary), "-f", str(text)]
    ids: list[int] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return ids


def files_by_name(text: str, folder: Path) -> Iterator[tuple[str, Path, bool]]:
    """For each value, a file and whether it should agree. Its merges cross every split, so any difference shows."""
    unsplit = train_from_iterator([text], vocab_size=VOCAB_SIZE, pattern=r"[\s\S]{1,61}")
    tokens = [*sorted(unsplit.vocab, key=unsplit.vocab.__getitem__), WHOLE_WORD]
    tokens = list(dict.fromkeys(tokens))
    types = [TokenType.CONTROL if token in unsplit.special_tokens else TokenType.NORMAL for token in tokens]
    merges = [" ".join(merge) for merge in unsplit.merges if "".join(merge) != WHOLE_WORD]
    settings = {"model": BYTE_LEVEL_KIND, "tokens": tokens, "token_type": list(map(int, types)), "merges": merges}
    for name, pre_tokenizer in BUILT_IN_SPLITS.items():
        path = folder / "named.gguf"
        path.write_bytes(gguf_bytes(settings | {"pre": name, "bos_token_id": 0, "eos_token_id": 0}, {}))
        yield name, path, pre_tokenizer.exact


def exportable_tokenizers(text: str, folder: Path) -> Iterator[tuple[str, Tokenizer]]:
    for name in (name for name, preset in PRESETS.items() if preset.pattern):
        options: dict = {"preset": name, "special_tokens": ["<|endoftext|>"]}
        tokenizer = train_from_iterator([text], vocab_size=VOCAB_SIZE, **options)
        if inspect(tokenizer)["llama_cpp"]:
            yield f"preset {name}", tokenizer
    for prefix in True, False:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(text.splitlines()),
            model_writer=(model := io.BytesIO()),
            **{"model_type": "bpe", "vocab_size": VOCAB_SIZE, "byte_fallback": True, "minloglevel": 2},
            **{"normalization_rule_name": "identity", "remove_extra_whitespaces": False, "add_dummy_prefix": prefix},
            **{"allow_whitespace_only_pieces": True, "control_symbols": ["<|endoftext|>"]},
        )
        (folder / "spm.model").write_bytes(model.getvalue())
        yield "SentencePiece" + ("" if prefix else ", no prefix"), Tokenizer.from_file(folder / "spm.model")


@click.command(help=__doc__)
@click.argument("texts", nargs=-1, type=Path)
@click.option("--program", default="llama-tokenize", help="llama.cpp's llama-tokenize.")
@click.option("--only", multiple=True, help="Check just this value.")
def main(texts: tuple[Path, ...], program: str, only: tuple[str, ...]) -> None:
    logging.getLogger("bpe_toolkit").setLevel(logging.ERROR)
    paths = texts or (CORPORA / "multilingual.txt", CORPORA / "code.txt")
    text = EDGE_CASES + "".join(path.read_bytes().decode() for path in paths)
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "text").write_bytes(text.encode())

        def check(label: str, tokenizer: Tokenizer, vocabulary: Path, exact: bool) -> bool:
            ours, theirs = tokenizer.encode(text), llama_cpp_ids(program, vocabulary, folder / "text")
            first = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(theirs))
            around = tokenizer.decode(ours[max(first - 2, 0) : first + 3])
            outcome = f"same {len(ours):,} ids" if ours == theirs else f"differs at id {first:,}, in {around!r}"
            click.echo(f"{'ok  ' if (ours == theirs) == exact else 'FAIL'} {label:<26}{outcome}")
            return (ours == theirs) == exact

        for label, path, exact in files_by_name(text, folder):
            if not only or label in only:
                failures += not check(label, Tokenizer.from_file(path), path, exact)
        for label, tokenizer in () if only else exportable_tokenizers(text, folder):
            failures += not check(label, tokenizer, convert(tokenizer, folder / "export.gguf", "gguf"), exact=True)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
