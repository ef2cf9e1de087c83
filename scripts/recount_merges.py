"""Check a trained tokenizer on a corpus too large for any other trainer, by recounting pairs with NumPy.

Each merge must be the commonest pair in the corpus as the vocabulary before it encodes that. The encoder shares no
merging code with the trainer. This is for DNA and proteins, where pairs of residues never cross a word.
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from bpe_toolkit import Tokenizer, encode_files

STEP = 1 << 26


def pair_counts(tokenizer: Tokenizer, corpus: str) -> np.ndarray:
    """How often each id is followed by each other within a record."""
    size = tokenizer.vocab_size
    counts = np.zeros(size * size, np.int64)
    with tempfile.TemporaryDirectory() as folder:
        for ids in encode_files(tokenizer, corpus, Path(folder, "ids.npy"), add_special_tokens=False):
            for start in range(0, len(ids), STEP):
                part = ids[start : start + STEP + 1].astype(np.int64)
                counts += np.bincount(part[:-1] * size + part[1:], minlength=size * size)
    return counts.reshape(size, size)


@click.command(help=__doc__)
@click.argument("tokenizer")
@click.argument("fasta", type=click.Path(exists=True))
@click.option("--rank", "ranks", type=int, multiple=True, default=[0, 20, -1], show_default=True, help="Repeatable.")
def main(tokenizer: str, fasta: str, ranks: tuple[int, ...]) -> None:
    trained = Tokenizer.from_file(tokenizer)
    merges = trained.merges
    residues = {letter for merge in merges for letter in "".join(merge)}
    for rank in (rank % len(merges) for rank in ranks):
        before = trained.truncated(trained.vocab_size - len(merges) + rank)
        mergeable = np.array([set(token) <= residues for token in before.vocab])
        counts = pair_counts(before, fasta) * mergeable * mergeable[:, None]
        best = tuple(map(before.id_to_token, divmod(int(counts.argmax()), len(counts))))
        click.echo(f"Merge {rank}: learnt {'+'.join(merges[rank])}; recounted {'+'.join(best)}, {counts.max():,} times")
        if best != merges[rank]:
            raise click.ClickException("they differ")


if __name__ == "__main__":
    main()
