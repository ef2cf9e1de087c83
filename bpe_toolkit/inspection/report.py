"""The report of `inspect`: plain values, ready for JSON."""

import heapq
from dataclasses import asdict
from typing import Any

from bpe_toolkit.conversion.to_gguf import llama_cpp_support
from bpe_toolkit.encoding.reachability import unreachable_tokens
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.formats.components import STAGES
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.tokenizer_json import settings_of
from bpe_toolkit.formats.vocabulary import covers_all_text, missing_bytes
from bpe_toolkit.inspection.portability import differences, misread_tokens, refusals
from bpe_toolkit.model import Model, steps
from bpe_toolkit.text.normalizing import matched_tokens

_LONGEST = 10


def report_on(model: Model) -> dict[str, Any]:
    """The sizes, the pipeline, the notable tokens and the health of a model."""
    added = {token.id for token in model.added_tokens}
    longest = heapq.nlargest(_LONGEST, sorted(model.tokens.keys() - added), lambda number: len(model.tokens[number]))
    llama_cpp = llama_cpp_support(model)
    return {
        "vocab_size": len(model.ids),
        "id_limit": model.id_limit,
        "merges": len(model.merges),
        "byte_level": model.byte_level,
        "pipeline": {stage: list(steps(getattr(model, stage))) for stage in STAGES},
        "settings": settings_of(model) | {"truncation": model.truncation, "padding": model.padding},
        "special_tokens": {token.content: token.id for token in model.added_tokens if token.special},
        "added_tokens": list(map(asdict, model.added_tokens)),
        "longest_tokens": token_entries(model, longest),
        "llama_cpp": llama_cpp.pre,
        "llama_cpp_obstacle": llama_cpp.obstacle,
        "health": {
            "unreachable_tokens": token_entries(model, unreachable_tokens(model)),
            "missing_bytes": missing_bytes(model),
            "warnings": _warnings(model),
            "refused_by_tokenizers_1": list(refusals(model)),
            "version_differences": list(differences(model, matched_tokens(model))),
        },
    }


def token_entries(model: Model, ids: list[int]) -> list[dict[str, Any]]:
    r"""Each token with the text that it stands for: that of "Ġcaf" is " caf", and of half a character "\xc3"."""
    added = {token.id for token in model.added_tokens}
    entries = []
    for number in ids:
        token = model.tokens[number]
        data = from_byte_level(token) if model.byte_level and number not in added else None
        entries.append(
            {"id": number, "token": token, "text": data.decode(errors="backslashreplace") if data else token}
        )
    return entries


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
