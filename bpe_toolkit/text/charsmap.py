"""SentencePiece's compiled normalization rules: a double-array trie from texts to their replacements.

The bytes hold the trie's size (32 bits), the trie, and the replacements, each ended by a zero byte. In the trie, the
child of a node by a byte is the unit at `node ^ byte`, if that unit is labelled with the byte.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Uint32s
from bpe_toolkit._runtime.kernels import inline, signed
from bpe_toolkit.errors import FormatError

NO_RULE = -1
MAX_REPLACEMENT_BYTES = 1 << 10
MAX_RULE_BYTES = 1 << 23  # of all the texts that have a rule; those of NFKC take a quarter of this
_IS_VALUE = 1 << 31  # such a unit holds the position of a replacement
_LABEL, _ENDS_RULE = _IS_VALUE | 0xFF, 1 << 8
_SIZE_BYTES = 4


class Trie(NamedTuple):
    """The trie of a charsmap, as kernels read it."""

    units: Uint32s
    numbers: Int32s  # by unit: the number of the replacement that it holds, or NO_RULE


class Charsmap:
    """SentencePiece's normalization rules, parsed. A lookup is safe even if the bytes were damaged."""

    def __init__(self, data: bytes) -> None:
        size = int.from_bytes(data[:_SIZE_BYTES], "little") // 4
        if not 0 < size <= (len(data) - _SIZE_BYTES) // 4:
            raise _damaged("the size of its trie is wrong")
        units = np.frombuffer(data, "<u4", size, _SIZE_BYTES).astype(np.uint32)
        texts = data[_SIZE_BYTES + units.nbytes :] + b"\0"
        values = np.flatnonzero(units & _IS_VALUE)
        positions, numbers = np.unique(units[values] ^ _IS_VALUE, return_inverse=True)
        self.replacements = [_replacement_at(texts, position) for position in positions.tolist()]
        self.trie = Trie(units, np.full(size, NO_RULE, np.int32))
        self.trie.numbers[values] = numbers

    def replacement(self, text: str) -> str | None:
        """What the rule for the shortest start of the text gives, if it has one."""
        data = np.frombuffer(text.encode(), np.uint8)
        number = shortest_rule(self.trie, data, 0, len(data))
        return None if number == NO_RULE else self.replacements[number].decode()

    def begins_rule(self, character: str) -> bool:
        """Whether the text of some rule may begin with this character. Only its first byte is looked at."""
        units, byte = self.trie.units, character.encode()[0]
        child = _offset(units.item(0)) ^ byte
        return child < len(units) and units.item(child) & _LABEL == byte

    def rules(self) -> dict[str, str]:
        """Every text that has a rule, with its replacement."""
        units, numbers = self.trie.units.tolist(), self.trie.numbers.tolist()
        children = defaultdict(list)
        for index, unit in enumerate(units):
            if 0 < (byte := unit & _LABEL) < _IS_VALUE:
                children[index ^ byte].append((bytes([byte]), index ^ _offset(unit), unit & _ENDS_RULE))
        rules, pending, room = {}, [(b"", _offset(units[0]))], MAX_RULE_BYTES
        while pending:
            start, node = pending.pop()
            for byte, child, ends_rule in children[node]:
                if (room := room - len(start) - 1) < 0:
                    raise _damaged("it has no end of rules")
                pending.append((start + byte, child))
                if ends_rule and child < len(units) and numbers[child] != NO_RULE:
                    rules[(start + byte).decode(errors="replace")] = self.replacements[numbers[child]].decode()
        return rules


def _replacement_at(texts: bytes, position: int) -> bytes:
    try:
        replacement = texts[position : texts.index(0, position, position + MAX_REPLACEMENT_BYTES + 1)]
        replacement.decode()
    except ValueError:
        raise _damaged(
            f"the replacement at {position:,} is not up to {MAX_REPLACEMENT_BYTES:,} bytes of text"
        ) from None
    return replacement


def _damaged(reason: str) -> FormatError:
    return FormatError(f"the precompiled_charsmap is damaged: {reason}; get the file again")


@inline
def _offset(unit: int) -> int:
    return unit >> 10 << ((unit & 1 << 9) >> 6)


@inline
def shortest_rule(trie: Trie, data: Bytes, start: int, end: int) -> int:
    """The number of the replacement for the shortest start of data[start:end] that has a rule, or NO_RULE."""
    size = len(trie.units)
    node = _offset(signed(trie.units[0]))
    for at in range(start, end):
        byte = signed(data[at])
        node ^= byte
        if byte == 0 or node >= size:
            break
        unit = signed(trie.units[node])
        if unit & _LABEL != byte:
            break
        node ^= _offset(unit)
        if unit & _ENDS_RULE:
            return signed(trie.numbers[node]) if node < size else NO_RULE
    return NO_RULE
