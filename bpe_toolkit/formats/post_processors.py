"""Post-processors that put special tokens around a text."""

from collections.abc import Mapping

from bpe_toolkit.model import Component


def template_around(
    before: str | None, after: str | None, ids: Mapping[str, int], pair_repeats_before: bool = True
) -> Component:
    """The TemplateProcessing that puts these tokens around each text. BERT's has `before` only once in a pair."""

    def items(first: str | None, sequence: str, type_id: int) -> list[Component]:
        start, end = ([{"SpecialToken": {"id": it, "type_id": type_id}}] if it else [] for it in (first, after))
        return [*start, {"Sequence": {"id": sequence, "type_id": type_id}}, *end]

    tokens = sorted({token for token in (before, after) if token})
    return {
        "type": "TemplateProcessing",
        "single": items(before, "A", 0),
        "pair": items(before, "A", 0) + items(before if pair_repeats_before else None, "B", 1),
        "special_tokens": {token: {"id": token, "ids": [ids[token]], "tokens": [token]} for token in tokens},
    }
