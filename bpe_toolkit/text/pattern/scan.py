"""The kernel that splits text: bytes to symbols, a table backwards, a table forwards, marks to positions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Matrix, Uint16s, Uint32s
from bpe_toolkit._runtime.intrinsics import (
    address_of,
    array_at,
    below,
    count_ones,
    having_bits,
    load64,
    prefetch,
    store_spread,
    trailing_zeros,
)
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.text.pattern.behaviors import ENDS, STARTS
from bpe_toolkit.text.pattern.pairs import STATE_BITS, PairTables

# Each byte becomes a symbol. ASCII and bytes that are not UTF-8 stand for themselves; the others are:
BETWEEN = 256  # outside every segment
CONTINUATION = 257  # a later byte of a character
CLASSES = 258  # plus its class: the first byte of a character
FIRST = 512  # a flag on the first symbol of a segment
SYMBOLS = 2 * FIRST  # how many there can be

LANES = 8
FEW_LANES = 4  # for a sentence, or the end of a longer text
SHORT_LANE = 8  # shorter lanes would spend more on correcting their guesses than they save
SHORTEST_LANE = 4  # the same limit for few lanes, which have fewer guesses to correct
LONG_LANE = 264  # a power of two would crowd the lanes into the same cache sets
SLACK = 128  # room for whole groups of 64 at the end of a buffer

_STATE_MASK = (1 << STATE_BITS) - 1
_WELL_FORMED = 0xF7FF_FFFE  # by the top five bits of a three-byte character: neither overlong nor a surrogate
_CLEAR = ~np.arange(256)[:, None] >> np.arange(8) & 1
# For each byte, the places of its set bits, one per byte of the entry: 0b101 gives 0, 2, then filler.
_SET_BITS = np.argsort(_CLEAR, kind="stable").astype(np.uint8).view(np.int64).ravel()


# The next state, from a table, the inputs, the number of a step and a state.
_Rule = Callable[[Any, Uint16s, int, int], int]


class ScanTables(NamedTuple):
    """The tables that split text by one pattern and behavior, as tables.py compiles them."""

    symbols: Uint16s  # of each code point
    backward: Matrix[Uint16s]  # [symbol, state]: the next state
    forward: Matrix[Uint16s]  # [backward state, state]: the next state
    pairs: PairTables


class ScanScratch(NamedTuple):
    """The scratch of `scan`, an entry per byte of a window. The forward states overwrite the symbols."""

    symbols: Uint16s
    backward_states: Uint16s
    starts: Uint32s
    ends: Uint32s


def new_scratch(window: int) -> ScanScratch:
    size = window + SLACK
    return ScanScratch(
        np.empty(size, np.uint16), np.empty(size, np.uint16), np.empty(size, np.uint32), np.empty(size, np.uint32)
    )


@kernel
def scan(
    tables: ScanTables,
    scratch: ScanScratch,
    data: Bytes,
    starts: Uint32s,
    ends: Uint32s,
    low: int,
    high: int,
    before: int,
    after: int,
    find_ends: bool,
) -> tuple[int, int]:
    """Fill scratch.starts and scratch.ends with the boundaries from `low` up to `high`, and say how many there are.

    The segments are those that touch this window, which cuts no character. `before` and `after` are the forward and
    backward states just outside it. For a whole text, both are 0, low is starts[0] and high is ends[-1] + 1.
    """
    symbols, backward_states, length = scratch.symbols, scratch.backward_states, high - low
    ends_length = length if find_ends else 0
    _read_symbols(tables.symbols, data, low, length, symbols)
    _mark_segments(data, starts, ends, low, length, symbols)
    if len(tables.pairs.forward) and before == 0 and after == 0:
        marks = _run_by_pairs(tables.pairs, symbols, backward_states, length)
        started = _positions(marks, length, STARTS << STATE_BITS, low, scratch.starts)
        return started, _positions(marks, ends_length, ENDS << STATE_BITS, low, scratch.ends)
    _run(_single_step, tables.backward, symbols, backward_states, length - 1, length, -1, after)
    _run(_single_step, tables.forward, backward_states, symbols, 0, length, 1, before)
    started = _positions(symbols, length, STARTS, low, scratch.starts)
    return started, _positions(symbols, ends_length, ENDS, low, scratch.ends)


@inline
def _read_symbols(symbol_of: Uint16s, data: Bytes, low: int, length: int, symbols: Uint16s) -> None:
    """Copy the bytes, and then replace those of each well-formed character of two, three or four."""
    for i in range(length + 4):  # the last character may run on
        symbols[i] = data[low + i]
    group = 0
    while group < length:
        leads = below(having_bits(symbols, group, 0xC0), length - group)
        while leads:
            i = group + trailing_zeros(leads)
            leads &= leads - 1
            word = load64(data, low + i)
            if word & 0xC0C0F0 == 0x8080E0:
                point = (word & 0xF) << 12 | word >> 2 & 0xFC0 | word >> 16 & 0x3F
                if _WELL_FORMED >> (point >> 11) & 1:
                    symbols[i] = symbol_of[point]
                    symbols[i + 1] = symbols[i + 2] = CONTINUATION
            elif word & 0xC0E0 == 0x80C0:
                if word & 0x1E:  # not overlong
                    symbols[i] = symbol_of[(word & 0x1F) << 6 | word >> 8 & 0x3F]
                    symbols[i + 1] = CONTINUATION
            elif word & 0xC0C0C0F8 == 0x808080F0:
                point = (word & 7) << 18 | word << 4 & 0x3F000 | word >> 10 & 0xFC0 | word >> 24 & 0x3F
                if 0x10000 <= point <= 0x10FFFF:
                    symbols[i] = symbol_of[point]
                    symbols[i + 1] = symbols[i + 2] = symbols[i + 3] = CONTINUATION
        group += 64


@inline
def _mark_segments(data: Bytes, starts: Uint32s, ends: Uint32s, low: int, length: int, symbols: Uint16s) -> None:
    """Flag the first symbol of each segment, and blank what lies between the segments."""
    i = 0
    for segment in range(len(starts) + 1):
        start = starts[segment] - low if segment < len(starts) else length
        while i < start and i < length:
            _break_character(data, low, i, symbols)
            symbols[i] = BETWEEN
            i += 1
        if 0 <= start < length:
            _break_character(data, low, start, symbols)
            symbols[start] |= FIRST
        if segment < len(starts):
            i = ends[segment] - low


@inline
def _break_character(data: Bytes, low: int, i: int, symbols: Uint16s) -> None:
    """If a segment starts or ends within a character, its bytes are not UTF-8 to either side."""
    if symbols[i] == CONTINUATION:
        while symbols[i] == CONTINUATION:
            i -= 1
        symbols[i] = symbols[i] if symbols[i] == BETWEEN else symbols[i] & FIRST | data[low + i]
        while symbols[i + 1] == CONTINUATION:
            i += 1
            symbols[i] = data[low + i]


@inline
def _run_by_pairs(pairs: PairTables, symbols: Uint16s, states: Uint16s, length: int) -> Bytes:
    """Run both tables, two symbols a step. Returns a byte with the marks of each symbol."""
    symbols[length], count = BETWEEN, (length + 1) // 2
    _run(_backward_pair_step, pairs.backward, symbols, states, count - 1, count, -1, 0)
    _run(_forward_pair_step, pairs.forward, states, symbols, 0, count, 1, 0)
    return array_at(address_of(symbols, 0), 2 * len(symbols), np.uint8)


@inline
def _single_step(table: Matrix[Uint16s], inputs: Uint16s, i: int, state: int) -> int:
    return table[inputs[i], state]


@inline
def _backward_pair_step(table: Uint16s, symbols: Uint16s, i: int, state: int) -> int:
    row = table[symbols[2 * i]] + table[SYMBOLS + symbols[2 * i + 1]]
    return table[row + (state & _STATE_MASK)]


@inline
def _forward_pair_step(table: Uint16s, backward_states: Uint16s, i: int, state: int) -> int:
    return table[backward_states[i] & ~_STATE_MASK | state & _STATE_MASK]


@inline
def _run(
    rule: _Rule, table: Uint16s, inputs: Uint16s, states: Uint16s, i: int, left: int, step: int, state: int
) -> None:
    """Run a table over `left` inputs from i on, and store the state after each.

    One chain of look-ups would mostly wait for its loads. So eight lanes run at once, each from a guessed state;
    then each is run again from its true state until the two agree, as a rule within a character or two.
    """
    while left >= LANES * LONG_LANE:
        state = _run_lanes(rule, table, inputs, states, i, LONG_LANE, step, state)
        i, left = i + LANES * LONG_LANE * step, left - LANES * LONG_LANE
    if left >= LANES * SHORT_LANE:
        length = left // (4 * LANES) * 4
        state = _run_lanes(rule, table, inputs, states, i, length, step, state)
        i, left = i + LANES * length * step, left - LANES * length
    if left >= FEW_LANES * SHORTEST_LANE:
        length = left // FEW_LANES
        state = _run_few_lanes(rule, table, inputs, states, i, length, step, state)
        i, left = i + FEW_LANES * length * step, left - FEW_LANES * length
    for _ in range(left):
        state = states[i] = rule(table, inputs, i, state)
        i += step


@inline
def _run_lanes(
    rule: _Rule, table: Uint16s, inputs: Uint16s, states: Uint16s, i: int, length: int, step: int, state: int
) -> int:
    """As `_run`, over LANES lanes of this length, a multiple of four. Returns the last state."""
    stride = length * step
    a = b = c = d = e = f = g = h = state
    for offset in range(0, length, 4):
        at, ahead = i + offset * step, i + LANES * (stride + offset * step)
        prefetch(inputs, ahead)  # the processor does not see a stream in lanes this short
        prefetch(states, ahead)
        a = _four_steps(rule, table, inputs, states, at, step, a)
        b = _four_steps(rule, table, inputs, states, at + stride, step, b)
        c = _four_steps(rule, table, inputs, states, at + 2 * stride, step, c)
        d = _four_steps(rule, table, inputs, states, at + 3 * stride, step, d)
        e = _four_steps(rule, table, inputs, states, at + 4 * stride, step, e)
        f = _four_steps(rule, table, inputs, states, at + 5 * stride, step, f)
        g = _four_steps(rule, table, inputs, states, at + 6 * stride, step, g)
        h = _four_steps(rule, table, inputs, states, at + 7 * stride, step, h)
    return _correct_guesses(rule, table, inputs, states, i, LANES, stride, step)


@inline
def _run_few_lanes(
    rule: _Rule, table: Uint16s, inputs: Uint16s, states: Uint16s, i: int, length: int, step: int, state: int
) -> int:
    """As `_run_lanes`, over FEW_LANES lanes of any length."""
    stride = length * step
    a = b = c = d = state
    for offset in range(length):
        at = i + offset * step
        a = states[at] = rule(table, inputs, at, a)
        b = states[at + stride] = rule(table, inputs, at + stride, b)
        c = states[at + 2 * stride] = rule(table, inputs, at + 2 * stride, c)
        d = states[at + 3 * stride] = rule(table, inputs, at + 3 * stride, d)
    return _correct_guesses(rule, table, inputs, states, i, FEW_LANES, stride, step)


@inline
def _correct_guesses(
    rule: _Rule, table: Uint16s, inputs: Uint16s, states: Uint16s, i: int, lanes: int, stride: int, step: int
) -> int:
    """Run each lane again from its true state, until that agrees with what it stored. Returns the last state."""
    for lane in range(1, lanes):
        at, end = i + lane * stride, i + (lane + 1) * stride
        state = states[at - step]
        while at != end:
            state = rule(table, inputs, at, state)
            if state == states[at]:
                break
            states[at] = state
            at += step
    return states[i + lanes * stride - step]


@inline
def _four_steps(rule: _Rule, table: Uint16s, inputs: Uint16s, states: Uint16s, i: int, step: int, state: int) -> int:
    """The stores come together, as the processor commits those to one cache line faster."""
    first = rule(table, inputs, i, state)
    second = rule(table, inputs, i + step, first)
    third = rule(table, inputs, i + 2 * step, second)
    fourth = rule(table, inputs, i + 3 * step, third)
    states[i], states[i + step], states[i + 2 * step], states[i + 3 * step] = first, second, third, fourth
    return fourth


@inline
def _positions(states: Uint16s | Bytes, length: int, mark: int, low: int, positions: Uint32s) -> int:
    """List where the states have a mark. Eight positions are always stored, and the next eight overwrite the excess."""
    count = group = 0
    while group < length:
        marked = below(having_bits(states, group, mark), length - group)
        for eighth in range(8 if marked else 0):
            bits = marked >> 8 * eighth & 0xFF
            store_spread(positions, count, _SET_BITS[bits], low + group + 8 * eighth)
            count += count_ones(bits)
        group += 64
    return count
