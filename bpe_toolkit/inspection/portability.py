"""What `tokenizers` 1.0 would refuse in a model that 0.23 loads, and what the two would read differently."""

from collections.abc import Iterator
from itertools import dropwhile

from bpe_toolkit.formats.byte_level import escape_step, is_misread
from bpe_toolkit.formats.component_builders import split_on
from bpe_toolkit.formats.components import patterns
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.model import FALLBACK_TOKENS, Component, Model, steps
from bpe_toolkit.text.pattern.translate import portability_problems

_UNICODE_TABLES = {"NFC", "NFD", "NFKC", "NFKD", "BertNormalizer", "Digits", "Punctuation", "BertPreTokenizer"}
_FALCON_SPLIT = split_on({"Regex": "[0-9][0-9][0-9]"})  # with Digits, all that 1.0 lets follow ByteLevel


def refusals(model: Model) -> Iterator[str]:
    """Why 1.0 would not load the file, each with its remedy."""
    if model.dropout:
        yield "dropout is above 0; set it to null, and ask for dropout when encoding"
    yield from _refused_splits(model)
    if model.byte_fallback and 0 < sum(token in model.vocab for token in FALLBACK_TOKENS) < 256:
        yield "byte_fallback has only some of the <0xNN> tokens; add all 256"
    if model.unk_token is not None and model.unk_token not in model.vocab and not model.byte_level:
        yield f"the unk_token {brief(model.unk_token)} is not in the vocabulary; add it"
    if model.post_processor and not list(steps(model.post_processor)):
        yield "the post-processor is an empty Sequence; set it to null"
    for step in steps(model.post_processor):
        if "pair" in step and [item["Sequence"]["id"] for item in step["pair"] if "Sequence" in item] != ["A", "B"]:
            yield "the template's pair does not hold A and then B; give it one that does"


def _refused_splits(model: Model) -> Iterator[str]:
    splits = list(steps(model.pre_tokenizer))
    kinds = [step["type"] for step in splits]
    if len(splits) > 1 and any(step.get("add_prefix_space") for step in splits) and not _loses_metaspace(splits):
        yield "ByteLevel has add_prefix_space beside another pre-tokenizer; set it to false"
    for step in list(dropwhile(lambda step: step["type"] != "ByteLevel", splits))[1:]:
        if step != _FALCON_SPLIT and (step["type"] != "Digits" or _merges_false_digits(model)):
            yield f"{step['type']} follows ByteLevel; put ByteLevel last"
    after_whitespace = kinds[:2] == ["WhitespaceSplit", "Metaspace"]
    if after_whitespace and (splits[1]["prepend_scheme"], splits[1]["split"]) != ("always", True):
        yield "Metaspace follows WhitespaceSplit; give it prepend_scheme 'always' and split true"
    if "Metaspace" in kinds[2 if after_whitespace else 1 :]:
        yield "Metaspace follows another pre-tokenizer; put it first"


def differences(model: Model, matched_tokens: dict[int, str]) -> Iterator[str]:
    """Where both load the file and can give different results. Tokens are given as they are sought in the text."""
    splits = list(steps(model.pre_tokenizer))
    if model.byte_level and all(step["type"] == "Fuse" for step in steps(model.decoder)):
        yield "without a ByteLevel decoder, 0.23 decodes to raw tokens such as 'Ġdef' and 1.0 to text; add the decoder"
    if _loses_metaspace(splits):
        yield "1.0 leaves out a Metaspace before a ByteLevel with add_prefix_space; set that to false"
    normalized = [token for token in model.added_tokens if matched_tokens[token.id] != token.content]
    if changed := [token.content for token in normalized if token.special or token.content in model.vocab]:
        yield f"0.23 always decodes {_some(changed)} as normalized, and 1.0 may keep or skip it; unset normalized"
    if misread := [token for token in misread_tokens(model) if token not in model.vocab]:
        yield f"0.23 decodes {_some(misread)} as other bytes and 1.0 correctly; spell added tokens in ASCII"
    swallowing = [token.content for token in model.added_tokens if token.rstrip]
    if swallowing and any(token.content[0].isspace() for token in model.added_tokens):
        yield f"0.23 finds added tokens in the spaces that {_some(swallowing)} swallows and 1.0 does not; unset rstrip"
    for place, pattern in patterns(model):
        yield from (f"{place}: {problem}" for problem in portability_problems(pattern))
    if names := sorted({step["type"] for step in [*steps(model.normalizer), *splits]} & _UNICODE_TABLES):
        yield f"their Unicode tables for {', '.join(names)} differ on a few recent characters"


def misread_tokens(model: Model) -> list[str]:
    """Added tokens, such as "señor", that the model's decoder in Hugging Face turns into other bytes."""
    contents = (token.content for token in model.added_tokens if model.byte_level)
    return [content for content in contents if is_misread(content) and escape_step(content) not in steps(model.decoder)]


def _loses_metaspace(splits: list[Component]) -> bool:
    match splits:
        case [{"type": "Metaspace", "split": False}, {"type": "ByteLevel", "add_prefix_space": True}]:
            return True
    return False


def _merges_false_digits(model: Model) -> bool:
    """Whether a merge takes in a byte whose character 0.23 counts as a digit, which 1.0 cannot imitate."""
    return not set("²³¹¼½¾").isdisjoint("".join(map(model.tokens.__getitem__, model.merges[:, 2].tolist())))


def _some(tokens: list[str]) -> str:
    return brief(tokens[0]) + (f" (and {len(tokens) - 1:,} more)" if tokens[1:] else "")
