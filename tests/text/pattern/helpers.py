"""Random patterns and texts, and the ways of splitting them: ours and the oracles'."""

# ruff: noqa: SIM905 (patterns are easier to read between spaces than between quotes)
import numpy as np
import tiktoken
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.text.pattern.compiled import compile_pattern
from tests.oracles import tokenizers_1

BEHAVIORS = {
    "Isolated": "isolated",
    "Removed": "removed",
    "Contiguous": "contiguous",
    "MergedWithPrevious": "merged_with_previous",
    "MergedWithNext": "merged_with_next",
}
MATCHES = ("Removed", True)
CHARACTERS = "aaabbA  \n1'sé²一😀\u200c"

modes = st.tuples(st.sampled_from(list(BEHAVIORS)), st.booleans())
texts = st.text(st.sampled_from(CHARACTERS), min_size=1, max_size=12)

_SETS = [*"aab 1é一😀.", *r"\n \s \S \d \w \W \p{L} \P{Lu} [ab] [^a] [^\s\w] [a-z\d] (?i:a) (?i:[^a]) \x61".split()]
_REPEATS = ["", "", "", *"? * + ?? *? +? ?+ *+ ++ {2} {1,2} {2,} {,2} {1,3}? {1,2}+ {2}+".split()]
_SAFE = [repeat for repeat in _REPEATS if not repeat[1:].endswith("+")]  # not possessive
_ANCHORS = r"^ $ \A \z \b \B (?=a) (?!\S) (?<=a) (?<!\s) (?=\s|\z) (?!a|\z)".split()


def random_pattern(rng, backtracking=False, depth=2):
    """Valid in both syntaxes, though not always with the same meaning."""

    def atom():
        roll = rng.random()
        if roll < 0.12:
            return rng.choice(_ANCHORS)
        if roll < 0.2 and backtracking:
            return rng.choice(["(?=ab)", r"(?!\s+a)", "(?<=ab)", r"(?<!a\s)", "(?>ab|a)", "(?>a+b?)"])
        if roll < 0.4 and depth:
            options = [rng.choice(_SETS) + random_pattern(rng, backtracking, depth - 1)]
            options += rng.choices(_SETS, k=rng.randint(0, 1))
            return f"{rng.choice(['(', '(?:'])}{'|'.join(options)}){rng.choice(_REPEATS if backtracking else _SAFE)}"
        return rng.choice(_SETS) + rng.choice(_REPEATS)

    options = rng.randint(1, 3) if depth == 2 else 1
    return "|".join("".join(atom() for _ in range(rng.randint(1, 3))) for _ in range(options))


def patterns(backtracking=False):
    return st.randoms(use_true_random=True).map(lambda rng: random_pattern(rng, backtracking))


def our_bytes(pattern, pieces, mode=(), between=b""):
    """The result of splitting all the pieces in one call, with `between` left out before each."""
    data = b"".join(between + piece for piece in pieces)
    lengths = np.array(list(map(len, pieces)))
    ends = offsets(lengths + len(between))[1:]
    found = compile_pattern(pattern).split(
        padded(data), (ends - lengths).astype(np.uint32), ends.astype(np.uint32), *mode
    )
    return [data[start:end] for start, end in zip(*(side.tolist() for side in found), strict=True)]


def ours(pattern, pieces, mode=(), between=""):
    return [part.decode() for part in our_bytes(pattern, [piece.encode() for piece in pieces], mode, between.encode())]


def hugging_face(pattern, pieces, mode=("Isolated", False)):
    split = pre_tokenizers.Split(Regex(pattern), BEHAVIORS[mode[0]], mode[1])
    return [part for piece in pieces for part, _ in split.pre_tokenize_str(piece)]


def tokenizers_1_pieces(pattern, texts):
    """`tokenizers` 1.0 gives only ids, so the last character of each piece gets an id of its own."""
    tokens = [character + end for character in sorted(set("".join(texts))) for end in ("", "</w>")]
    model = models.BPE({token: number for number, token in enumerate(tokens)}, [], end_of_word_suffix="</w>")
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), "isolated")
    encoded = tokenizers_1.encode(tokenizer.to_str(), texts)
    return "".join(tokens[number] for ids in encoded for number in ids).split("</w>")[:-1]


def tiktoken_matches(pattern, texts):
    """Every stretch of the texts is a token, so each match comes back whole."""
    stretches = {text[start:end].encode() for text in texts for end in range(len(text) + 1) for start in range(end)}
    tokens = sorted(stretches | {bytes([byte]) for byte in range(256)})
    ranks = {token: rank for rank, token in enumerate(tokens)}
    encoding = tiktoken.Encoding("test", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return [tokens[rank].decode() for text in texts for rank in encoding.encode_ordinary(text)]


def random_texts(rng, count=20, characters=CHARACTERS):
    return ["".join(rng.choices(characters, k=rng.randint(1, 10))) for _ in range(count)]


def mutated(rng, pattern):
    parts = [
        *"\\[](){}?*+|^$.-&:<>=!#,019aipPxuh \n",
        *"(?i) (?x) (?m: [: :] && \\p{ \\x{ \\1 (?<n> (?<= (?# {9}".split(),
    ]
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(pattern))
        pattern = pattern[:at] + rng.choice(parts) * rng.randint(0, 1) + pattern[at + rng.randint(0, 2) :]
    return pattern
