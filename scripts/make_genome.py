"""Write a synthetic genome of any size, as FASTA with chromosome-sized records, from a real sequence.

The real bases are cut into segments, which are shuffled again and again, laid end to end and mutated. The result has
the short-range statistics of real DNA but repeats itself far more. It has no gaps, so each record is one long word.
"""

import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import click
import numpy as np
from xopen import xopen

# Human chromosomes 1 to 22, X and Y: 3.1 billion bases in all.
MEGABASES = [249, 243, 198, 191, 181, 171, 159, 146, 141, 136, 135, 134]
MEGABASES += [115, 107, 103, 90, 81, 78, 59, 63, 48, 51, 155, 66]
SEGMENT = 6000
LINE = 60
CHUNK = 1000 * SEGMENT  # bases made at a time; whole lines
BASES = np.frombuffer(b"ACGT", np.uint8)


def shuffled_segments(real: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """The whole sequence in a new order, and cut in new places, for ever."""
    while True:
        segments = np.resize(np.roll(real, random.integers(len(real))), (-(-len(real) // SEGMENT), SEGMENT))
        yield from random.permutation(segments)


def mutate(bases: np.ndarray, rate: float, random: np.random.Generator) -> None:
    """Draw this share of the bases anew."""
    places = random.integers(len(bases), size=round(len(bases) * rate))
    bases[places] = random.choice(BASES, len(places))


def wrapped(bases: np.ndarray) -> bytes:
    whole, rest = np.split(bases, [len(bases) // LINE * LINE])
    lines = np.pad(whole.reshape(-1, LINE), [(0, 0), (0, 1)], constant_values=ord("\n"))
    return lines.tobytes() + (rest.tobytes() + b"\n" if len(rest) else b"")


def record_lengths(total: int) -> Iterator[int]:
    for megabases in cycle(MEGABASES):
        if total <= 0:
            return
        yield min(megabases * 10**6, total)
        total -= megabases * 10**6


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("fasta", type=click.Path(exists=True, dir_okay=False))
@click.option("-o", "--out", required=True, type=Path, help="The FASTA file to write.")
@click.option("--bases", default=3.1e9, type=click.FloatRange(1), help="How many, such as 660e6.")
@click.option("--mutation-rate", default=0.05, type=click.FloatRange(0, 1), help="The share of bases drawn anew.")
@click.option("--seed", default=0)
def main(fasta: str, out: Path, bases: float, mutation_rate: float, seed: int) -> None:
    with xopen(fasta, "rb") as source:
        real = np.frombuffer(re.sub(rb">.*", b"", source.read()).upper(), np.uint8)
    real = real[np.isin(real, BASES)]
    if not len(real):
        raise click.ClickException(f"{fasta} has no bases")
    random = np.random.default_rng(seed)
    segments = shuffled_segments(real, random)
    draft = out.with_name(f"{out.name}.part")
    try:
        with draft.open("wb") as file:
            for number, length in enumerate(record_lengths(round(bases)), 1):
                file.write(f">synthetic{number} shuffled and mutated with seed {seed}\n".encode())
                for start in range(0, length, CHUNK):
                    size = min(CHUNK, length - start)
                    chunk = np.concatenate([next(segments) for _ in range(0, size, SEGMENT)])[:size]
                    mutate(chunk, mutation_rate, random)
                    file.write(wrapped(chunk))
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
