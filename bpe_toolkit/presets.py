"""The ready-made pipelines, as plain data."""

from typing import Literal, NamedTuple

CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"

# All in Oniguruma's syntax, as tokenizer.json holds them.
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_LLAMA3 = CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + SPACES
_GPT4 = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++\z|\s*[\r\n]|\s+(?!\S)|\s"
)
_O200K = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+{CONTRACTIONS}?"
    rf"|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*{CONTRACTIONS}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + SPACES
)
_TEXT = CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|" + SPACES
# One identifier or number, with the punctuation and spaces before it. The last on a line also takes all that follows,
# up to the end of the next line's indentation. Digits come three at most in a row.
_GAP, _NAME = r"[^\p{L}\p{M}\p{N}_\n]", r"[\p{L}\p{M}_]+\p{N}{0,3}"
_CODE = rf"{_GAP}*(?:{_NAME}|\p{{N}}{{1,3}})(?:{_NAME})*(?:{_GAP}*\n\s*)?|{_GAP}*\n\s*|{_GAP}+"
# The splits of superword vocabularies. A line keeps the white space that the first stage learnt to join to its end.
LINE_PATTERN = r"[^\n]*\n[\r\n]*|[^\n]+"
CODE_LINE_PATTERN = r"[^\n]*\n\s*|[^\n]+"


class Preset(NamedTuple):
    """A ready-made pipeline: byte-level if it has a pattern, for sequences if it has residues, else `Whitespace`."""

    summary: str
    pattern: str | None = None
    special_tokens: tuple[str, ...] = ()
    unk_token: str | None = None
    residues: str = ""  # letters that merge
    unmerged: str = ""  # letters that have ids and never merge

    @property
    def letters(self) -> str:
        """The whole alphabet of a preset for sequences."""
        return self.residues + self.unmerged


_END_OF_TEXT = ("<|endoftext|>",)
_BERT = ("[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]")

PresetName = Literal["text", "code", "dna", "protein", "whitespace", "gpt2", "gpt4", "llama3", "qwen2", "o200k"]
PRESETS: dict[str, Preset] = {
    "text": Preset("Qwen 3.5's split: marks stay in their word, and digits are single", _TEXT, _END_OF_TEXT),
    "code": Preset("a split chosen for compressing source code", _CODE, _END_OF_TEXT),
    "dna": Preset("runs of ACGTU, upper-cased", None, _BERT, "[UNK]", "ACGTU", "NRYSWKMBDHV-."),
    "protein": Preset("runs of amino acids, upper-cased", None, _BERT, "[UNK]", "ACDEFGHIKLMNPQRSTVWY", "BJOUXZ*-."),
    "whitespace": Preset("Hugging Face's classic layout, which cannot restore spacing", None, ("<unk>",), "<unk>"),
    "gpt2": Preset("GPT-2's split", GPT2_PATTERN),
    "gpt4": Preset("GPT-4's split", _GPT4),
    "llama3": Preset("Llama-3's split", _LLAMA3),
    "qwen2": Preset("Qwen2's split", _LLAMA3.replace(r"\p{N}{1,3}", r"\p{N}")),
    "o200k": Preset("GPT-4o's split", _O200K),
}
