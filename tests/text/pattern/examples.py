"""Patterns that published tokenizers use."""

CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LEAD, SPACES = r"[^\r\n\p{L}\p{N}]", r"\s*[\r\n]+|\s+(?!\S)|\s+"

IN_FILES = {
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "llama3": rf"{CONTRACTIONS}|{LEAD}?\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}",
    "gpt4": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++\z"
    r"|\s*[\r\n]|\s+(?!\S)|\s",
    "o200k": f"{LEAD}?{UPPER}*{LOWER}+{CONTRACTIONS}?|{LEAD}?{UPPER}+{LOWER}*{CONTRACTIONS}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + SPACES,
    "qwen2": rf"{CONTRACTIONS}|{LEAD}?\p{{L}}+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}",
    "deepseek-v3": r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    r"| ?[\p{P}\p{S}]+[\r\n]*|" + SPACES,
    "deepseek-v3-cjk": "[一-龥\u3040-ゟ゠-ヿ]+",
    "deepseek-v2-punctuation": "\\s?[!-/:-~！-／：-～‘-‟\u3000-。]+",
    "deepseek-v2-trailing": r"\s+$",
    "deepseek-coder-letters": r"\s?\p{L}+",
    "deepseek-coder-cjk": "[一-龥ࠀ-一가-\ud7ff]+",
    "clip": r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
    "bloom": r" ?[^(\s|[.,!?…。，、।۔،])]+",
    "falcon-punctuation": r"[\p{P}\$\+<=>\^~\|]+",
    "falcon-digits": "[0-9][0-9][0-9]",
    "han-apart": r"[\p{Han}]+|[\p{L}\p{M}&&[^\p{Han}]]+",
    "dna": "[ACGTU]+|[^ACGTU]",
    "words": r"\w+|[^\w\s]+",
    "spaces": r"\s+",
    "indents": " {2,}",
    "lines": r"[^\n]*\n|[^\n]+",
}

IN_TIKTOKEN = {
    "r50k": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "cl100k": IN_FILES["gpt4"].replace("{1,3}", "{1,3}+").replace(r"\z", "$"),
    "o200k": IN_FILES["o200k"],
}
