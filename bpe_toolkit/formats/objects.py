"""A Model to and from the objects of `tokenizers` and `transformers`."""

import tempfile
from dataclasses import replace
from typing import Any

from bpe_toolkit.errors import OptionError, import_extra
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.roles import GENERIC_CLASSES
from bpe_toolkit.formats.storage import save_model
from bpe_toolkit.formats.tokenizer_json import parse
from bpe_toolkit.model import Model

_SETTINGS = ("chat_template", "model_max_length", "model_input_names", "padding_side", "truncation_side")


def model_of(tokenizer: Any) -> Model:
    """The model of a `tokenizers.Tokenizer` or of a `transformers` tokenizer, as it is now."""
    kind = type(tokenizer)
    name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    if hasattr(tokenizer, "backend_tokenizer"):
        # Its truncation and padding are only those of the last call.
        model = replace(model_of(tokenizer.backend_tokenizer), truncation=None, padding=None)
        return replace(model, config=_config_of(tokenizer))
    if hasattr(tokenizer, "to_str"):
        try:
            text = tokenizer.to_str()
        except Exception as error:  # the only class that it raises
            raise OptionError(f"the {name} cannot be saved ({error}); use only the library's own components") from error
        return parse(text.encode(), f"the {name}")
    if hasattr(tokenizer, "save_pretrained") and hasattr(tokenizer, "get_vocab"):  # one written in Python
        with tempfile.TemporaryDirectory() as folder:
            tokenizer.save_pretrained(folder)
            return load_model(folder)
    raise OptionError(
        f"expected a Tokenizer of bpe_toolkit, tokenizers or transformers, or the path of one, not {name}"
    )


def _config_of(tokenizer: Any) -> dict[str, Any]:
    config = {name: getattr(tokenizer, name, None) for name in _SETTINGS}
    roles = {role: str(token) for role, token in tokenizer.special_tokens_map.items() if not isinstance(token, list)}
    others = [str(token) for token in tokenizer.all_special_tokens if token not in roles.values()]
    config |= roles | {"tokenizer_class": GENERIC_CLASSES[0], "additional_special_tokens": others}
    return {name: value for name, value in config.items() if value}


def to_transformers(model: Model) -> Any:
    """The `transformers` tokenizer that the model's folder would give."""
    transformers = import_extra("transformers", "transformers")
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, folder)
        tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    tokenizer.name_or_path = ""
    return tokenizer
