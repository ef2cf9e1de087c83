"""Install the project in .venv, train on a sample, and show a round trip."""

import shlex
import subprocess
import sys
from pathlib import Path

from environments import ROOT, project_environment

SAMPLE, TOKENIZER = "corpora/prose.txt", "outputs/demo"
TEXT = "The Rays of Light, лучи света, 光线"


def show_round_trip(python: Path) -> None:
    def bpe(*arguments: str, stdin: bytes = b"") -> bytes:
        print(f"\n$ bpe {shlex.join(arguments)}", flush=True)
        done = subprocess.run([python, "-m", "bpe_toolkit", *arguments], input=stdin, stdout=subprocess.PIPE, cwd=ROOT)
        if done.returncode:
            sys.exit(done.returncode)
        if done.stdout:
            print(done.stdout.decode().rstrip(), flush=True)
        return done.stdout

    bpe("train", SAMPLE, "--vocab-size", "2000", "-o", TOKENIZER)
    ids = bpe("encode", TOKENIZER, "--text", TEXT)
    if bpe("decode", TOKENIZER, stdin=ids).decode().removesuffix("\n") != TEXT:
        sys.exit("The round trip changed the text.")
    print("\nThe text came back unchanged.")


if __name__ == "__main__":
    python = project_environment()
    show_round_trip(python)
    print(f"The command is {python.with_name('bpe').relative_to(ROOT)}; try it with --help.")
