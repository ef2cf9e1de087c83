"""Making the components of a pipeline, in the form that a tokenizer.json holds."""

from collections.abc import Mapping

from bpe_toolkit.model import Component


def replacing(old: str, new: str, kind: str = "String") -> Component:
    """A Replace step. The kind is "String" or "Regex"."""
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def split_on(pattern: dict[str, str], behavior: str = "Isolated", invert: bool = False) -> Component:
    """A Split step. The pattern is {"String": ...} or {"Regex": ...}."""
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": invert}


def in_sequence(splits: list[Component]) -> Component | None:
    """The pre-tokenizer that runs these steps in order."""
    return {"type": "Sequence", "pretokenizers": splits} if len(splits) > 1 else next(iter(splits), None)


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
