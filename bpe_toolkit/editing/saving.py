"""Saving a tokenizer with an id map that stays true when it is edited in place."""

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.editing.history import Edited
from bpe_toolkit.editing.id_map import IdMap, composed, parse_id_map, truncated_id_map
from bpe_toolkit.formats.records import id_map_path, stored_training
from bpe_toolkit.formats.storage import check_output, save_model
from bpe_toolkit.notices import notify


def save(tokenizer: Edited, out: PathName) -> None:
    """Save a tokenizer with its records. Over one that it was made from, the id map goes on from that one's."""
    model, training, id_map, history = tokenizer
    check_output(out)
    is_composed = False
    if source := history.since(out):
        stored, edits = source
        if edits or id_map:
            id_map = None if stored is None else parse_id_map(stored, id_map_path(out))
        for edit in edits:
            is_composed = id_map is not None
            id_map = _after(id_map, edit)
        if edits and training is None and not any(isinstance(edit, int) for edit in edits):
            training = stored_training(out)  # `edit` leaves what was learnt as it is
    save_model(model, out, training, id_map)
    history.note_place(out)
    if is_composed:
        notify(f"{id_map_path(out)}: composed with the earlier edits, so it maps from the tokenizer before them all.")


def _after(id_map: IdMap | None, edit: IdMap | int) -> IdMap | None:
    if isinstance(edit, int):
        return id_map and truncated_id_map(id_map, edit)
    return composed(id_map, edit) if id_map else edit
