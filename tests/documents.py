"""Small tokenizer.json documents, their post-processors and decoders, and both libraries' ways to open one."""

import functools
import json

import tokenizers
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer
from bpe_toolkit.formats.tokenizer_json import parse
from bpe_toolkit.model import BYTE_CHARACTERS
from tests.oracles import published
from tests.text.layouts import added, byte_level, replace, sequence

SPECIAL = ("<unk>", "<s>", "</s>")  # ids 0, 1 and 2, wherever a post-processor below is used


def ours(document):
    return Tokenizer(parse((document if isinstance(document, str) else json.dumps(document)).encode(), "test.json"))


def theirs(document):
    return tokenizers.Tokenizer.from_str(json.dumps(document))


@functools.cache
def both_published(name):
    return Tokenizer.from_file(published(name)), tokenizers.Tokenizer.from_file(str(published(name)))


def toy(alphabet, merges=(), special=(), model=(), **stages):
    """The special tokens, the alphabet, and the results of merges written as "a b", numbered in that order."""
    tokens = dict.fromkeys([*special, *alphabet, *(merge.replace(" ", "") for merge in merges)])
    vocab = {token: number for number, token in enumerate(tokens)}
    bpe = {"type": "BPE", "vocab": vocab, "merges": list(merges), **dict(model)}
    return {"version": "1.0", "added_tokens": added(*special), **stages, "model": bpe}


def byte_toy(merges=(), special=SPECIAL, **stages):
    stages = {"pre_tokenizer": byte_level(use_regex=True), "decoder": byte_level()} | stages
    return toy(BYTE_CHARACTERS, merges, special, **stages)


def template(single, pair):
    """From Hugging Face's notation, such as "<s> $A </s>:1"."""
    processor = tokenizers.processors.TemplateProcessing(single, pair, [("<s>", 1), ("</s>", 2)])
    return json.loads(processor.__getstate__())


def metaspace(scheme):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": True}


def strip(content, start, stop):
    return {"type": "Strip", "content": content, "start": start, "stop": stop}


def chain(*decoders):
    return sequence("decoders", *decoders)


FUSE, BYTE_FALLBACK = {"type": "Fuse"}, {"type": "ByteFallback"}
SUFFIX = {"type": "BPEDecoder", "suffix": "</w>"}
WORD_PIECE = {"type": "WordPiece", "prefix": "##", "cleanup": True}
LLAMA2_DECODER = chain(replace("▁", " "), BYTE_FALLBACK, FUSE, strip(" ", 1, 0))
BOS = template("<s> $A", "<s> $A <s>:1 $B:1")
BERT = {"type": "BertProcessing", "sep": ["</s>", 2], "cls": ["<s>", 1]}
ROBERTA = BERT | {"type": "RobertaProcessing", "trim_offsets": True, "add_prefix_space": False}

_trimming = st.fixed_dictionaries({"trim_offsets": st.booleans(), "add_prefix_space": st.booleans()})
_byte_levels = _trimming.map(lambda flags: byte_level() | flags)
_templates = st.sampled_from([BOS, template("$A:2 </s> </s>:1", "$B:1 </s> $A:0 <s>:3")])
post_processors = st.one_of(
    st.sampled_from([None, BERT]),
    _templates,
    _byte_levels,
    _trimming.map(lambda flags: ROBERTA | flags),
    st.tuples(_byte_levels, _templates).flatmap(st.permutations).map(lambda steps: sequence("processors", *steps)),
)

# No Strip from the end: `tokenizers` 0.23 panics where that leaves nothing of a token.
_decoder_steps = st.sampled_from(
    [
        *(byte_level(), FUSE, BYTE_FALLBACK, SUFFIX, WORD_PIECE, WORD_PIECE | {"cleanup": False}),
        *(metaspace("always"), metaspace("never"), strip(" ", 1, 0), strip("a", 2, 0)),
        *(
            replace("▁", " "),
            replace("aa", "b"),
            replace("a", ""),
            replace("</w>", " "),
            replace(r"\s+|^b", "_", "Regex"),
        ),
    ]
)
decoders = st.one_of(st.none(), st.just(LLAMA2_DECODER), st.lists(_decoder_steps, max_size=4).map(lambda s: chain(*s)))
