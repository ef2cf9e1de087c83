"""The model that training starts from: a pipeline and its reserved tokens, from a preset or another tokenizer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, byte_level_split, split_on
from bpe_toolkit.formats.transformers_config import USUAL_NAMES
from bpe_toolkit.model import CHARACTER_BYTES, FALLBACK_TOKENS, AddedToken, Component, Model, steps
from bpe_toolkit.presets import CODE_LINE_PATTERN, LINE_PATTERN, PRESETS, Preset
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.training.renumbering import pipeline_ids, with_pipeline_ids

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pipeline:
    """How text becomes words. The model has no alphabet or merges yet."""

    model: Model
    learn_special_text: bool = False

    @property
    def cut_tokens(self) -> tuple[AddedToken, ...]:
        """The added tokens whose text is a boundary, and is not counted."""
        return () if self.learn_special_text else self.model.added_tokens

    @property
    def letters(self) -> str:
        """The whole alphabet of a DNA or protein pipeline; empty for any other."""
        known = (preset.residues + preset.loners for preset in PRESETS.values() if preset.residues)
        return next((letters for letters in known if _upper_casing(letters) == self.model.normalizer), "")

    @property
    def vocabulary(self) -> set[str]:
        """The tokens that are known before training, which tell a corpus how to be read."""
        return {*self.model.vocab, *self.letters}

    def splitter(self) -> Splitter:
        return Splitter(replace(self.model, added_tokens=self.cut_tokens))

    def difference(self, other: "Pipeline") -> str | None:
        """The part in which the two would find other words in the same text, if any."""
        ours, theirs = ({replace(token, id=0) for token in pipeline.cut_tokens} for pipeline in (self, other))
        same = {
            "normalizer": self.model.normalizer == other.model.normalizer,
            "split": self.model.pre_tokenizer == other.model.pre_tokenizer,
            "set of special tokens": ours == theirs,
        }
        return next((part for part, equal in same.items() if not equal), None)


def preset_model(preset: Preset) -> Model:
    tokens = tuple(AddedToken(id_, content) for id_, content in enumerate(preset.special_tokens))
    model = Model(added_tokens=tokens, unk_token=preset.unk_token)
    if preset.pattern:
        decoder = BYTE_LEVEL | {"add_prefix_space": True}  # as Hugging Face saves it; decoding disregards the flag
        return replace(model, pre_tokenizer=byte_level_split(preset.pattern), decoder=decoder)
    if preset.residues:
        split = split_on({"Regex": f"[{preset.residues}]+|[^{preset.residues}]"})
        normalizer = _upper_casing(preset.residues + preset.loners)
        return replace(model, normalizer=normalizer, pre_tokenizer=split, decoder={"type": "Fuse"})
    return replace(model, pre_tokenizer={"type": "Whitespace"})


def with_pattern(model: Model, pattern: str) -> Model:
    """The model with this split, in Oniguruma's syntax, in place of its own."""
    for step in steps(model.pre_tokenizer):
        if step["type"] == "Metaspace" or step.get("add_prefix_space"):
            raise OptionError(f"this pipeline's {step['type']} step adds to the text, so its split cannot be replaced")
    return replace(model, pre_tokenizer=byte_level_split(pattern) if model.byte_level else split_on({"Regex": pattern}))


def by_lines(model: Model) -> Model:
    """The model with lines as its words, for superwords."""
    if not model.byte_level or model.continuing_subword_prefix or model.end_of_word_suffix:
        raise OptionError("superwords need a byte-level pipeline without a prefix or suffix, such as text or code")
    is_code = model.pre_tokenizer == preset_model(PRESETS["code"]).pre_tokenizer
    return with_pattern(model, CODE_LINE_PATTERN if is_code else LINE_PATTERN)


def untrained_model(source: Model, special_tokens: Sequence[str] | None, template: str | None) -> Model:
    """The source's pipeline, with only its reserved tokens, numbered from zero. A list replaces its added tokens."""
    added = {token.content: token for token in source.added_tokens}
    unk = source.unk_token
    if special_tokens is not None:
        unk = _other_unk(source, special_tokens) if unk in added and unk not in special_tokens else unk
        added = {content: added.get(content, AddedToken(0, content)) for content in special_tokens}
    for content in added:
        _check_added_token(content, source.byte_level)

    model = replace(source, padding=None, post_processor=None if template else source.post_processor)
    templated = {id_: source.tokens[id_] for id_ in pipeline_ids(model)}
    if special_tokens is not None and (missing := [token for token in templated.values() if token not in added]):
        raise OptionError(f"the post-processor adds {missing[0]!r}: list it as a special token, or choose a template")
    reserved = [*added, *templated.values(), *[unk] * (unk is not None), *FALLBACK_TOKENS * source.byte_fallback]
    vocab = {token: id_ for id_, token in enumerate(dict.fromkeys(map(str, reserved)))}
    model = with_pipeline_ids(model, {id_: vocab[token] for id_, token in templated.items()})
    specials = [content for content, token in added.items() if token.special]
    if template in ("bos", "eos") and specials[:1] == [unk]:
        logger.warning("The %s template adds the first special token, %r, which is also the unk token.", template, unk)
    return replace(
        model,
        vocab=vocab,
        merges=source.merges[:0].copy(),
        added_tokens=tuple(replace(token, id=vocab[content]) for content, token in added.items()),
        post_processor=_template(template, specials, vocab) if template else model.post_processor,
        unk_token=unk,
        truncation=None,
        dropout=None,
    )


def _other_unk(source: Model, special_tokens: Sequence[str]) -> str | None:
    """The token that takes over from an unk token which the list leaves out: [UNK] for <unk>, say."""
    unk = next((token for token in special_tokens if token.lower() in USUAL_NAMES["unk_token"]), None)
    if unk is None and not (source.byte_level or source.byte_fallback):
        logger.warning(
            "Without %r among the special tokens, an unknown character is an error here, and Hugging Face drops it.",
            source.unk_token,
        )
    return unk


def _check_added_token(content: str, byte_level: bool) -> None:
    if not content or any("\ud800" <= character <= "\udfff" for character in content):
        raise OptionError(f"the special token {content!r} is empty or is not valid Unicode")
    if byte_level and not content.isascii() and all(character in CHARACTER_BYTES for character in content):
        raise OptionError(
            f"the special token {content!r} would be decoded as other bytes by Hugging Face's byte-level decoder; "
            "spell it in ASCII"
        )


def _template(kind: str, specials: list[str], vocab: dict[str, int]) -> Component:
    needed = ["[CLS]", "[SEP]"] if kind == "bert" else specials[:1]
    if not needed or not set(needed) <= set(specials):
        raise OptionError(f"the {kind} template needs {' and '.join(needed) or 'a token'} among the special tokens")

    def piece(name: str | None, type_id: int) -> Component:
        if name is None:
            return {"Sequence": {"id": "AB"[type_id], "type_id": type_id}}
        return {"SpecialToken": {"id": name, "type_id": type_id}}

    first = {"bos": [needed[0], None], "eos": [None, needed[0]], "bert": [needed[0], None, needed[-1]]}[kind]
    single = [piece(name, 0) for name in first]
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": single + [piece(name, 1) for name in (first[1:] if kind == "bert" else first)],
        "special_tokens": {name: {"id": name, "ids": [vocab[name]], "tokens": [name]} for name in needed},
    }


def _upper_casing(letters: str) -> Component:
    """Hugging Face has no normalizer for upper case, so each letter is replaced."""
    replacements = [
        {"type": "Replace", "pattern": {"String": letter.lower()}, "content": letter}
        for letter in letters
        if letter.isalpha()
    ]
    return {"type": "Sequence", "normalizers": replacements}
