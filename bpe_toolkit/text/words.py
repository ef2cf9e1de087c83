"""What the text pipeline makes of a block."""

from typing import NamedTuple

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Uint32s


class Words(NamedTuple):
    """A block's words and added tokens, in order. All positions are in the normalized text.

    Word i is data[starts[i] : ends[i]], and is never empty.
    """

    data: Bytes  # ends in PADDING spare bytes
    starts: Uint32s
    ends: Uint32s
    document_starts: Uint32s  # one per document, then the end of the text
    added_starts: Uint32s  # added tokens lie between the words, and are never empty either
    added_ends: Uint32s
    added_ids: Int32s
    # On request, per byte of data: the byte range in the block of the character that it came from.
    origin_starts: Uint32s | None = None
    origin_ends: Uint32s | None = None
