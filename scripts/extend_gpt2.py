"""Teach GPT-2 a new script by continuing BPE, and compare that with appending a second tokenizer's merges.

Every tenth line of the text is held out.
"""

import argparse
import json
from pathlib import Path

from bpe_toolkit import BpeError, Tokenizer, extend, inspect, train

ROOT = Path(__file__).parents[1]


def append_merges(base: Tokenizer, text: Path, add: int, out: Path) -> Tokenizer:
    """The usual way: train a second tokenizer, and put the merges that the base lacks after its own."""
    base.save(out)
    document = json.loads(out.read_bytes())
    vocab, merges = dict(base.vocab), dict.fromkeys(base.merges)
    for left, right in train(text, 2 * add + 256 + len(document["added_tokens"]), like=base).merges:
        if len(vocab) < base.vocab_size + add:
            vocab.setdefault(left + right, len(vocab))
            merges[left, right] = None
    assert len(vocab) == base.vocab_size + add, "the text is too short, or too like the base's, for so many tokens"
    document["model"] |= {"vocab": vocab, "merges": list(merges)}
    out.write_text(json.dumps(document))
    return Tokenizer.from_file(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, default=ROOT / "corpora" / "russian.txt")
    parser.add_argument("--base", default="hf:openai-community/gpt2", help="a byte-level tokenizer")
    parser.add_argument("--add", type=int, default=3000)
    parser.add_argument("--script", default="Cyrillic")
    parser.add_argument("--english", type=Path, default=ROOT / "corpora" / "prose.txt", help="text that should stay")
    parser.add_argument("-o", "--out", type=Path, default=ROOT / "outputs" / "extend_gpt2")
    args = parser.parse_args()

    lines = args.text.read_bytes().splitlines(keepends=True)
    held_out, training = lines[::10], args.out / "training.txt"
    args.out.mkdir(parents=True, exist_ok=True)
    training.write_bytes(b"".join(line for number, line in enumerate(lines) if number % 10))
    english = [line for line in args.english.read_bytes().splitlines() if line and line.isascii()]

    base = Tokenizer.from_file(args.base)
    tokenizers = {
        "base": base,
        "appended": append_merges(base, training, args.add, args.out / "appended.json"),
        "extended": extend(base, training, args.add),
        "one-script": extend(base, training, args.add, scripts=[args.script]),
    }
    rows, old_ids = [], base.encode_batch(english).tolist()
    print(f"{'':12}{'bytes/token':>12}{'unreachable':>13}   of {len(english):,} ASCII lines, changed")
    for name, tokenizer in tokenizers.items():
        if tokenizer.id_map:
            tokenizer.save(args.out / f"{name}.json")
        ratio = sum(map(len, held_out)) / len(tokenizer.encode_batch(held_out, add_special_tokens=False).ids)
        unreachable = len(inspect(tokenizer)["health"]["unreachable_tokens"])
        changed = sum(old != new for old, new in zip(old_ids, tokenizer.encode_batch(english).tolist(), strict=True))
        print(f"{name:12}{ratio:12.2f}{unreachable:13}   {changed:,}")
        rows.append({"tokenizer": name, "bytes_per_token": ratio, "unreachable": unreachable, "changed_lines": changed})
    (args.out / "results.json").write_text(json.dumps(rows, indent=2) + "\n")


if __name__ == "__main__":
    try:
        main()
    except (BpeError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
