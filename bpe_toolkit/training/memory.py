"""Whether learning will fit in this machine's memory."""

from bpe_toolkit.errors import BpeError

_OVERHEAD = 300_000_000


def index_room(symbols: int) -> int:
    """How many positions the pair index may hold. Less room means more rounds, each of which reads all the symbols."""
    return max(int(0.75 * symbols), min(3 * symbols, 20_000_000))


def memory_needed(symbols: int, vocab_size: int) -> int:
    symbol_size, position_size = 2 if vocab_size < 1 << 16 else 4, 4 if symbols < 1 << 32 else 8
    return int(1.25 * symbols * symbol_size) + index_room(symbols) * position_size + _OVERHEAD


def check_memory(symbols: int, vocab_size: int, limit: int | None) -> None:
    """Refuse to learn from distinct words of this total size if they cannot fit."""
    if limit is None or (needed := memory_needed(symbols, vocab_size)) <= limit:
        return
    fitting = symbols
    while fitting > 1_000_000 and memory_needed(fitting, vocab_size) > 0.9 * limit:
        fitting = fitting * 15 // 16
    # A sample repeats itself less than the whole does, so only the size of its distinct words is sure to fit.
    raise BpeError(
        f"learning from {symbols // 1_000_000:,} MB of distinct words needs about {needed / 1e9:.1f} GB of memory, "
        f"but the limit here is {limit / 1e9:.1f} GB; --sample {max(fitting // 1_000_000, 1)}MB would fit"
    )
