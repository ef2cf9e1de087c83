"""A tokenizer's summary and health."""

import heapq
from dataclasses import asdict
from typing import Any

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.encoding.reachability import unreachable_tokens
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.formats.components import STAGES
from bpe_toolkit.formats.portability import differences, misread_tokens, refusals
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.tokenizer_json import settings_of
from bpe_toolkit.formats.vocabulary import covers_all_text, missing_bytes
from bpe_toolkit.model import Model, steps
from bpe_toolkit.text.normalizing import matched_tokens

__all__ = ["inspect", "unreachable_tokens"]

_LONGEST = 10


def inspect(tokenizer: Tokenizer | PathName, text: str | None = None, **options: Any) -> dict[str, Any]:
    """A report of plain values, ready for JSON. With a text, it has "tokens" too; options are those of `tokenize`."""
    if not isinstance(tokenizer, Tokenizer):
        tokenizer = Tokenizer.from_file(tokenizer)
    model = tokenizer._model
    added = {token.id for token in model.added_tokens}
    longest = heapq.nlargest(_LONGEST, sorted(model.tokens.keys() - added), lambda number: len(model.tokens[number]))

    def entry(number: int) -> dict[str, Any]:
        r"""A token with the text that it stands for: that of "Ġcaf" is " caf", and of half a character "\xc3"."""
        token = model.tokens[number]
        data = from_byte_level(token) if model.byte_level and number not in added else None
        return {"id": number, "token": token, "text": data.decode(errors="backslashreplace") if data else token}

    report = {
        "vocab_size": len(model.ids),
        "id_limit": model.id_limit,
        "merges": len(model.merges),
        "byte_level": model.byte_level,
        "pipeline": {stage: list(steps(getattr(model, stage))) for stage in STAGES},
        "settings": settings_of(model) | {"truncation": model.truncation, "padding": model.padding},
        "special_tokens": dict(tokenizer.special_tokens),
        "added_tokens": list(map(asdict, model.added_tokens)),
        "longest_tokens": [entry(number) for number in longest],
        "health": {
            "unreachable_tokens": [entry(number) for number in unreachable_tokens(model)],
            "missing_bytes": missing_bytes(model),
            "warnings": _warnings(model),
            "refused_by_tokenizers_1": list(refusals(model)),
            "version_differences": list(differences(model, matched_tokens(model))),
        },
    }
    if text is not None:
        tokens = tokenizer.tokenize(text, **options)
        report["tokens"] = [entry(token.id) | {"start": token.start, "end": token.end} for token in tokens]
    return report


def _warnings(model: Model) -> list[str]:
    """Where Hugging Face loses text without saying so."""
    warnings = []
    if model.unk_token is None and not covers_all_text(model):
        warnings.append("a character may have no token, and there is no unk_token: `tokenizers` drops it silently")
    if model.truncation:
        warnings.append(f"`tokenizers` cuts every text to the saved length of {model.truncation['max_length']:,} ids")
    if misread := [token for token in misread_tokens(model) if token in model.vocab]:
        warnings.append(f"`tokenizers` decodes the added tokens {brief(misread)} as other bytes")
    return warnings
