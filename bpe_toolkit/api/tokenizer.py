"""The public face of a vocabulary: load, save, encode and decode."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Unpack

from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit._runtime.options import PathName, check_count, checked
from bpe_toolkit.corpus.texts import check_texts
from bpe_toolkit.editing.history import Edited, History
from bpe_toolkit.encoding.encode_options import EncodeOptions, RowOptions, TextOptions, Unknown
from bpe_toolkit.errors import EncodingError, OptionError
from bpe_toolkit.formats.folders import HUB_PREFIX
from bpe_toolkit.formats.protocols import ForeignTokenizer
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.roles import role_id
from bpe_toolkit.model import Model

if TYPE_CHECKING:  # `bpe train` needs none of these, and starts sooner without them
    from bpe_toolkit.decoding.decoder import Ids
    from bpe_toolkit.decoding.streams import ByteStream, TextStream
    from bpe_toolkit.encoding.batch import Batch
    from bpe_toolkit.encoding.compiled_model import CompiledModel
    from bpe_toolkit.encoding.rows import RowBuilders
    from bpe_toolkit.encoding.short_calls import UsualRow
    from bpe_toolkit.encoding.spans import Token
    from bpe_toolkit.encoding.windows import Window

Text = str | bytes


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer:
    """Turns text into ids and back. Immutable, safe across threads and forks, and picklable.

    >>> tokenizer = Tokenizer.from_pretrained("openai-community/gpt2")
    >>> tokenizer.encode("Hello world")
    [15496, 995]
    >>> tokenizer.decode([15496, 995])
    'Hello world'
    """

    _model: Model
    training: dict[str, Any] | None = None  # how it was trained, to be saved as training.json
    id_map: dict[str, Any] | None = None  # after edit, extend or prune: how its ids relate to the old ones
    _history: History = field(default_factory=History)
    _usual_row: UsualRow | None = field(default=None, init=False)  # a plain field is quicker to read than a property

    @classmethod
    def from_file(cls, source: PathName) -> Tokenizer:
        """Load a tokenizer's file or folder, or hf:OWNER/NAME[@REVISION]. What could not be run is refused now."""
        from bpe_toolkit.formats.loading import load_model

        tokenizer = cls(load_model(source))
        tokenizer._history.note_place(source)
        with naming(source):
            tokenizer._compiled.check()
        return tokenizer

    @classmethod
    def from_pretrained(cls, name: PathName) -> Tokenizer:
        """Load OWNER/NAME from the Hugging Face Hub. As in `transformers`, a local path of that name comes first."""
        name = os.fspath(name)
        return cls.from_file(name if os.path.lexists(name) else HUB_PREFIX + name.removeprefix(HUB_PREFIX))

    @classmethod
    def from_object(cls, tokenizer: Tokenizer | ForeignTokenizer) -> Tokenizer:
        """The tokenizer that a `tokenizers` or `transformers` object is now, with its roles and chat template."""
        if isinstance(tokenizer, Tokenizer):
            return tokenizer
        from bpe_toolkit.formats.objects import model_of

        result = cls(model_of(tokenizer))
        result._compiled.check()
        return result

    def save(self, out: PathName) -> None:
        """Write one file if the name ends in .json, and otherwise a folder that `transformers` opens."""
        from bpe_toolkit.editing.saving import save

        save(Edited(self._model, self.training, self.id_map, self._history), out)

    def truncated(self, vocab_size: int) -> Tokenizer:
        """Exactly the tokenizer that training would have given at this smaller size."""
        from bpe_toolkit.editing.truncation import truncated

        size = check_count("vocab_size", vocab_size)
        return Tokenizer(*truncated(Edited(self._model, self.training, self.id_map, self._history), size))

    def to_transformers(self) -> Any:
        """A `transformers` tokenizer with the same ids, roles and chat template."""
        from bpe_toolkit.formats.objects import to_transformers

        return to_transformers(self._model)

    def to_tiktoken(self) -> Any:
        """A `tiktoken.Encoding` that gives the same ids, or an error that shows why there is none."""
        from bpe_toolkit.conversion.to_tiktoken import to_tiktoken

        return to_tiktoken(self._model)

    def encode(
        self,
        text: Text,
        pair: Text | None = None,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        unknown: Unknown = "error",
        **options: Unpack[RowOptions],
    ) -> list[int]:
        """The ids of a text or a pair. Byte-level models take bytes too. EncodeOptions explains each option."""
        if pair is None and not options and split_special_tokens is False and unknown == "error":
            usual_row = self._usual_row
            if usual_row is not None and (ids := usual_row(text, add_special_tokens)) is not None:
                return ids
            object.__setattr__(self, "_usual_row", self._rows.usual_row())
        rows = self._rows.get(pair is not None, add_special_tokens, split_special_tokens, unknown, options)
        return rows.row(text, pair)

    def encode_batch(
        self,
        texts: Iterable[Text],
        pairs: Iterable[Text] | None = None,
        *,
        spans: bool = False,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        unknown: Unknown = "error",
        **options: Unpack[RowOptions],
    ) -> Batch:
        """Encode each text, or each text with its pair, on all cores. With `spans`, say where each id came from."""
        rows = self._rows.get(pairs is not None, add_special_tokens, split_special_tokens, unknown, options)
        if pairs is None:
            return rows.batch([_column(texts)], spans)
        columns = [_column(texts), _column(pairs)]
        if len(columns[0]) != len(columns[1]):
            raise OptionError(f"{len(columns[0])} texts but {len(columns[1])} pairs; give one pair for each text")
        return rows.batch(columns, spans)

    def tokenize(self, text: Text, pair: Text | None = None, **options: Unpack[EncodeOptions]) -> list[Token]:
        """Like encode, with each token's text and span. Tokens that come from no text have the span 0 to 0."""
        return self._rows.get(pair is not None, True, False, "error", options).tokens(text, pair)

    def windows(self, text: str, size: int, overlap: int = 0, **options: Unpack[TextOptions]) -> list[Window]:
        """A text's ids in windows of at most `size`, the template included, each with its range of characters."""
        return self._rows.get(False, True, False, "error", checked(TextOptions, options)).windows(text, size, overlap)

    def decode(self, ids: Ids, *, skip_special_tokens: bool = False, unknown: Unknown = "error") -> str:
        """The text of a list or array of ids. Bytes that make no whole character become U+FFFD.

        An id that has no token is an error, unless `unknown` is "drop".
        """
        return self._compiled.decoder.text(ids, skip_special_tokens, unknown)

    def decode_bytes(self, ids: Ids, *, skip_special_tokens: bool = False, unknown: Unknown = "error") -> bytes:
        """The exact bytes of the ids, whether or not they are UTF-8."""
        stream = self.decode_bytes_stream(skip_special_tokens=skip_special_tokens, unknown=unknown)
        return stream.step(ids) + stream.flush()

    def decode_batch(
        self, rows: Iterable[Ids], *, skip_special_tokens: bool = False, unknown: Unknown = "error"
    ) -> list[str]:
        """The text of each row of a Batch, a 2-D array or a list of lists."""
        texts: list[str] = []
        try:
            for ids in rows:
                texts.append(self._compiled.decoder.text(ids, skip_special_tokens, unknown))
        except EncodingError as error:
            raise EncodingError(f"row {len(texts)}: {error}") from None
        return texts

    def decode_stream(self, *, skip_special_tokens: bool = False, unknown: Unknown = "error") -> TextStream:
        """Decode ids as they arrive: `step(ids)` returns the text that is certain, and `flush()` the rest."""
        from bpe_toolkit.decoding.streams import TextStream

        return TextStream(self._compiled.decoder, skip_special_tokens, unknown)

    def decode_bytes_stream(self, *, skip_special_tokens: bool = False, unknown: Unknown = "error") -> ByteStream:
        """Like decode_stream, with exact bytes: for token files of any size."""
        from bpe_toolkit.decoding.streams import ByteStream

        return ByteStream(self._compiled.decoder, skip_special_tokens, unknown)

    @property
    def vocab(self) -> Mapping[str, int]:
        """The id of every token, added ones included."""
        return MappingProxyType(self._model.ids)

    @property
    def vocab_size(self) -> int:
        """The number of tokens, added ones included."""
        return len(self._model.ids)

    @property
    def id_limit(self) -> int:
        """The highest id plus one: the rows that an embedding needs. It exceeds vocab_size if the ids have gaps."""
        return self._model.id_limit

    @cached_property
    def bos_id(self) -> int | None:
        """The id of the token that begins a text, if there is one."""
        return role_id(self._model, "bos")

    @cached_property
    def eos_id(self) -> int | None:
        """The id of the token that ends a text, if there is one."""
        return role_id(self._model, "eos")

    @cached_property
    def pad_id(self) -> int | None:
        """The id of the token that pads a batch, if there is one."""
        return role_id(self._model, "pad")

    @cached_property
    def merges(self) -> tuple[tuple[str, str], ...]:
        """The two tokens of each merge, in order of rank."""
        tokens = self._model.tokens
        return tuple((tokens[left], tokens[right]) for left, right, _ in self._model.merges.tolist())

    @cached_property
    def special_tokens(self) -> Mapping[str, int]:
        """The id of every special token."""
        return MappingProxyType({token.content: token.id for token in self._model.added_tokens if token.special})

    def token_to_id(self, token: str) -> int | None:
        """A token's id, or None if there is no such token."""
        return self._model.ids.get(token)

    def id_to_token(self, id: int) -> str | None:
        """The token that has this id, or None."""
        return self._model.tokens.get(id)

    def __repr__(self) -> str:
        sizes = f"{self.vocab_size:,} tokens ({len(self.special_tokens):,} special), {len(self._model.merges):,} merges"
        return f"<Tokenizer: {sizes}, byte-level>" if self._model.byte_level else f"<Tokenizer: {sizes}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self.training, self.id_map, self._history)

    @cached_property
    def _compiled(self) -> CompiledModel:
        from bpe_toolkit.encoding.compiled_model import CompiledModel

        return CompiledModel(self._model)

    @cached_property
    def _rows(self) -> RowBuilders:
        from bpe_toolkit.encoding.rows import RowBuilders

        return RowBuilders(self._compiled)


def _column(texts: Iterable[Text]) -> list[Text]:
    if type(texts) is list:
        return texts
    if isinstance(texts, Text) or not isinstance(texts, Iterable):
        raise OptionError(f"expected a list of texts, not {type(texts).__name__}; for one text, use encode")
    check_texts(texts)
    return list(texts)
