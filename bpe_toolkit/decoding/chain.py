"""What each of Hugging Face's decoders does to a list of tokens."""

import re
from collections.abc import Callable
from itertools import groupby, takewhile

from bpe_toolkit.formats.byte_level import from_byte_level, is_escape_step
from bpe_toolkit.model import Component, Model, steps
from bpe_toolkit.text.normalizing import EXACT, normalize_strings
from bpe_toolkit.text.pattern.compiled import compile_pattern

_FALLBACK_TOKEN = re.compile("<0x[0-9A-Fa-f]{2}>")
_POSITIONAL = ("Spaces", "Metaspace", "WordPiece", "BPEDecoder")  # these treat the first or last token differently
_CLEANUPS = [
    *((f" {mark}", mark) for mark in ".?!,"),
    (" ' ", "'"),
    *((f" {ending}", ending) for ending in ("n't", "'m")),
    (" do not", " don't"),
    *((f" {ending}", ending) for ending in ("'s", "'ve", "'re")),
]


class DecoderChain:
    """A model's sequence of decoder steps.

    Most are `streamable`: they rewrite each token alone, join the bytes, and then at most strip or replace plain text
    (the `finishing` steps). Each token's bytes can then be worked out once, in advance.
    """

    def __init__(self, model: Model) -> None:
        default = {"type": "ByteLevel" if model.byte_level else "Spaces"}
        self._steps = [step for step in steps(model.decoder or default) if not is_escape_step(step)]  # Decoder escapes
        self._rewriting = list(takewhile(lambda step: step["type"] not in _JOINERS, self._steps))
        rest = self._steps[len(self._rewriting) :]
        joiner, follower, *_ = [step["type"] for step in rest] + ["Fuse", "Fuse"]
        self._to_bytes = _JOINERS[joiner]
        self.finishing = [step for step in rest[1:] if step["type"] != "Fuse"]
        self.byte_level = any(step["type"] == "ByteLevel" for step in rest)
        self.byte_fallback = joiner == "ByteFallback"
        self.positional = any(step["type"] in _POSITIONAL for step in self._rewriting)
        self.streamable = (follower == "Fuse" or not self.byte_fallback) and all(
            step["type"] == "Strip" or step.get("pattern", {}).get("String") for step in self.finishing
        )
        for step in self._steps:
            if "Regex" in step.get("pattern", ()):
                compile_pattern(step["pattern"]["Regex"])  # refuse it now, not on first use

    def run(self, tokens: list[str], errors: str) -> str:
        """The text of the tokens, for any chain. `errors` is "replace" or EXACT."""
        return "".join(_apply(self._steps, tokens, errors))

    @property
    def plain(self) -> bool:
        """Whether the text is just the tokens' bytes end to end, which are the same wherever a token stands."""
        return self.streamable and not self.positional and not self.finishing

    def token_bytes(self, tokens: list[str], first: bool = False, last: bool = False) -> list[bytes]:
        """The bytes of each token in a streamable chain, if they begin the text, end it, both or neither."""
        before, after = [] if first else [""], [] if last else [""]
        rewritten = _apply(self._rewriting, before + tokens + after, EXACT)
        return list(map(self._to_bytes, rewritten[len(before) : len(before) + len(tokens)]))

    def finish(self, text: str) -> str:
        """Apply the finishing steps of a streamable chain."""
        return _apply(self.finishing, [text], EXACT)[0]


def margins(text: str, step: Component) -> tuple[int, int]:
    """How many characters a Strip step takes from the start of the text, and from the end of what is left."""
    head = text[: step["start"]]
    start = len(head) - len(head.lstrip(step["content"]))
    tail = text[max(start, len(text) - step["stop"]) :]
    return start, len(tail) - len(tail.rstrip(step["content"]))


def _apply(chain: list[Component], tokens: list[str], errors: str) -> list[str]:
    for step in chain:
        match step["type"]:
            case "ByteLevel":
                tokens = [b"".join(map(_byte_level_bytes, tokens)).decode("utf-8", errors)]
            case "ByteFallback":
                tokens = _byte_fallback(tokens, errors)
            case "Fuse":
                tokens = ["".join(tokens)]
            case kind if tokens:
                tokens = _REWRITERS[kind](tokens, step)
    return tokens


def _byte_level_bytes(token: str) -> bytes:
    """The bytes that a token stands for: its own text, if it has a character that stands for no byte."""
    return from_byte_level(token) or token.encode("utf-8", EXACT)


def _fallback_bytes(token: str) -> bytes:
    """The byte of a token such as <0x41>, or else the token's own text."""
    return bytes.fromhex(token[3:5]) if _FALLBACK_TOKEN.fullmatch(token) else token.encode()


def _byte_fallback(tokens: list[str], errors: str) -> list[str]:
    """Each run of byte tokens becomes one token or, if it is not UTF-8, one U+FFFD per byte."""
    result: list[str] = []
    for is_bytes, run in groupby(tokens, lambda token: bool(_FALLBACK_TOKEN.fullmatch(token))):
        if not is_bytes:
            result += run
            continue
        data = b"".join(map(_fallback_bytes, run))
        try:
            result.append(data.decode())
        except UnicodeDecodeError:
            result += [data.decode("utf-8", EXACT)] if errors == EXACT else "\ufffd" * len(data)
    return result


def _spaces(tokens: list[str], _: Component) -> list[str]:
    return [tokens[0], *(f" {token}" for token in tokens[1:])]


def _metaspace(tokens: list[str], step: Component) -> list[str]:
    mark = step["replacement"]
    first = tokens[0].replace(mark, " " if step["prepend_scheme"] == "never" else "")
    return [first, *(token.replace(mark, " ") for token in tokens[1:])]


def _suffix(tokens: list[str], step: Component) -> list[str]:
    return [*(token.replace(step["suffix"], " ") for token in tokens[:-1]), tokens[-1].replace(step["suffix"], "")]


def _word_piece(tokens: list[str], step: Component) -> list[str]:
    prefix = step["prefix"]
    tokens = [tokens[0], *(token[len(prefix) :] if token.startswith(prefix) else f" {token}" for token in tokens[1:])]
    for old, new in _CLEANUPS if step["cleanup"] else ():
        tokens = [token.replace(old, new) for token in tokens]
    return tokens


def _strip(tokens: list[str], step: Component) -> list[str]:
    cuts = [margins(token, step) for token in tokens]
    return [token[start : len(token) - stop] for token, (start, stop) in zip(tokens, cuts, strict=True)]


def _replace(tokens: list[str], step: Component) -> list[str]:
    if "String" in step["pattern"]:
        return [token and token.replace(step["pattern"]["String"], step["content"]) for token in tokens]
    return normalize_strings(tokens, step)  # the normalizer of this name does just the same


_JOINERS: dict[str, Callable[[str], bytes]] = {
    "ByteLevel": _byte_level_bytes,
    "ByteFallback": _fallback_bytes,
    "Fuse": str.encode,
}
_REWRITERS: dict[str, Callable[[list[str], Component], list[str]]] = {
    "Spaces": _spaces,  # stands for having no decoder
    "Metaspace": _metaspace,
    "BPEDecoder": _suffix,
    "WordPiece": _word_piece,
    "Strip": _strip,
    "Replace": _replace,
}
