"""Fit a checkpoint to a tokenizer that `bpe extend`, `prune` or `edit` made from its own. Needs torch and transformers.

Each token that stays keeps its row of the embeddings and of the output layer, and a new one starts from the mean of
the old tokens of its text. The ids in config.json and generation_config.json follow their tokens and roles.
"""

import argparse
from pathlib import Path
from typing import Any

from bpe_toolkit import BpeError, Tokenizer
from bpe_toolkit.editing.id_map import IdMap, parse_id_map
from bpe_toolkit.formats.records import id_map_path, stored_id_map, tokenizer_path
from bpe_toolkit.formats.storage import check_output
from bpe_toolkit.formats.tokenizer_json import fingerprint

ROLES = ("bos", "eos", "pad")
ID_KEYS = ("_token_id", "_token_ids", "_token_index", "suppress_tokens")  # how the names of settings with ids end


def checked_id_map(checkpoint: str, tokenizer: Path) -> tuple[IdMap, Tokenizer | None]:
    """The tokenizer's id map, once it is known to start from the checkpoint's tokenizer; and that one, if any."""
    if (stored := stored_id_map(tokenizer)) is None:
        raise BpeError(f"{id_map_path(tokenizer)}: no id map; name the output of `bpe extend`, `prune` or `edit`")
    id_map = parse_id_map(stored, id_map_path(tokenizer))
    if tokenizer_path(checkpoint).resolve() == tokenizer_path(tokenizer).resolve():  # edited in place
        return id_map, None
    base = Tokenizer.from_pretrained(checkpoint)
    if id_map["base_sha256"] not in (None, fingerprint(base._model)):
        raise BpeError(
            f"{id_map_path(tokenizer)}: maps from another tokenizer than that of {checkpoint}; apply each edit in "
            "turn, or make the later edits in place, which composes their maps"
        )
    return id_map, base


def kept_ids(id_map: IdMap, tokenizer: Tokenizer) -> dict[int, int]:
    """The new id of each old token that stays."""
    added = id_map.get("new_to_old", {})
    unchanged = {number: number for number in range(tokenizer.id_limit) if number not in added}
    return dict(id_map.get("old_to_new", unchanged))


def changed_settings(settings: dict[str, Any], kept: dict[int, int], roles: dict[str, int]) -> dict[str, Any]:
    """The settings that hold ids, with the new ones. `roles` has the id of each role that the edit gave or moved."""
    changed: dict[str, Any] = {}
    for key, value in settings.items():
        if key.endswith(ID_KEYS) and isinstance(value, list):
            changed[key] = [kept[number] for number in value if number in kept]
        elif key.endswith(ID_KEYS) and isinstance(value, int) and value >= 0:
            changed[key] = kept.get(value)
    for role, number in roles.items():
        key = f"{role}_token_id"
        is_list = isinstance(changed.get(key), list)  # of the ids that stop generation
        changed[key] = list(dict.fromkeys([number, *changed[key]])) if is_list else number
    return changed


def changed_roles(base: Tokenizer | None, tokenizer: Tokenizer, kept: dict[int, int]) -> dict[str, int]:
    """The id of each role that has another token than in the base."""
    new = {role: getattr(tokenizer, f"{role}_id") for role in ROLES}
    old = {role: kept.get(getattr(base, f"{role}_id")) if base else None for role in ROLES}
    return {role: number for role, number in new.items() if number not in (None, old[role])}


def fit_weights(model: Any, kept: dict[int, int], added: dict[int, list[int]], size: int) -> None:
    """Give the embeddings and the output layer `size` rows. A row with no old ids starts from the mean of all."""
    import torch

    def by_token() -> list[Any]:
        output = model.get_output_embeddings()
        tensors = [model.get_input_embeddings().weight, getattr(output, "weight", None), getattr(output, "bias", None)]
        return [tensor for tensor in [*tensors, getattr(model, "final_logits_bias", None)] if tensor is not None]

    def rows(tensor: Any) -> Any:
        return tensor.T if tensor is getattr(model, "final_logits_bias", None) else tensor

    with torch.no_grad():
        old_rows = [rows(tensor).clone() for tensor in by_token()]
        if max([*kept, *(number for ids in added.values() for number in ids)]) >= len(old_rows[0]):
            raise BpeError(f"the id map needs more than the checkpoint's {len(old_rows[0]):,} rows; is it the base?")
        model.resize_token_embeddings(size, mean_resizing=False)
        for old, new in zip(old_rows, map(rows, by_token()), strict=True):
            new[:] = old.float().mean(0)
            new[list(kept.values())] = old[list(kept)]
            for number, ids in added.items():
                if ids:
                    new[number] = old[ids].float().mean(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="the model's folder, or its OWNER/NAME on the Hub")
    parser.add_argument("tokenizer", type=Path, help="the edited tokenizer, with its id map beside it")
    parser.add_argument("-o", "--out", type=Path, required=True, help="a new folder for the model and the tokenizer")
    parser.add_argument("--multiple-of", type=int, default=1, metavar="N", help="round the number of rows up")
    args = parser.parse_args()
    if args.out.suffix == ".json" or (args.out.exists() and any(args.out.iterdir())):
        raise BpeError(f"{args.out}: give a new or empty folder")
    if args.multiple_of < 1:
        raise BpeError("--multiple-of must be 1 or more")
    check_output(args.out)
    checkpoint, tokenizer = args.checkpoint.removeprefix("hf:"), Tokenizer.from_file(args.tokenizer)
    id_map, base = checked_id_map(checkpoint, args.tokenizer)
    kept, added = kept_ids(id_map, tokenizer), id_map.get("new_to_old", {})
    size = -(-tokenizer.id_limit // args.multiple_of) * args.multiple_of

    import transformers

    name, _, revision = (checkpoint, "", "") if Path(checkpoint).exists() else checkpoint.partition("@")
    config = transformers.AutoConfig.from_pretrained(name, revision=revision or "main")
    architecture = getattr(transformers, (config.architectures or ["AutoModel"])[0])
    model = architecture.from_pretrained(name, revision=revision or "main", dtype="auto")
    fit_weights(model, kept, added, size)
    configs = [model.config, model.config.get_text_config(), getattr(model, "generation_config", None)]
    for each in {id(each): each for each in configs if each is not None}.values():
        for key, value in changed_settings(each.to_dict(), kept, changed_roles(base, tokenizer, kept)).items():
            setattr(each, key, value)
    model.save_pretrained(args.out)
    tokenizer.save(args.out)
    print(f"Kept {len(kept):,} rows and made {len(added):,}, of {size:,} in all; saved {args.out}")


if __name__ == "__main__":
    try:
        main()
    except (BpeError, OSError, ImportError) as error:
        raise SystemExit(f"Error: {error}") from None
