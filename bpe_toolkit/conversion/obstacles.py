"""Why another format would give other ids than a model, and the search for a text that shows it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from bpe_toolkit.corpus.block import Block
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.vocabulary import UTF8_BYTES, missing_bytes
from bpe_toolkit.model import Model, steps, with_unk_token
from bpe_toolkit.notices import notify
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.splitter import Splitter

_EVERYTHING = r"[\s\S]+"
_SAMPLES = (
    *("a b", "The Cat", " a ", "acgt", "I'LL", "a.\n\nb", "\tx_y(z)"),
    *("1234567", " 12", "a  1", "é", "e\u0301", "ﬁ²", "中文"),
)
_NEIGHBOURS = (*map(chr, range(32, 127)), "\n", "é", "ж", "中")
_MAX_PROBED_TOKENS = 200  # tokens around which examples are sought


class Obstacle(NamedTuple):
    """One reason why an export would not give the model's ids."""

    reason: str
    probes: Iterable[str] = ()  # texts that may show it
    certain: bool = True  # False if it matters only where a probe shows it


def refuse_export(model: Model, obstacles: Iterable[Obstacle], target: str, as_read: Callable[[], Model]) -> None:
    """Raise FormatError at the first obstacle that counts. `as_read` builds the model that the target would have."""
    for reason, probes, certain in obstacles:
        texts = [*probes, *_SAMPLES] if certain else list(probes)
        example = example_of_difference(model, as_read(), texts) if texts else ""
        if example or certain:
            raise FormatError(f"{target} would give other ids: {reason}{example}; keep it as a tokenizer.json")


def notify_of_losses(model: Model, target: str, keeps_template: bool = False) -> None:
    """Tell of what the target lacks that changes no id of a text that it can encode."""
    adding = (step["type"] != "ByteLevel" and step.get("special_tokens") != {} for step in steps(model.post_processor))
    if any(adding) and not keeps_template:
        notify(f"{target} will not add the tokens of the template: add them yourself.")
    if missing := _missing_text(model):
        notify(f"{target} will not be able to encode the {len(missing)} bytes that have no token.")


def byte_level_obstacles(model: Model) -> Iterator[Obstacle]:
    """What no format for byte-level vocabularies can hold."""
    if not model.byte_level:
        yield Obstacle("the tokenizer is not byte-level")
    for step in steps(model.normalizer):
        yield Obstacle(f"the normalizer {step['type']} would be lost", step.get("pattern", {}).values())
    if any(step.get("add_prefix_space") for step in steps(model.pre_tokenizer)):
        yield Obstacle("no space would be added before the text")
    if model.continuing_subword_prefix or model.end_of_word_suffix:
        yield Obstacle("the prefix or suffix of tokens would be lost")
    if (model.unk_token is not None or model.byte_fallback) and (missing := _missing_text(model)):
        yield Obstacle("bytes without a token would have no fallback", missing)


def added_token_obstacles(model: Model) -> Iterator[Obstacle]:
    """For a target that finds added tokens in one pass, whatever is around them."""
    for token in model.added_tokens:
        if token.lstrip or token.rstrip or token.single_word:
            reason = f"it has no lstrip, rstrip or single_word, which {brief(token.content)} uses"
            yield Obstacle(reason, [f"a {token.content} b", f"a{token.content}b"])
    first_pass = [token.content for token in model.added_tokens if not token.normalized]
    initials = {content[0] for content in first_pass}
    for late in (token.content for token in model.added_tokens if token.normalized):
        for cut in (cut for cut in range(1, len(late)) if late[cut] in initials):
            for early in (early for early in first_pass if early.startswith(late[cut : cut + len(early)])):
                reason = f"it would not look for {brief(early)} before {brief(late)}"
                yield Obstacle(reason, [late, late[:cut] + early])


def unlisted_merge_obstacles(model: Model, unmergeable: dict[int, list[int]]) -> Iterator[Obstacle]:
    """For a target that joins any neighbours that make a token. `unmergeable` has the ids that such tokens encode to.

    Two tokens can become neighbours only if BPE, run on their joined text alone, arrives at just those two. So unless
    that is so for one of these tokens, the target has the same choices as we do at every step.
    """
    if joinable := [number for number, ids in unmergeable.items() if len(ids) == 2]:
        left, right = (brief(model.tokens[number]) for number in unmergeable[joinable[0]])
        yield Obstacle(f"it would merge {left} and {right}, and we do not", among_neighbours(model, joinable))


def single_pattern(model: Model) -> str | None:
    """The one pattern whose matches are the model's words, if there is one."""
    match list(steps(model.pre_tokenizer)):
        case [{"type": "ByteLevel", "use_regex": use_regex}]:
            return GPT2_PATTERN if use_regex else _EVERYTHING
        case [{"type": "Split", "pattern": {"Regex": pattern}} as split, {"type": "ByteLevel", "use_regex": False}]:
            return pattern if split["behavior"] == "Isolated" or drops_unmatched(model) else None
    return None


def drops_unmatched(model: Model) -> bool:
    """Whether a split keeps only its matches."""
    return any(step.get("behavior") == "Removed" and step.get("invert") for step in steps(model.pre_tokenizer))


def token_texts(model: Model, numbers: Iterable[int]) -> Iterator[str]:
    """The text that each of these ids stands for, as far as that is whole characters."""
    for token in (model.tokens[number] for number in numbers):
        yield (from_byte_level(token) or b"").decode(errors="ignore") if model.byte_level else token


def among_neighbours(model: Model, numbers: Iterable[int]) -> Iterator[str]:
    """Texts in which these tokens stand beside themselves and common characters."""
    for text in islice(token_texts(model, numbers), _MAX_PROBED_TOKENS):
        for other in (text, *_NEIGHBOURS):
            yield from (text + other, other + text, other + text + other)


def example_of_difference(ours: Model, theirs: Model, texts: list[str]) -> str:
    """The first text for which the models give other ids, as a remark in brackets; or else nothing."""
    for text, expected, found in zip(texts, _encode(ours, texts), _encode(theirs, texts), strict=True):
        if expected is not None and found != expected:
            outcome = "unencodable" if found is None else brief(found)
            return f" ({brief(text)} would be {outcome} instead of {brief(expected)})"
    return ""


def _encode(model: Model, texts: list[str]) -> list[list[int] | None]:
    """The ids of each text, or None if it has a character that the model cannot encode."""
    failure, model = model.id_limit, with_unk_token(model)
    encoded = Encoder(model, Splitter(model)).encode(Block.of(*map(str.encode, texts)))
    rows = (encoded.ids[start:end].tolist() for start, end in pairwise(encoded.starts.tolist()))
    return [None if failure in row else row for row in rows]


def _missing_text(model: Model) -> list[str]:
    return [chr(byte) for byte in missing_bytes(model) or () if byte in UTF8_BYTES]
