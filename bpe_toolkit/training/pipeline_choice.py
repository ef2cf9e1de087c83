"""From the options and the inputs to the pipeline that training starts from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bpe_toolkit._runtime.options import only
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.reading.sequence_kinds import sequence_kind
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.formats.chat_templates import read_chat_template, with_chat_template, with_config_of
from bpe_toolkit.formats.roles import with_roles
from bpe_toolkit.model import Model
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.pattern.translate import to_oniguruma
from bpe_toolkit.training.counting.counts_file import CountsFile
from bpe_toolkit.training.counting.inputs import TrainingInput, parts_of
from bpe_toolkit.training.pipeline import Pipeline, preset_model, with_pattern, with_unicode_form
from bpe_toolkit.training.special_tokens import reserved_names, untrained_model, with_template
from bpe_toolkit.training.train_options import ModelOptions, Tokenizer


def choose_pipeline(inputs: Sequence[TrainingInput], given: Mapping[str, Any]) -> tuple[Pipeline, str | None]:
    """The pipeline that the ModelOptions among these ask for, with an untrained model; and its preset, if any."""
    options = only(ModelOptions, given)
    pipeline, preset = _source(inputs, options)
    if options["pattern"] is not None:
        try:
            split = with_pattern(pipeline.model, to_oniguruma(options["pattern"]))
        except FormatError as error:
            raise OptionError(str(error)) from error
        pipeline = replace(pipeline, model=split, cut_at_spaces=False)
    if options["normalize"] is not None:
        if pipeline.letters:
            raise OptionError("DNA and proteins are written in ASCII, which no Unicode form changes; omit --normalize")
        pipeline = replace(pipeline, model=with_unicode_form(pipeline.model, options["normalize"]))
    late_tokens = _late_tokens(pipeline.model, options)
    return replace(
        pipeline,
        model=_with_special_tokens(pipeline.model, late_tokens, options),
        learn_special_text=pipeline.learn_special_text or options["learn_special_text"],
        late_tokens=frozenset(late_tokens),
    ), preset


def _source(inputs: Sequence[TrainingInput], options: ModelOptions) -> tuple[Pipeline, str | None]:
    """The pipeline that the options name, or else that of the counts files, or else the inputs' default."""
    preset: str | None = options["preset"]
    if (like := options["like"]) is not None:
        if preset is not None:
            raise OptionError("a preset and a tokenizer to be like both give the pipeline; choose one")
        return Pipeline.of(_model_of(like)), None
    if preset is None:
        parts = parts_of(inputs)
        if counts_file := next((part for part in parts if isinstance(part, CountsFile)), None):
            return counts_file.pipeline, None
        sources = [(source, part.options) for part in parts if isinstance(part, Corpus) for source in part.sources]
        preset = sequence_kind(sources) or "text"
    return Pipeline(preset_model(PRESETS[preset])), preset


def _model_of(like: Any) -> Model:
    """The model of a path, of a Tokenizer, or of another library's tokenizer."""
    if isinstance(like, Tokenizer):
        return like._model
    from bpe_toolkit.formats.loading import load_model
    from bpe_toolkit.formats.objects import model_of

    return load_model(like) if isinstance(like, str | os.PathLike) else model_of(like)


def _late_tokens(source: Model, options: ModelOptions) -> list[str]:
    """The special tokens that the roles and --reserve add to the others."""
    others = options["special_tokens"]
    taken = {token.content for token in source.added_tokens} if others is None else set(others)
    roles = dict.fromkeys((options["bos"], options["eos"], options["pad"]))
    new = [token for token in roles if token is not None and token not in taken]
    return new + reserved_names(options["reserve"], taken.union(new))


def _with_special_tokens(source: Model, late_tokens: list[str], options: ModelOptions) -> Model:
    template, chat_template = options["template"], options["chat_template"]
    pipeline = replace(source, post_processor=None) if template else source
    model = with_config_of(source, untrained_model(pipeline, options["special_tokens"], late_tokens))
    model = with_roles(model, bos=options["bos"], eos=options["eos"], pad=options["pad"])
    if chat_template is not None:
        model = with_chat_template(model, read_chat_template(chat_template))
    return with_template(model, template) if template else model
