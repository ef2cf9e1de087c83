"""Whether learning will fit in this machine's memory."""

from bpe_toolkit._runtime.limits import memory_limit
from bpe_toolkit.errors import BpeError

_OVERHEAD = 300_000_000
_PREDICTIVE_SIZE = 1 << 28  # text that has hardly repeated itself by now is taken to go on that way


class MemoryWatch:
    """Stops counting as soon as learning clearly would not fit. Without a vocabulary size, it never does."""

    def __init__(self, expected_size: int | None, vocab_size: int | None) -> None:
        self._expected_size, self._vocab_size, self._size = expected_size, vocab_size, 0

    def check(self, more_text: int, distinct: int) -> None:
        """Record so many more bytes as counted, after which the distinct words have this many."""
        self._size += more_text
        if self._vocab_size and distinct > _PREDICTIVE_SIZE:
            size, expected = self._size, self._expected_size
            growth = expected / size if expected and distinct > 0.8 * size > 0 else 1
            check_memory(int(min(distinct, size) * growth), self._vocab_size)


def index_room(symbols: int) -> int:
    """How many positions the pair index may hold. Less room means more rounds, each of which reads all the symbols."""
    return max(int(0.75 * symbols), min(3 * symbols, 32_000_000))


def memory_needed(symbols: int, vocab_size: int) -> int:
    """The most bytes that learning takes, from distinct words of this total size."""
    symbol_size, position_size = 2 if vocab_size < 1 << 16 else 4, 4 if symbols < 1 << 32 else 8
    return int(1.25 * symbols * symbol_size) + index_room(symbols) * position_size + _OVERHEAD


def check_memory(symbols: int, vocab_size: int) -> None:
    """Refuse to learn from distinct words of this total size if they cannot fit."""
    if (limit := memory_limit()) is None or (needed := memory_needed(symbols, vocab_size)) <= limit:
        return
    fitting = symbols
    while fitting > 1_000_000 and memory_needed(fitting, vocab_size) > 0.9 * limit:
        fitting = fitting * 15 // 16
    # A sample repeats itself less than the whole does, so only the size of its distinct words is sure to fit.
    raise BpeError(
        f"learning from {symbols // 1_000_000:,} MB of distinct words needs about {needed / 1e9:.1f} GB of memory, "
        f"but the limit here is {limit / 1e9:.1f} GB; --sample {max(fitting // 1_000_000, 1)}MB would fit"
    )
