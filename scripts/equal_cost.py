"""What does the same text cost in each language, under plain BPE, --parallel and Hugging Face's ParityBpeTrainer?

python scripts/equal_cost.py [en.txt de.txt ... | /usr/share/doc/debian-handbook/html] [--vocab-size N] [-o FOLDER]

The inputs are translations with a paragraph a line, or the pages of Debian's `debian-handbook` package. Of the
paragraphs that all languages have, a third guides the trainers and a third is held out to measure on. The rest is the
training text, of which each language gets less than the one before, down to a tenth.
"""

import argparse
import csv
import html
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, mode
from typing import NamedTuple

import tokenizers
from matplotlib.figure import Figure

from bpe_toolkit import BpeError, Tokenizer, train

ROOT = Path(__file__).resolve().parents[1]
HANDBOOK_LANGUAGES = ["en-US", "de-DE", "es-ES", "ru-RU", "ja-JP", "id-ID", "fa-IR", "zh-CN", "ar-MA"]
SAMPLE_LANGUAGES = ["en", "de", "fr", "es", "pl", "tr", "vi", "el", "uk", "ar", "he", "hi", "ta", "th", "am"]
LEAST_FRACTION = 0.1


class Language(NamedTuple):
    training: list[str]
    parallel: list[str]
    held_out: list[str]


class Result(NamedTuple):
    seconds: float
    costs: list[int]  # held-out tokens, by language


def read_sample() -> dict[str, list[str]]:
    """Those translations in the sample corpus that have the usual number of paragraphs."""
    texts = (ROOT / "corpora/multilingual.txt").read_text("utf-8").split("\n\n")
    lines = {name: text.splitlines() for name, text in zip(SAMPLE_LANGUAGES, texts, strict=False)}
    usual = mode(map(len, lines.values()))
    return {name: paragraphs for name, paragraphs in lines.items() if len(paragraphs) == usual}


def read_handbook(folder: Path) -> dict[str, list[str]]:
    """The paragraphs of each language. One that is not translated is empty."""
    english, *others = HANDBOOK_LANGUAGES
    texts: dict[str, list[str]] = {name: [] for name in HANDBOOK_LANGUAGES}
    for page in sorted((folder / english).glob("*.html")):
        found = {name: paragraphs_of(folder / name / page.name) for name in texts}
        if len(set(map(len, found.values()))) == 1:
            texts[english] += found[english]
            for name in others:
                texts[name] += ["" if it == same else it for it, same in zip(found[name], found[english], strict=True)]
    return texts


def paragraphs_of(page: Path) -> list[str]:
    found = re.findall(r'(?s)<div class="para">(.*?)</div>', page.read_text("utf-8"))
    return [" ".join(html.unescape(re.sub("<[^>]*>", "", paragraph)).split()) for paragraph in found]


def divide(texts: dict[str, list[str]]) -> dict[str, Language]:
    if len(texts) < 2 or len(set(map(len, texts.values()))) > 1:
        raise BpeError("give at least two translations, with equally many lines")
    common = [at for at, versions in enumerate(zip(*texts.values(), strict=True)) if all(versions)]
    parallel, held_out = common[1::3], common[2::3]
    taken, languages = {*parallel, *held_out}, {}
    for rank, (name, lines) in enumerate(texts.items()):
        fraction = LEAST_FRACTION ** (rank / (len(texts) - 1))
        rest = [line for at, line in enumerate(lines) if line and at not in taken]
        training = [line for at, line in enumerate(rest) if int((at + 1) * fraction) > int(at * fraction)]
        languages[name] = Language(training, [lines[at] for at in parallel], [lines[at] for at in held_out])
    return languages


def compare(languages: dict[str, Language], vocab_size: int, folder: Path) -> dict[str, Result]:
    """Train each way on the same files, with the same split and size."""

    def write(name: str, lines: list[str]) -> Path:
        (folder / name).write_bytes("".join(line + "\n" for line in lines).encode())
        return folder / name

    inputs = [write(f"{name}.txt", it.training) for name, it in languages.items()]
    parallel = [write(f"{name}.parallel.txt", it.parallel) for name, it in languages.items()]

    def ours(guides: list[Path] | None) -> Tokenizer:
        return train(inputs, vocab_size, special_tokens=[], documents="line", parallel=guides)

    def theirs() -> Tokenizer:
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
        trainer = tokenizers.trainers.ParityBpeTrainer(
            num_merges=vocab_size - len(alphabet), initial_alphabet=alphabet, show_progress=False
        )
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "pipeline.json"))
        texts = [(line + "\n" for line in it.training) for it in languages.values()]
        trainer.train_from_iterator(tokenizer, texts, [iter(it.parallel) for it in languages.values()])
        tokenizer.save(str(folder / "theirs.json"))
        return Tokenizer.from_file(folder / "theirs.json")

    def measure(trainer: Callable[[], Tokenizer]) -> Result:
        began = time.perf_counter()
        tokenizer = trainer()
        seconds = time.perf_counter() - began
        if tokenizer.vocab_size != vocab_size:
            raise BpeError(f"a trainer stopped at {tokenizer.vocab_size:,} tokens; choose a smaller --vocab-size")
        return Result(seconds, [len(tokenizer.encode_batch(it.held_out).ids) for it in languages.values()])

    train(inputs, 256, special_tokens=[]).save(folder / "pipeline.json")
    trainers = {"Plain BPE": lambda: ours(None), "ParityBpeTrainer": theirs, "--parallel": lambda: ours(parallel)}
    return {name: measure(trainer) for name, trainer in trainers.items()}


def gini(costs: list[int]) -> float:
    """0 if all are equal, and nearer to 1 the more they differ."""
    return mean(abs(a - b) for a in costs for b in costs) / (2 * mean(costs))


def plot(sizes: dict[str, int], results: dict[str, Result], vocab_size: int, path: Path) -> None:
    figure = Figure((9, 3.8), dpi=120, layout="constrained")
    figure.suptitle(f"The same held-out text in {len(sizes)} languages, with a vocabulary of {vocab_size:,}")
    axes = figure.subplots()
    for number, ((name, result), colour) in enumerate(zip(results.items(), ["silver", "C1", "C0"], strict=True)):
        places = [at + (number - 1) * 0.27 for at in range(len(sizes))]
        axes.bar(places, result.costs, 0.27, color=colour, label=f"{name} (Gini {gini(result.costs):.3f})")
    axes.set_xticks(range(len(sizes)), [f"{name}\n{size / 1000:,.0f} kB" for name, size in sizes.items()])
    axes.set(xlabel="Language, and the size of its training text", ylabel="Tokens")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inputs", nargs="*", type=Path, help="default: the sample corpus's declarations")
    parser.add_argument("--vocab-size", type=int, default=1000, help="the default suits the small sample")
    parser.add_argument("-o", "--out", type=Path, default=ROOT / "outputs/equal_cost")
    arguments = parser.parse_args()

    if not arguments.inputs:
        texts = read_sample()
    elif arguments.inputs[0].is_dir():
        texts = read_handbook(arguments.inputs[0])
    else:
        texts = {path.name: path.read_text("utf-8-sig").rstrip("\n").split("\n") for path in arguments.inputs}
    languages = divide(texts)
    with tempfile.TemporaryDirectory() as folder:
        results = compare(languages, arguments.vocab_size, Path(folder))

    sizes = {name: sum(len(line.encode()) + 1 for line in it.training) for name, it in languages.items()}
    arguments.out.mkdir(parents=True, exist_ok=True)
    plot(sizes, results, arguments.vocab_size, arguments.out / "plot.png")
    with (arguments.out / "results.csv").open("w", encoding="utf-8", newline="") as file:
        rows = zip(sizes, sizes.values(), *(result.costs for result in results.values()), strict=True)
        csv.writer(file, lineterminator="\n").writerows([["language", "bytes", "plain", "parity", "parallel"], *rows])
    print(f"{'':18}{'Gini':>7}{'dearest':>9}{'mean':>9}{'seconds':>9}")
    for name, (seconds, costs) in results.items():
        print(f"{name:18}{gini(costs):7.4f}{max(costs):9,}{mean(costs):9,.0f}{seconds:9.2f}")
    print(f"The plot and the costs are in {arguments.out}")


if __name__ == "__main__":
    try:
        main()
    except (BpeError, OSError, UnicodeError) as error:
        raise SystemExit(f"Error: {error}") from None
