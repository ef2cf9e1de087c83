"""How much each input counts: from weights and shares to the whole numbers that multiply its counts."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.word_counts import MAX_TEXT_SIZE

if TYPE_CHECKING:
    from fractions import Fraction

_MAX_TOTAL = MAX_TEXT_SIZE // 4  # bytes of text, which a normalizer may make longer


class Weights(NamedTuple):
    """Input i has the weight factors[i] / scale. Counts stay whole by all being `scale` times too large."""

    factors: list[int]
    scale: int


def check_mixture(inputs: Sequence[TrainingInput]) -> None:
    """Refuse weights, shares and parallel texts that contradict each other, before any text is read."""
    shares = [each.share for each in inputs if each.share is not None]
    languages = [each for each in inputs if each.parallel is not None]
    if shares and any(each.weight is not None for each in inputs):
        raise OptionError("weights and shares both say how much an input counts; give one or the other")
    for each in inputs:
        if each.parallel is not None and (each.weight, each.share) != (None, None):
            raise OptionError(f"{each.name}: its parallel text decides its weight, so give it no weight or share")
        if shares and each.share is None and each.parallel is None:
            raise OptionError(f"{each.name}: has no share, though other inputs have; give one to each")
    if len(languages) == 1:
        raise OptionError(f"{languages[0].name}: is the only input with a parallel text; give at least two")
    if shares and languages and not sum(shares) < 1:
        raise OptionError("the shares must add up to less than 1, to leave some for the inputs with parallel texts")
    if shares and not languages and not 0 < sum(shares) < math.inf:
        raise OptionError("the shares must be finite, and at least one must be above 0")


def chosen_weights(inputs: Sequence[TrainingInput], sizes: Sequence[int]) -> Weights:
    """The weights that the user asked for, given each input's bytes. Shares keep the total as it is.

    >>> chosen_weights([TrainingInput("a", [], share=0.5), TrainingInput("b", [], share=0.5)], [100, 300])
    Weights(factors=[6, 2], scale=3)
    """
    if all(each.share is None and each.weight is None for each in inputs):
        check_total(sum(sizes))
        return Weights([1] * len(inputs), 1)
    from fractions import Fraction

    if all(each.share is None for each in inputs):
        return whole_weights([Fraction(round((each.weight or 1) * 1000), 1000) for each in inputs], sizes)
    for each, size in zip(inputs, sizes, strict=True):
        if each.share != 0 and not size:
            raise CorpusError(f"{each.name}: has no text, so it cannot stand for a share; leave it out")
    stated = {at: Fraction(str(each.share)) for at, each in enumerate(inputs) if each.share is not None}
    total, others = sum(sizes), sum(size for at, size in enumerate(sizes) if at not in stated)
    whole = 1 if others else sum(stated.values())  # inputs with parallel texts divide what the shares leave of 1
    rest = (whole - sum(stated.values())) / Fraction(others or 1)
    per_byte = [stated[at] / whole / (size or 1) if at in stated else rest for at, size in enumerate(sizes)]
    return whole_weights([share * total for share in per_byte], sizes)


def whole_weights(weights: Sequence["Fraction"], sizes: Sequence[int]) -> Weights:
    """Exactly these weights if the counts then fit in 64 bits, or else the nearest that do."""
    total = sum(weight * size for weight, size in zip(weights, sizes, strict=True))
    check_total(total)
    scale = min(math.lcm(*(weight.denominator for weight in weights)), _MAX_TOTAL // max(total, 1))
    return Weights([math.ceil(weight * scale) for weight in weights], scale)


def check_total(size: "float | Fraction") -> None:
    """Refuse counts that stand for more text than pair counts can hold."""
    if size > _MAX_TOTAL:
        raise OptionError(f"the counts stand for more than {_MAX_TOTAL:.0e} characters of text; scale them down")
