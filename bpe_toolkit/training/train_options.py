"""The options of training and counting. The command line imports this before it needs NumPy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal, Protocol, TypedDict, runtime_checkable

from bpe_toolkit._runtime.options import Option, PathName
from bpe_toolkit._runtime.workers import WorkOptions
from bpe_toolkit.corpus.read_options import SampleOptions
from bpe_toolkit.corpus.table import MAX_WEIGHT, MIN_WEIGHT, InputOptions
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.protocols import ForeignTokenizer
from bpe_toolkit.presets import PresetName

if TYPE_CHECKING:
    from bpe_toolkit.model import Model


@runtime_checkable
class Tokenizer(Protocol):
    """The type of a bpe_toolkit.Tokenizer as an option. This layer may not import the class itself."""

    @property
    def _model(self) -> "Model": ...


def check_pattern(pattern: str) -> None:
    if not pattern:
        raise OptionError("pattern must be a string that is not empty")


class PipelineOptions(TypedDict, total=False):
    """How text becomes words."""

    preset: Annotated[
        PresetName | None,
        Option("One of the pipelines below.  [default: text; dna or protein for FASTA and FASTQ]", "NAME"),
    ]
    like: Annotated[
        PathName | Tokenizer | ForeignTokenizer | None,
        Option("Take the pipeline and the special tokens from this one.", "TOKENIZER"),
    ]
    pattern: Annotated[
        str | None,
        Option("Split with this pattern, in the syntax of regex and tiktoken.", "REGEX", check=check_pattern),
    ]
    normalize: Annotated[Literal["nfc", "nfkc"] | None, Option("Bring text into this Unicode form before splitting.")]
    special_tokens: Annotated[
        Sequence[str] | None, Option("A special token, in place of the preset's.", "TOKEN", flag="--special")
    ]
    learn_special_text: Annotated[bool, Option("Count special tokens in the corpus as ordinary text.", default=False)]


class RoleOptions(TypedDict, total=False):
    """What a folder's config says of the special tokens. A token that is not special yet becomes so."""

    bos: Annotated[str | None, Option("The token that begins a text, for the config.", "TOKEN")]
    eos: Annotated[str | None, Option("The token that ends a text, for the config.", "TOKEN")]
    pad: Annotated[str | None, Option("The token that pads a batch, for the config.", "TOKEN")]
    chat_template: Annotated[PathName | None, Option("A Jinja chat template, for the config.", "FILE")]


class WeightOptions(TypedDict, total=False):
    """How much each input counts."""

    weights: Annotated[
        Sequence[float] | None,
        Option("Multiply an input's counts: one for each INPUT.", "W", None, "--weight", MIN_WEIGHT, MAX_WEIGHT),
    ]


class MixtureOptions(WeightOptions, total=False):
    """How much each input counts, as a weight or as a share."""

    shares: Annotated[
        Sequence[float] | None,
        Option("The share of the bytes that an input stands for: one for each INPUT.", "S", None, "--share", least=0),
    ]


class LanguageOptions(MixtureOptions, total=False):
    """How much each input counts, which may also follow from parallel texts."""

    parallel: Annotated[
        Sequence[PathName] | None,
        Option("The same text in an input's language, to make them cost equally: one for each INPUT.", "FILE"),
    ]


class MergeOptions(TypedDict, total=False):
    """Which pairs may be merged."""

    min_frequency: Annotated[int, Option("Stop at pairs that occur less often.", "N", default=0, least=0)]
    max_token_length: Annotated[
        int | None, Option("Longest new token: in bytes if byte-level, else characters.", "N", least=1)
    ]


class VocabularyOptions(MergeOptions, total=False):
    """What is learnt from the words."""

    alphabet: Annotated[
        Literal["full", "seen"] | None,
        Option("Start from all bytes, bases or residues, or only from those in the text.  [default: full]"),
    ]
    limit_alphabet: Annotated[int | None, Option("Keep only the N commonest characters.", "N", least=1)]
    template: Annotated[Literal["bos", "eos", "bert"] | None, Option("Special tokens to put around an encoded text.")]
    reserve: Annotated[
        int, Option("More special tokens, <|reserved_0|> and on, to rename later.", "N", 0, least=0, most=1_000_000)
    ]
    superword_from: Annotated[int | None, Option("After N tokens, go on learning across spaces.", "N", least=1)]


class ModelOptions(PipelineOptions, VocabularyOptions, RoleOptions, total=False):
    """All that decides the model, given the text. An experiment's grid varies these."""


class CorpusWorkOptions(MixtureOptions, InputOptions, WorkOptions, total=False):
    """The options of counting words with a given pipeline."""


class CountOptions(PipelineOptions, WeightOptions, InputOptions, WorkOptions, total=False):
    """The options of `count`."""


class TrainOptions(ModelOptions, LanguageOptions, CorpusWorkOptions, total=False):
    """The options of `train`."""


class TrainFromCountsOptions(ModelOptions, WorkOptions, total=False):
    """The options of `train_from_counts`."""


class TrainFromIteratorOptions(TrainFromCountsOptions, SampleOptions, total=False):
    """The options of `train_from_iterator`."""
