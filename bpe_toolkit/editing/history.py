"""What a tokenizer was made from, so that saving it over its source can keep the id map true to the first base."""

import os
from typing import NamedTuple

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.formats.records import Record, stored_id_map, tokenizer_path
from bpe_toolkit.model import Model

Edit = Record | int  # an id map, or the size that a tokenizer was truncated to


class History:
    """The edit that made a tokenizer from another, and the files that it was loaded from or saved as."""

    def __init__(self, parent: "History | None" = None, edit: Edit = 0) -> None:
        self._parent, self._edit = parent, edit
        self._id_maps: dict[str, Record | None] = {}  # by file: the one that lay beside it

    def note_place(self, place: PathName) -> None:
        """Remember that this very tokenizer is now in that file or folder."""
        if os.path.lexists(place):
            self._id_maps[_file(place)] = stored_id_map(place)

    def since(self, place: PathName) -> tuple[Record | None, list[Edit]] | None:
        """If the tokenizer or one that it was made from was in that place: the id map there, and the edits since."""
        file, history, edits = _file(place), self, list[Edit]()
        while file not in history._id_maps:
            if history._parent is None:
                return None
            edits.insert(0, history._edit)
            history = history._parent
        return history._id_maps[file], edits


class Edited(NamedTuple):
    """All that a Tokenizer holds: its model, its records and its history. Every edit returns one."""

    model: Model
    training: Record | None
    id_map: Record | None
    history: History


def _file(place: PathName) -> str:
    return os.path.realpath(tokenizer_path(place))
