"""The ids that a pipeline holds outside its vocabulary: in the post-processor and the padding."""

from collections.abc import Mapping
from dataclasses import replace

from bpe_toolkit.model import Component, Model, steps


def pipeline_ids(model: Model) -> list[int]:
    """Every id that the post-processor or the padding writes."""
    ids = [model.padding["pad_id"]] if model.padding else []
    for step in steps(model.post_processor):
        ids += [step[role][1] for role in ("cls", "sep") if role in step]
        ids += [id_ for entry in step.get("special_tokens", {}).values() for id_ in entry["ids"]]
    return ids


def with_pipeline_ids(model: Model, new_ids: Mapping[int, int]) -> Model:
    """The model with each of its `pipeline_ids` changed to the new one."""
    padding = model.padding and model.padding | {"pad_id": new_ids[model.padding["pad_id"]]}
    processor = model.post_processor and _renumbered(model.post_processor, new_ids)
    return replace(model, padding=padding, post_processor=processor)


def _renumbered(step: Component, new_ids: Mapping[int, int]) -> Component:
    if step["type"] == "Sequence":
        return step | {"processors": [_renumbered(member, new_ids) for member in step["processors"]]}
    if step["type"] == "TemplateProcessing":
        entries = step["special_tokens"].items()
        return step | {"special_tokens": {name: e | {"ids": [new_ids[id_] for id_ in e["ids"]]} for name, e in entries}}
    return step | {role: [step[role][0], new_ids[step[role][1]]] for role in ("cls", "sep") if role in step}
