"""How many bases does a BPE token hold as the vocabulary grows, beside k-mers with a vocabulary of the same size?

python scripts/dna_sweep.py [genome.fa.gz ...] [--sizes 256 4096] [-o FOLDER]
"""

import argparse
from pathlib import Path

from bpe_toolkit import BpeError, run_experiment

ROOT = Path(__file__).resolve().parents[1]
PANELS = {"bases_per_token": "Bases per token", "vocab_use": "Share of the vocabulary used"}


def plot(rows: list[dict], path: Path) -> None:
    from matplotlib.figure import Figure  # only now, so that run_experiment can name a missing extra

    kmers = {row["kmer"]: row for row in rows}
    figure = Figure((9, 3.4), dpi=120, layout="constrained")
    figure.suptitle(f"BPE against k-mers on {rows[0]['bytes']:,} held-out bases")
    for axes, (metric, label) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        points = {k: (row["kmer_vocab_size"], row[f"kmer_{metric}"]) for k, row in kmers.items()}
        axes.plot([row["vocab_size"] for row in rows], [row[metric] for row in rows], "o-", label="BPE")
        axes.plot(*zip(*points.values(), strict=True), "s--", color="grey", label="k-mers")
        for k, point in points.items():
            axes.annotate(f"k={k}", point, (-14, 7), textcoords="offset points", color="grey")
        axes.set_xscale("log", base=2)
        axes.set(xlabel="Vocabulary size", ylabel=label)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(0.08, 0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "inputs", nargs="*", default=[ROOT / "corpora/dna.fa"], help="FASTA, FASTQ or a sequence a line"
    )
    parser.add_argument("--sizes", nargs="+", type=int, default=[2**power for power in range(6, 14)])
    parser.add_argument("-o", "--out", type=Path, default=ROOT / "outputs/dna_sweep")
    arguments = parser.parse_args()

    experiment = {"corpora": {"dna": arguments.inputs}, "grid": {"preset": "dna", "vocab_size": arguments.sizes}}
    try:
        rows = run_experiment({"name": "dna_sweep"} | experiment, arguments.out, progress=True)
    except BpeError as error:
        parser.exit(1, f"Error: {error}\n")
    plot(rows, arguments.out / "plot.png")

    print("vocabulary  bases/token   k  bases/k-mer")
    for row in rows:
        print("{vocab_size:10,}  {bases_per_token:11.3f}  {kmer:2}  {kmer_bases_per_token:11.3f}".format(**row))
    print(f"The plot, the report and the tokenizers are in {arguments.out}")


if __name__ == "__main__":
    main()
