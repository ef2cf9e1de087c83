"""Rebuild the three reference tokenizers, and exit with 1 if any comes out different.

english.json and code.json are trained again from their text. dna.json's merges follow from its vocabulary alone.
"""

import argparse
import json
from pathlib import Path

from bpe_toolkit import Tokenizer, all_splits, train

ROOT = Path(__file__).parents[1]


def retrain(reference: Path, out: Path, **options: object) -> None:
    like = Tokenizer.from_file(reference)
    train(reference.with_suffix(".txt"), like.vocab_size, like=like, **options).save(out)


def regenerate_merges(reference: Path, out: Path) -> None:
    document = json.loads(reference.read_bytes())
    document["model"]["merges"] = all_splits(document["model"]["vocab"])
    out.write_text(json.dumps(document))
    Tokenizer.from_file(out).save(out)  # in Hugging Face's layout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "tests" / "fixtures", help="has the references")
    parser.add_argument("-o", "--out", type=Path, default=ROOT / "outputs" / "references")
    args = parser.parse_args()
    if args.out.resolve() == args.folder.resolve():
        parser.error("that would overwrite the references; choose another --out")

    args.out.mkdir(parents=True, exist_ok=True)
    english, code, dna = pairs = [(args.folder / n, args.out / n) for n in ("english.json", "code.json", "dna.json")]
    retrain(*english)
    retrain(*code, documents="line", learn_special_text=True, alphabet="seen")  # as Hugging Face's trainer does
    regenerate_merges(*dna)

    verdicts = []
    for reference, rebuilt in pairs:
        old, new = reference.read_bytes(), rebuilt.read_bytes()
        verdicts.append(
            "same bytes" if old == new else "same JSON" if json.loads(old) == json.loads(new) else "differs"
        )
        print(f"{reference.name}: {verdicts[-1]}")
    raise SystemExit(int("differs" in verdicts))


if __name__ == "__main__":
    main()
