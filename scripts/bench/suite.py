"""The whole benchmark in under half an hour on two cores: which rows run on which of the standard corpora.

docs/performance.md says how the corpora are made. The main rows come first, so that a run cut short has them.
"""

from collections.abc import Collection
from typing import NamedTuple

from bench.inputs import MB
from bench.libraries import ORACLE, PEERS

SLOW = (ORACLE, "sentencepiece", "tiktoken")  # several times slower than the fastest peer, so timed on few inputs
SLOW_ON_DNA = (*SLOW, "gigabpe", "gigatoken")  # to train


class Step(NamedTuple):
    """A row on one corpus."""

    row: str
    corpus: str
    left_out: Collection[str] = ()  # peers
    size: int | None = None  # only so many bytes of it
    check: bool = True  # False where the oracle would take too long, or too much memory


SUITE = [
    Step("train", "prose.txt"),
    Step("train", "multilingual.txt", SLOW),
    Step("train", "code.txt", SLOW),
    Step("train", "code-1g.txt", (*SLOW, "youtokentome"), check=False),
    Step("train", "dna-10m.txt", SLOW),
    Step("train", "dna.txt", SLOW_ON_DNA, check=False),
    Step("train", "chrx.fa", PEERS),
    Step("encode", "prose.txt"),
    Step("encode", "multilingual.txt", SLOW),
    Step("encode", "code.txt", SLOW),
    Step("encode", "dna.txt", SLOW, check=False),
    Step("encode-large", "prose.txt", SLOW),
    Step("encode-large", "multilingual.txt", SLOW),
    Step("encode-large", "code.txt", SLOW),
    Step("encode-short", "prose.txt", [ORACLE]),
    Step("start-up", "prose.txt"),
    Step("shards", "prose.txt"),
    Step("scaling", "prose.txt"),
    Step("formats", "prose.txt"),
    Step("windows", "chrx.fa"),
    Step("models", "prose.txt"),
    Step("models", "multilingual.txt"),
    Step("encode-file", "code.txt"),
    Step("decode", "prose.txt", SLOW),
    Step("load", "prose.txt"),
    Step("spans", "code.txt"),
    Step("threads", "prose.txt"),
    Step("experiments", "prose.txt", size=30 * MB),
    Step("published", "prose.txt", size=10 * MB),
    Step("train-warm", "code.txt", (*SLOW, "youtokentome"), size=10 * MB),
    Step("presets", "prose.txt", size=10 * MB),
    Step("calls", "prose.txt", size=1 * MB),
    Step("commands", "prose.txt", size=10 * MB),
]
