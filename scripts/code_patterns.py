"""Compare splits for source code by bytes per token. Each folder is a language, and every tenth file is held out."""

import argparse
import json
from pathlib import Path

from bpe_toolkit import BpeError, train

ROOT = Path(__file__).parents[1]
GAP, NAME = r"[^\p{L}\p{M}\p{N}_]", r"[\p{L}\p{M}_]+\p{N}{0,3}"


def recipes(vocab_size: int) -> dict[str, dict]:
    """The options of `train` for each candidate."""
    return {
        "gpt2, by line": {"preset": "gpt2", "documents": "line"},  # the usual Hugging Face recipe
        "gpt2": {"preset": "gpt2"},
        "llama3": {"preset": "llama3"},
        "o200k": {"preset": "o200k"},
        "code": {"preset": "code"},
        "code, across lines": {"pattern": rf"{GAP}*(?:{NAME}|\p{{N}}{{1,3}})(?:{NAME})*|{GAP}+"},
        "code, superwords": {"preset": "code", "superword_from": vocab_size * 3 // 4},
    }


def is_text(path: Path) -> bool:
    """In UTF-8, and with no NUL, unlike compiled files and images."""
    return path.is_file() and not {"\0", "\ufffd"} & set(path.read_bytes().decode(errors="replace"))


def compare(folder: Path, vocab_size: int) -> dict[str, float]:
    files = sorted(path for path in folder.rglob("*") if ".git" not in path.parts and is_text(path))
    if len(files) < 2:
        raise SystemExit(f"{folder}: expected a folder with two source files or more")
    training = [path for number, path in enumerate(files) if number % 10]
    held_out = [path.read_bytes() for path in files[::10]]
    return {
        name: sum(map(len, held_out))
        / len(train(training, vocab_size, format="text", **options).encode_batch(held_out).ids)
        for name, options in recipes(vocab_size).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=sorted((ROOT / "corpora" / "code").iterdir()))
    parser.add_argument("--vocab-size", type=int, default=4000, help="the default suits the small samples")
    parser.add_argument("-o", "--out", type=Path, default=ROOT / "outputs" / "code_patterns")
    args = parser.parse_args()

    rows = []
    for folder in args.folders:
        ratios = compare(folder, args.vocab_size)
        print(f"{folder.name:20}{'bytes/token':>12}{'against llama3':>16}")
        for name, ratio in ratios.items():
            print(f"  {name:18}{ratio:12.3f}{ratio / ratios['llama3']:15.2f}x")
            rows.append({"corpus": folder.name, "split": name, "vocab_size": args.vocab_size, "bytes_per_token": ratio})
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "results.json").write_text(json.dumps(rows, indent=2) + "\n")


if __name__ == "__main__":
    try:
        main()
    except (BpeError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
