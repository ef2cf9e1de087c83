"""Mistral's tekken.json: tiktoken's ranks and pattern, after a block of special tokens."""

import base64
from dataclasses import replace
from typing import Any

from bpe_toolkit._runtime.collector import collection_paused
from bpe_toolkit.formats.rank_file import ranked_model
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.schema import any_list, brief, list_of, optional, record, refuse, string, token_id
from bpe_toolkit.model import Model
from bpe_toolkit.text.pattern.translate import to_oniguruma

_FILE = record(
    config=record(pattern=string, default_vocab_size=token_id, default_num_special_tokens=token_id, version=string),
    vocab=any_list,
    special_tokens=optional(list_of(record(rank=token_id, token_str=string))),
)
# Files of these versions may list no special tokens, and then have the ones below.
_EARLY_VERSIONS = ("v1", "v2", "v3", "v7")
_EARLY_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
MAX_SPECIAL_TOKENS = 1 << 16


def is_tekken(document: Any) -> bool:
    """Whether parsed JSON is a tekken file."""
    return type(document) is dict and type(document.get("vocab")) is list and "config" in document


@collection_paused()
def read_tekken(document: dict[str, Any]) -> Model:
    """The model that gives the ids of mistral-common's Tekkenizer, without BOS or EOS."""
    file = _FILE(document, "")
    config = file["config"]
    size, first_id = config["default_vocab_size"], config["default_num_special_tokens"]
    if first_id > MAX_SPECIAL_TOKENS:
        refuse("config.default_num_special_tokens", f"is over the limit of {MAX_SPECIAL_TOKENS:,}; correct it")
    if not 0 < size - first_id <= len(file["vocab"]):
        refuse("config.default_vocab_size", f"{size:,} does not fit the tokens of the file; get the file again")
    special = _special_tokens(file["special_tokens"], first_id, config["version"])
    ranks = _ranks(file["vocab"][: size - first_id], first_id)
    with naming("config.pattern"):
        pattern = to_oniguruma(config["pattern"])
    roles = {role: token for role, token in _ROLES.items() if token in special}
    return replace(ranked_model(ranks, pattern, special), config=roles)


def _special_tokens(listed: list[dict[str, Any]] | None, count: int, version: str) -> dict[str, int]:
    """The ids of the first `count` tokens. Those without a name are numbered."""
    if listed is None and version not in _EARLY_VERSIONS:
        refuse("special_tokens", f"a file of version {brief(version)} must list them; get the file again")
    names = dict(enumerate(_EARLY_SPECIAL_TOKENS)) if listed is None else {t["rank"]: t["token_str"] for t in listed}
    tokens = {names.get(number, f"<SPECIAL_{number}>"): number for number in range(count)}
    if len(tokens) < count or max(names, default=-1) >= count or len(names) < len(listed or ()):
        refuse("special_tokens", f"expected different tokens with different ranks below {count:,}; get the file again")
    return tokens


def _ranks(entries: list[Any], first_id: int) -> dict[bytes, int]:
    ranks: dict[bytes, int] = {}
    for rank, entry in enumerate(entries):
        try:
            token, in_order = base64.b64decode(entry["token_bytes"], validate=True), entry["rank"] == rank
        except (KeyError, TypeError, ValueError):
            refuse(f"vocab[{rank}]", f"expected a rank and token_bytes in base64, found {brief(entry)}")
        if not in_order or not token or token in ranks:
            refuse(f"vocab[{rank}]", f"expected a new token of this rank, found {brief(entry)}; get the file again")
        ranks[token] = first_id + rank
    return ranks
