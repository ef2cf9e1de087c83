"""The post-processor: which tokens surround one text or a pair, and whether spans are trimmed."""

from typing import TYPE_CHECKING, NamedTuple

from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.model import Component, Model, steps

if TYPE_CHECKING:
    from bpe_toolkit.encoding.spans import Trimmer


class TemplateItem(NamedTuple):
    """Part of a result: the ids of a text (0 is the first of a pair, 1 the second), or else fixed ids."""

    text: int | None = None
    ids: tuple[int, ...] = ()
    type_id: int = 0


_FIRST, _SECOND = TemplateItem(0), TemplateItem(1, type_id=1)


class Template:
    """Any post-processor, as a list of items. `before` and `after` are the ids that surround a single text."""

    def __init__(self, model: Model) -> None:
        self._model = model
        adding = [step for step in steps(model.post_processor) if step["type"] != "ByteLevel"]
        if len(adding) > 1:
            names = " and ".join(step["type"] for step in adding)
            raise FormatError(f"post_processor: {names} each add tokens; join them into one TemplateProcessing")
        self._single, self._pair = _layouts(adding[0]) if adding else ([_FIRST], [_FIRST, _SECOND])
        if _texts(self._single) != [0]:
            raise FormatError("post_processor.single must hold sequence A exactly once; correct the template")
        text = [item.text for item in self._single].index(0)
        self.before = tuple(id for item in self._single[:text] for id in item.ids)
        self.after = tuple(id for item in self._single[text:] for id in item.ids)

    @cached_property
    def trimmer(self) -> "Trimmer | None":
        """What trims the spans, if the post-processor asks for that."""
        from bpe_toolkit.encoding.spans import Trimmer
        from bpe_toolkit.text.normalizing import matched_tokens

        trimming = [step for step in steps(self._model.post_processor) if step.get("trim_offsets")]
        return Trimmer(self._model, matched_tokens(self._model), trimming) if trimming else None

    def items(self, pair: bool, add_special_tokens: bool) -> list[TemplateItem]:
        """The parts of a row, in order."""
        if pair and _texts(self._pair) != [0, 1]:
            raise OptionError("this tokenizer's pair template does not hold A and B once each; encode the texts apart")
        items = self._pair if pair else self._single
        return [item for item in items if add_special_tokens or item.text is not None]


def _texts(items: list[TemplateItem]) -> list[int]:
    return sorted(item.text for item in items if item.text is not None)


def _layouts(step: Component) -> tuple[list[TemplateItem], list[TemplateItem]]:
    """The items for one text, and for a pair."""
    if step["type"] == "TemplateProcessing":
        single, pair = ([_item(item, step["special_tokens"]) for item in step[key]] for key in ("single", "pair"))
        return single, pair
    cls, sep = (TemplateItem(ids=(step[key][1],)) for key in ("cls", "sep"))
    single = [cls, _FIRST, sep]
    if step["type"] == "RobertaProcessing":
        return single, [*single, sep, TemplateItem(1), sep]
    return single, [*single, _SECOND, sep._replace(type_id=1)]


def _item(item: Component, special_tokens: Component) -> TemplateItem:
    if sequence := item.get("Sequence"):
        return TemplateItem("AB".index(sequence["id"]), type_id=sequence["type_id"])
    token = item["SpecialToken"]
    return TemplateItem(ids=tuple(special_tokens[token["id"]]["ids"]), type_id=token["type_id"])
