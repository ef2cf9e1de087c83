"""All distinct words in one array of symbols, which merging rewrites in place.

A token covers `spans[symbol]` positions and stands at both its first and its last, so either neighbour is one load
away. Words that occur equally often lie together, so a small table gives the weight of any position.
"""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Uint32s, Unsigned, offsets
from bpe_toolkit._runtime.intrinsics import prefetch, select
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit._runtime.team import Team
from bpe_toolkit.text.alphabet import Alphabet, read_symbol
from bpe_toolkit.training.counting.word_counts import WordCounts, WordData
from bpe_toolkit.training.merges.pair_index import new_salt

# A symbol is a token's id plus one, which leaves zero to stand between words.
SEPARATOR = 0
LOOKAHEAD = 24  # spare symbols at the end, for reading ahead
_SEGMENTS = 512  # about how many runs of words to make, as units of work
_POSITIONS_PER_WORKER = 1 << 17  # fewer are not worth waking a thread for


class Symbols(NamedTuple):
    """The words, as the tokens that they consist of so far."""

    text: Unsigned
    spans: Uint32s
    weights: Int64s  # of position p: weights[p >> weight_shift]
    weight_shift: int
    # Segments: runs of whole words of one weight, each followed by a separator. Compaction moves only their ends.
    starts: Int64s
    ends: Int64s
    salt: int  # for the tables that count their pairs


def lay_out(words: WordCounts, alphabet: Alphabet, capacity: int, team: Team) -> Symbols:
    """Write the words as symbols, in an array for `capacity` symbols. A character outside the alphabet separates."""
    order = np.argsort(words.counts)
    counts = words.counts[order]
    word_offsets = offsets((words.ends - words.starts)[order] + 1)
    size = int(word_offsets[-1])
    segments = min(_SEGMENTS, 1 + 8 * size // _POSITIONS_PER_WORKER)
    even_cuts = np.searchsorted(word_offsets, np.arange(segments + 1) * size // segments)
    starts_segment = np.append(np.diff(counts, prepend=0) != 0, True)
    starts_segment[even_cuts] = True
    first_words = np.flatnonzero(starts_segment)

    # Segments start on a multiple of 1 << shift. That wastes at most a sixteenth of the array.
    shift = (size // (16 * len(first_words)) >> 1).bit_length()
    cells = -(-np.diff(word_offsets[first_words]) >> shift)
    starts = (offsets(cells) + 1) << shift
    weights = np.concatenate(([0], np.repeat(counts[first_words[:-1]], cells)))
    text = np.zeros(starts[-1] + LOOKAHEAD, np.min_scalar_type(max(capacity - 1, 1 << 8)))
    symbols = Symbols(text, np.ones(capacity, np.uint32), weights, shift, starts[:-1], starts[1:].copy(), new_salt())

    def write(runs: list[range]) -> None:
        for run in runs:
            _write_symbols(symbols, words, order, first_words, alphabet, run.start, run.stop)

    team.map(write, divide_segments(symbols, team.size))
    return symbols


def divide_segments(symbols: Symbols, workers: int) -> list[list[range]]:
    """Each worker's segments, in order, as runs short enough to let Ctrl-C through between them."""
    bounds = offsets(symbols.ends - symbols.starts)
    workers = min(workers, 1 + int(bounds[-1]) // _POSITIONS_PER_WORKER)
    runs = 1 + int(bounds[-1]) // (workers << 26)
    middles = (bounds[:-1] + bounds[1:]) / 2
    cuts = np.searchsorted(middles, np.linspace(0, bounds[-1] + 1, workers * runs + 1)).tolist()
    ranges = list(map(range, cuts, cuts[1:]))
    return [ranges[first : first + runs] for first in range(0, len(ranges), runs)]


@kernel
def _write_symbols(
    symbols: Symbols, words: WordCounts, order: Int64s, first_words: Int64s, alphabet: Alphabet, first: int, last: int
) -> None:
    for segment in range(first, last):
        position = symbols.starts[segment]
        for rank in range(first_words[segment], first_words[segment + 1]):
            near, far = order[min(rank + 8, len(order) - 1)], order[min(rank + 24, len(order) - 1)]
            prefetch(words.starts, far)
            prefetch(words.ends, far)
            prefetch(words.data, words.starts[near])
            start, end = words.starts[order[rank]], words.ends[order[rank]]
            position += _write_word(alphabet, words.data[start:end], symbols.text[position:]) + 1
        symbols.ends[segment] = position - 1


@inline
def _write_word(alphabet: Alphabet, word: WordData, text: Unsigned) -> int:
    """Returns how many symbols it has."""
    at = length = 0
    if alphabet.form_mask == 0:  # the usual case, for as long as each item is a character
        ids = alphabet.ids[0]
        limit = 0xC0 if alphabet.utf8 else len(ids)
        while at < len(word) and word[at] < limit:
            text[at] = ids[word[at]] + 1
            at = length = at + 1
    while at < len(word):
        token, at = read_symbol(alphabet, word, at, 0, len(word))
        text[length] = token + 1
        length += 1
    return length


@kernel
def compact(symbols: Symbols, first: int, last: int) -> None:
    """Shrink each token of these segments to one position: `ab ab c` becomes `ab c`. The caller resets the spans."""
    text = symbols.text
    for segment in range(first, last):
        kept = next_token = symbols.starts[segment]
        for position in range(kept, symbols.ends[segment]):
            symbol = text[position]
            text[kept] = symbol
            starts_token = position == next_token
            kept += starts_token
            next_token = select(starts_token, position + symbols.spans[symbol], next_token)
        text[kept] = SEPARATOR
        symbols.ends[segment] = kept


@inline
def weight_at(symbols: Symbols, position: int) -> int:
    return symbols.weights[position >> symbols.weight_shift]
