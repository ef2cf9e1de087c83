"""A tokenizer as plain data: its vocabulary, its merges and the settings of its pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.lazy import cached_property

# One stage of the pipeline, exactly as format 1.0 saves it: every key present, in order, "type" first.
Component = dict[str, Any]

# Two ids and a rank fit in 64 bits, each with one value to spare.
MAX_IDS, MAX_MERGES = (1 << 21) - 1, (1 << 22) - 1

_VISIBLE_BYTES = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHER_BYTES = sorted(set(range(256)) - set(_VISIBLE_BYTES))
# The character that stands for each byte in a byte-level vocabulary: BYTE_CHARACTERS[32] is "Ġ".
BYTE_CHARACTERS = "".join(chr(256 + _OTHER_BYTES.index(b) if b in _OTHER_BYTES else b) for b in range(256))
CHARACTER_BYTES = {character: byte for byte, character in enumerate(BYTE_CHARACTERS)}
FALLBACK_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


@dataclass(frozen=True)
class AddedToken:
    """Text that is cut out before splitting, and has an id of its own."""

    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = True


@dataclass(frozen=True, eq=False)
class Model:
    """All that a tokenizer.json holds. Fields have Hugging Face's names; nothing mutates them."""

    vocab: dict[str, int] = field(default_factory=dict)  # in id order; an added token may be absent
    # One row per merge, in rank order: the ids of left, right and result. No pair occurs twice.
    merges: NDArray[np.int32] = field(default_factory=lambda: np.empty((0, 3), np.int32))
    added_tokens: tuple[AddedToken, ...] = ()
    normalizer: Component | None = None
    pre_tokenizer: Component | None = None
    post_processor: Component | None = None
    decoder: Component | None = None
    truncation: Component | None = None
    padding: Component | None = None
    dropout: float | None = None
    unk_token: str | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False
    # The source's tokenizer_config.json, with its roles and chat templates: see formats/roles.py.
    config: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of every token, added ones included."""
        return self.vocab | {token.content: token.id for token in self.added_tokens}

    @cached_property
    def tokens(self) -> dict[int, str]:
        """The token of every id, added ones included. Ids may have gaps."""
        return dict(zip(self.ids.values(), self.ids, strict=True))

    @cached_property
    def id_limit(self) -> int:
        """One more than the highest id."""
        return max(self.ids.values(), default=-1) + 1

    @cached_property
    def byte_level(self) -> bool:
        """Whether tokens are written in BYTE_CHARACTERS."""
        return any(step["type"] == "ByteLevel" for step in steps(self.pre_tokenizer))


def with_unk_token(model: Model) -> Model:
    """The model itself if it has an unk token, or else with one after its last id, to show what it cannot encode."""
    if model.unk_token in model.vocab:
        return model
    stand_in = "\0 no token \0"
    return replace(model, vocab=model.vocab | {stand_in: model.id_limit}, unk_token=stand_in, fuse_unk=False)


def steps(component: Component | None) -> Iterator[Component]:
    """The steps of a stage in order, with Sequences flattened."""
    if component is None:
        return
    if component["type"] != "Sequence":
        yield component
        return
    (members,) = (value for key, value in component.items() if key != "type")
    for member in members:
        yield from steps(member)
