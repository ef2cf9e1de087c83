"""The pipelines of Llama-2, DeepSeek-V3 and GPT-2, with vocabularies that `tokenizers` learns from a sample."""

import json

DEEPSEEK_SPLITS = [
    r"\p{N}{1,3}",
    "[一-龥\u3040-ゟ゠-ヿ]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
]


def llama2(out, source, vocab_size):
    """Learnt word by word, as SentencePiece does, but saved with no split at all."""
    from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    tokenizer.decoder = decoders.Sequence(steps)
    word = r"▁?[\p{L}\p{M}]+|\p{N}|▁?[^▁\s\p{L}\p{M}\p{N}]+|▁+(?![^▁])|▁"
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(word), "removed", invert=True)
    special = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    tokenizer.train([source], trainers.BpeTrainer(vocab_size=vocab_size, special_tokens=special, show_progress=False))
    saved = json.loads(tokenizer.to_str())
    out.write_text(json.dumps(saved | {"pre_tokenizer": None, "added_tokens": saved["added_tokens"][:3]}))


def deepseek(out, source, vocab_size):
    from tokenizers import Regex, pre_tokenizers

    splits = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in DEEPSEEK_SPLITS]
    steps = pre_tokenizers.Sequence([*splits, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)])
    _train_byte_level(out, source, vocab_size, steps)


def gpt2(out, source, vocab_size):
    from tokenizers import pre_tokenizers

    _train_byte_level(out, source, vocab_size, pre_tokenizers.ByteLevel(add_prefix_space=False))


def _train_byte_level(out, source, vocab_size, pre_tokenizer):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer, alphabet = Tokenizer(models.BPE()), pre_tokenizers.ByteLevel.alphabet()
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizer, decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=vocab_size, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train([source], trainer)
    tokenizer.save(str(out))
