"""The public face of a vocabulary: load, save, encode and decode."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import accumulate
from types import MappingProxyType
from typing import Any

from bpe_toolkit._runtime.options import PathName, check_count
from bpe_toolkit.corpus.texts import check_texts
from bpe_toolkit.decoding.decoder import Ids
from bpe_toolkit.decoding.streams import ByteStream, TextStream
from bpe_toolkit.editing.truncation import first_stage_bound, truncate, truncate_id_map
from bpe_toolkit.encoding.batch import Batch, with_shared_ints
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.encoding.encode_options import EncodeOptions
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.encoding.rows import RowBuilder
from bpe_toolkit.encoding.spans import Token, tokens_of
from bpe_toolkit.errors import EncodingError, OptionError
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.storage import HUB_PREFIX, load_model, save_model
from bpe_toolkit.model import Model

Text = str | bytes

_SHORT = 1 << 14  # characters


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer:
    """Immutable, safe across threads and forks, and picklable.

    >>> tokenizer = Tokenizer.from_pretrained("openai-community/gpt2")
    >>> tokenizer.encode("Hello world")
    [15496, 995]
    >>> tokenizer.decode([15496, 995])
    'Hello world'
    """

    _model: Model
    training: dict[str, Any] | None = None  # how it was trained, to be saved as training.json
    id_map: dict[str, Any] | None = None  # after extend or prune: how its ids relate to the old ones

    @classmethod
    def from_file(cls, source: PathName) -> "Tokenizer":
        """Load a tokenizer.json, a folder that holds one, or hf:OWNER/NAME. What could not be run is refused now."""
        tokenizer = cls(load_model(source))
        with naming(source):
            tokenizer._compiled.check()
        return tokenizer

    @classmethod
    def from_pretrained(cls, name: PathName) -> "Tokenizer":
        """Load OWNER/NAME from the Hugging Face Hub. As in `transformers`, a local path of that name comes first."""
        name = os.fspath(name)
        return cls.from_file(name if os.path.lexists(name) else HUB_PREFIX + name.removeprefix(HUB_PREFIX))

    def save(self, out: PathName) -> None:
        """Write one file if the name ends in .json, and otherwise a folder that `transformers` opens."""
        save_model(self._model, out, self.training, self.id_map)

    def truncated(self, vocab_size: int) -> "Tokenizer":
        """Exactly the tokenizer that training would have given at this smaller size."""
        check_count("vocab_size", vocab_size)
        record = self.training or {}
        options = record.get("options", {})
        if vocab_size > max(self.vocab_size, options.get("vocab_size", 0)):  # training may have run out of pairs
            raise OptionError(f"cannot truncate {self.vocab_size:,} tokens to {vocab_size:,}; train or extend instead")
        model = truncate(self._model, int(vocab_size))
        first_stage = (
            (options["superword_from"] or 0) if "superword_from" in options else first_stage_bound(self._model)
        )
        if vocab_size <= first_stage:
            raise OptionError(
                f"{vocab_size:,} is within the first stage of this superword vocabulary, which had another split; "
                f"choose a size over {first_stage:,}, or train without superwords"
            )
        options = options | {"vocab_size": int(vocab_size)}
        training = record | {"options": options} if "superword_from" in options else None
        return Tokenizer(model, training, self.id_map and truncate_id_map(self.id_map, model.id_limit))

    def to_tiktoken(self) -> Any:
        """A `tiktoken.Encoding` that gives the same ids, or an error that shows why there is none."""
        from bpe_toolkit.conversion.proofs import to_tiktoken

        return to_tiktoken(self._model)

    def encode(
        self,
        text: Text,
        pair: Text | None = None,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        unknown: str = "error",
        **options: Any,
    ) -> list[int]:
        """The ids of a text or a pair. Byte-level models take bytes too. See EncodeOptions for all options."""
        encoder = self._encoder(unknown, split_special_tokens)
        if pair is None and not options and not self._model.dropout and (data := _short(text)):  # the usual call
            ids, template = encoder.encode_text(data), self._compiled.template
            return [*template.before, *ids, *template.after] if template.adds and add_special_tokens else ids
        rows = self._rows(pair is not None, add_special_tokens=add_special_tokens, **options)
        texts = [text] if pair is None else [text, pair]
        short = [data for data in map(_short, texts) if data is not None]
        if len(short) == len(texts) and not rows.dropout:
            return rows.row(list(map(encoder.encode_text, short)))
        batch = rows.batch([self._column([text], spans=False) for text in texts], encoder, spans=False)
        return with_shared_ints(batch.ids).tolist()

    def encode_batch(
        self, texts: Iterable[Text], pairs: Iterable[Text] | None = None, *, spans: bool = False, **options: Any
    ) -> Batch:
        """Encode each text, or each text with its pair, on all cores. See EncodeOptions for the options."""
        rows = self._rows(pairs is not None, **options)
        columns = [self._column(column, spans) for column in ([texts] if pairs is None else [texts, pairs])]
        if len(columns[0]) != len(columns[-1]):
            raise OptionError(f"{len(columns[0])} texts but {len(columns[1])} pairs; give one pair for each text")
        return rows.batch(columns, self._encoder(rows.options.unknown, rows.options.split_special_tokens), spans)

    def tokenize(self, text: Text, pair: Text | None = None, **options: Any) -> list[Token]:
        """Like encode, with each token's spelling and span. Tokens that come from no text have the span 0 to 0."""
        spelling = self._model.tokens.__getitem__
        if pair is None and not options and self._is_plain(_short(text)):
            ids = self.encode(text)
            texts = list(map(spelling, ids))
            bounds = list(accumulate(map(len, texts), initial=0))
            if bounds[-1] == len(text):  # so no token is longer than its text, as unk would be
                return tokens_of(ids, texts, bounds, bounds[1:])
        batch = self.encode_batch([text], None if pair is None else [pair], spans=True, **options)
        assert batch.spans is not None
        ids = with_shared_ints(batch.ids).tolist()
        return tokens_of(ids, map(spelling, ids), *batch.spans.T.tolist())

    def decode(self, ids: Ids, *, skip_special_tokens: bool = False) -> str:
        """The text of a list or array of ids. Bytes that make no whole character become U+FFFD."""
        return self._compiled.decoder.text(ids, skip_special_tokens)

    def decode_bytes(self, ids: Ids, *, skip_special_tokens: bool = False) -> bytes:
        """The exact bytes of the ids, whether or not they are UTF-8."""
        stream = self.decode_bytes_stream(skip_special_tokens=skip_special_tokens)
        return stream.step(ids) + stream.flush()

    def decode_batch(self, rows: Iterable[Ids], *, skip_special_tokens: bool = False) -> list[str]:
        """The text of each row of a Batch, a 2-D array or a list of lists."""
        texts: list[str] = []
        try:
            for ids in rows:
                texts.append(self._compiled.decoder.text(ids, skip_special_tokens))
        except EncodingError as error:
            raise EncodingError(f"row {len(texts)}: {error}") from None
        return texts

    def decode_stream(self, *, skip_special_tokens: bool = False) -> TextStream:
        """Decode ids as they arrive: `step(ids)` returns the text that is certain, and `flush()` the rest."""
        return TextStream(self._compiled.decoder, skip_special_tokens)

    def decode_bytes_stream(self, *, skip_special_tokens: bool = False) -> ByteStream:
        """Like decode_stream, with exact bytes: for token files of any size."""
        return ByteStream(self._compiled.decoder, skip_special_tokens)

    @property
    def vocab(self) -> Mapping[str, int]:
        """The id of every token, added ones included."""
        return MappingProxyType(self._model.ids)

    @property
    def vocab_size(self) -> int:
        return len(self._model.ids)

    @cached_property
    def merges(self) -> tuple[tuple[str, str], ...]:
        """In order of rank."""
        tokens = self._model.tokens
        return tuple((tokens[left], tokens[right]) for left, right, _ in self._model.merges.tolist())

    @cached_property
    def special_tokens(self) -> Mapping[str, int]:
        return MappingProxyType({token.content: token.id for token in self._model.added_tokens if token.special})

    def token_to_id(self, token: str) -> int | None:
        return self._model.ids.get(token)

    def id_to_token(self, id: int) -> str | None:
        return self._model.tokens.get(id)

    def __repr__(self) -> str:
        sizes = f"{self.vocab_size:,} tokens ({len(self.special_tokens):,} special), {len(self._model.merges):,} merges"
        return f"<Tokenizer: {sizes}{', byte-level' * self._model.byte_level}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self.training, self.id_map)

    def _is_plain(self, data: bytes | None) -> bool:
        """Whether the tokens of this text lie end to end, with a character for each of its bytes."""
        splitter = self._compiled.splitter()
        if not (data and data.isascii() and splitter.sole_pattern) or splitter.needs_pipeline(data):
            return False
        return not (self._model.fuse_unk or self._compiled.template.trimmer or self._compiled.template.adds)

    @cached_property
    def _compiled(self) -> CompiledModel:
        return CompiledModel(self._model)

    def _encoder(self, unknown: str, split_special_tokens: bool) -> Encoder:
        if unknown != "error":
            EncodeOptions(unknown=unknown)
        return self._compiled.encoder(unknown == "drop", split_special_tokens)

    def _column(self, texts: Iterable[Text], spans: bool) -> list[Text]:
        if isinstance(texts, Text) or not isinstance(texts, Iterable):
            raise OptionError(f"expected a list of texts, not {type(texts).__name__}; for one text, use encode")
        check_texts(texts)
        column = texts if type(texts) is list else list(texts)
        if spans or not self._model.byte_level:
            are_bytes = {issubclass(kind, bytes | bytearray) for kind in set(map(type, column))}
            if True in are_bytes and not self._model.byte_level:
                raise EncodingError("only a byte-level tokenizer can encode bytes; decode them to a str first")
            if len(are_bytes) == 2:
                raise EncodingError("spans count either characters or bytes; give all texts as str, or all as bytes")
        return column

    @cached_property
    def _rows(self) -> Callable[..., RowBuilder]:
        """Remembers recent options, as checking them takes longer than encoding a sentence."""
        model, template = self._model, self._compiled.template

        @lru_cache(32, typed=True)
        def builder(paired: bool, /, **options: Any) -> RowBuilder:
            known = [option.name for option in fields(EncodeOptions)]
            if unknown := [name for name in options if name not in known]:
                raise OptionError(f"there is no option {unknown[0]!r}; the options are {', '.join(known)}")
            return RowBuilder(model, template, paired, EncodeOptions(**options))

        return builder


def _short(text: object) -> bytes | None:
    """The UTF-8 of a short, sound string. Anything else is left to a batch, which has threads and explains errors."""
    try:
        return text.encode() if type(text) is str and len(text) < _SHORT else None
    except UnicodeEncodeError:
        return None
