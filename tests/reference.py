"""BPE as plainly as it can be written, to check the kernels against."""

from collections import Counter
from itertools import pairwise


def learn(word_counts, vocab, vocab_size, max_length=None):
    """The merges learnt from {word: count}, starting from the tokens in `vocab`."""
    ids = {token: id_ for id_, token in enumerate(vocab)}
    words = [(list(word), count) for word, count in word_counts.items()]
    merges = []
    while len(ids) < vocab_size:
        pairs = Counter()
        for tokens, count in words:
            for left, right in pairwise(tokens):
                if max_length is None or len(left + right) <= max_length:
                    pairs[left, right] += count
        if not pairs:
            break
        best = min(pairs, key=lambda pair: (-pairs[pair], ids[pair[0]], ids[pair[1]]))
        merges.append(best)
        ids.setdefault("".join(best), len(ids))
        for tokens, _ in words:
            at = 0
            while at + 1 < len(tokens):
                if (tokens[at], tokens[at + 1]) == best:
                    tokens[at : at + 2] = ["".join(best)]
                at += 1
    return merges


def encode(word, merges):
    """The tokens of one word: merge the pair of lowest rank, leftmost on ties, and look again."""
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    tokens = list(word)
    while found := [(ranks[pair], at) for at, pair in enumerate(pairwise(tokens)) if pair in ranks]:
        _, at = min(found)
        tokens[at : at + 2] = [tokens[at] + tokens[at + 1]]
    return tokens
