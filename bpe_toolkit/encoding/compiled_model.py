"""A model with the tables that run it, each imported and built on first use."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.encoding.template import Template
from bpe_toolkit.formats.tokenizer_json import fingerprint
from bpe_toolkit.model import Model
from bpe_toolkit.text.splitter import Splitter

if TYPE_CHECKING:
    from bpe_toolkit.decoding.chain import DecoderChain
    from bpe_toolkit.decoding.decoder import Decoder
    from bpe_toolkit.encoding.encoder import Encoder


class CompiledModel:
    """A model's encoders, template and decoder. Safe to share among threads; it pickles as the model alone."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._splitters: dict[bool, Splitter] = {}
        self._encoders: dict[tuple[bool, bool], Encoder] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledModel, (replace(self.model),)  # a copy lacks the cached dictionaries

    def check(self) -> None:
        """Raise now the FormatError of any stage that cannot be run."""
        _ = self.encoder(), self.template, self._chain

    def splitter(self, split_special_tokens: bool = False) -> Splitter:
        """The pipeline up to BPE."""
        if split_special_tokens not in self._splitters:
            self._splitters[split_special_tokens] = Splitter(self.model, split_special_tokens)
        return self._splitters[split_special_tokens]

    def encoder(self, drop_unknown: bool = False, split_special_tokens: bool = False) -> "Encoder":
        """The encoder of whole blocks. It applies no post-processor and no saved dropout."""
        key = drop_unknown, split_special_tokens
        if key not in self._encoders:
            from bpe_toolkit.encoding.encoder import Encoder

            self._encoders.setdefault(key, Encoder(self.model, self.splitter(split_special_tokens), drop_unknown))
        return self._encoders[key]

    @cached_property
    def template(self) -> Template:
        """The post-processor. `template.before` and `template.after` are the ids around a single text."""
        return Template(self.model)

    @cached_property
    def decoder(self) -> "Decoder":
        """Turns ids back into text."""
        from bpe_toolkit.decoding.decoder import Decoder

        return Decoder(self.model, self._chain)

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of the tokenizer.json as we save it, so that the layout of the original does not matter."""
        return fingerprint(self.model)

    @cached_property
    def _chain(self) -> "DecoderChain":
        from bpe_toolkit.decoding.chain import DecoderChain

        return DecoderChain(self.model)
