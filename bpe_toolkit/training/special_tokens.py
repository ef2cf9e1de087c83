"""The model that training starts from: a pipeline with its special tokens, their roles and its template."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import from_byte_level, with_escape_steps
from bpe_toolkit.formats.component_builders import template_around
from bpe_toolkit.formats.roles import USUAL_NAMES, Role, role_tokens
from bpe_toolkit.formats.vocabulary import check_token_text
from bpe_toolkit.model import FALLBACK_TOKENS, AddedToken, Model
from bpe_toolkit.notices import notify
from bpe_toolkit.training.renumbering import pipeline_ids, with_pipeline_ids


def untrained_model(source: Model, special_tokens: Sequence[str] | None, late_tokens: Sequence[str]) -> Model:
    """The source's pipeline, with only the tokens that it needs, numbered from zero.

    `special_tokens` replace its added tokens, and `late_tokens` follow them.
    """
    added = {token.content: token for token in source.added_tokens}
    unk = source.unk_token
    if special_tokens is not None:
        unk = _other_unk(source, special_tokens) if unk in added and unk not in special_tokens else unk
        added = {content: added.get(content, AddedToken(0, content)) for content in special_tokens}
    added |= {content: AddedToken(0, content) for content in late_tokens if content not in added}
    for content in added:
        check_token_text(content, source.byte_level and _spells_text(content))

    model = with_escape_steps(replace(source, padding=None), list(added))
    templated = {id_: source.tokens[id_] for id_ in pipeline_ids(model)}
    if special_tokens is not None and (missing := [token for token in templated.values() if token not in added]):
        raise OptionError(f"the post-processor adds {missing[0]!r}: list it as a special token, or choose a template")
    needed = [*added, *templated.values(), unk, *(FALLBACK_TOKENS if source.byte_fallback else ())]
    vocab = {token: id_ for id_, token in enumerate(dict.fromkeys(token for token in needed if token is not None))}
    return replace(
        with_pipeline_ids(model, {id_: vocab[token] for id_, token in templated.items()}),
        vocab=vocab,
        merges=source.merges[:0].copy(),
        added_tokens=tuple(replace(token, id=vocab[content]) for content, token in added.items()),
        unk_token=unk,
        truncation=None,
        dropout=None,
    )


def _spells_text(content: str) -> bool:
    """Whether a byte-level vocabulary may need this spelling: for one byte, or for a whole word.

    >>> [_spells_text(content) for content in ("é", "Ġx", "señor")]
    [True, True, False]
    """
    data = from_byte_level(content) or b""
    return len(data) == 1 or data.decode(errors="ignore").encode() == data


def reserved_names(number: int, taken: set[str]) -> list[str]:
    """So many names for tokens that will be renamed later.

    >>> reserved_names(2, {"<|reserved_0|>"})
    ['<|reserved_1|>', '<|reserved_2|>']
    """
    names = (f"<|reserved_{index}|>" for index in count())
    return list(islice((name for name in names if name not in taken), number))


def with_template(model: Model, kind: str) -> Model:
    """The model with a post-processor that adds a "bos" or an "eos" token, or "bert"'s two."""
    specials = [token.content for token in model.added_tokens if token.special]
    if kind == "bert":
        needed = ["[CLS]", "[SEP]"]
    else:
        needed = [token] if (token := _token_for(model, "bos" if kind == "bos" else "eos")) else specials[:1]
    if not needed or not set(needed) <= set(specials):
        raise OptionError(f"the {kind} template needs {' and '.join(needed) or 'a token'} among the special tokens")
    if needed == [model.unk_token]:
        notify(f"The {kind} template adds {model.unk_token!r}, which is also the unk token; choose one with --{kind}.")

    before, after = None if kind == "eos" else needed[0], None if kind == "bos" else needed[-1]
    processor = template_around(before, after, model.ids, pair_repeats_before=kind != "bert")
    config = {key: value for key, value in model.config.items() if key not in ("add_bos_token", "add_eos_token")}
    return replace(model, post_processor=processor, config=config)


def _token_for(model: Model, role: Role) -> str | None:
    """The token that has the role, or else one whose name suggests it."""
    return role_tokens(model).get(role) or role_tokens(replace(model, config={})).get(role)


def _other_unk(source: Model, special_tokens: Sequence[str]) -> str | None:
    """The token that takes over from an unk token which the list leaves out: [UNK] for <unk>, say."""
    unk = next((token for token in special_tokens if token.lower() in USUAL_NAMES["unk"]), None)
    if unk is None and not (source.byte_level or source.byte_fallback):
        notify(
            f"Without {source.unk_token!r} among the special tokens, "
            "an unknown character is an error here, and Hugging Face drops it."
        )
    return unk
