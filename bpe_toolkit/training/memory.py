"""Whether learning will fit in this machine's memory."""

import re
from contextlib import suppress
from pathlib import Path

from bpe_toolkit.errors import BpeError

_OVERHEAD = 300_000_000
# Where Linux states a limit, and in what unit: the machine, the container in both styles, and `ulimit -v`.
_LIMITS = [
    ("/proc/meminfo", r"MemTotal:\s+(\d+)", 1024),
    ("/sys/fs/cgroup/memory.max", r"(\d+)", 1),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", r"(\d+)", 1),
    ("/proc/self/limits", r"Max address space\s+(\d+)", 1),
]


def index_room(symbols: int) -> int:
    """How many positions the pair index may hold. Less room means more rounds, each of which reads all the symbols."""
    return max(int(0.75 * symbols), min(3 * symbols, 20_000_000))


def memory_needed(symbols: int, vocab_size: int) -> int:
    symbol_size, position_size = 2 if vocab_size < 1 << 16 else 4, 4 if symbols < 1 << 32 else 8
    return int(1.25 * symbols * symbol_size) + index_room(symbols) * position_size + _OVERHEAD


def memory_limit() -> int | None:
    limits = []
    for path, pattern, unit in _LIMITS:
        with suppress(OSError):
            limits += [int(number) * unit for number in re.findall(pattern, Path(path).read_text())]
    return min(limits, default=None)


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
