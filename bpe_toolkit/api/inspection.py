"""A tokenizer's summary and health."""

from typing import Any, Unpack

from bpe_toolkit._runtime.options import checked
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.encoding.encode_options import EncodeOptions
from bpe_toolkit.inspection.report import report_on, token_entries


def inspect(tokenizer: TokenizerLike, text: str | None = None, **options: Unpack[EncodeOptions]) -> dict[str, Any]:
    """A report of plain values, ready for JSON. With a text, it has "tokens" too; options are those of `tokenize`.

    >>> report = inspect("tests/fixtures/dna.json", "ACGT")
    >>> report["vocab_size"], [token["text"] for token in report["tokens"]]
    (64, ['A', 'C', 'G', 'T'])
    """
    checked(EncodeOptions, options)
    tokenizer = as_tokenizer(tokenizer)
    report = report_on(tokenizer._model)
    if text is not None:
        tokens = tokenizer.tokenize(text, **options)
        entries = zip(token_entries(tokenizer._model, [token.id for token in tokens]), tokens, strict=True)
        report["tokens"] = [entry | {"start": token.start, "end": token.end} for entry, token in entries]
    return report
