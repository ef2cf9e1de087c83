"""Exporting to vocab.json and merges.txt, whose readers take GPT-2's pipeline for granted."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bpe_toolkit.conversion.obstacles import (
    Obstacle,
    byte_level_obstacles,
    notify_of_losses,
    refuse_export,
    single_pattern,
    token_texts,
)
from bpe_toolkit.encoding.reachability import unmergeable_tokens
from bpe_toolkit.errors import OutputError
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, from_byte_level
from bpe_toolkit.formats.folders import CONFIG, TOKENIZER
from bpe_toolkit.formats.gpt2_files import pair_files
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.formats.vocabulary import VERSION_LINE
from bpe_toolkit.model import Model
from bpe_toolkit.presets import GPT2_PATTERN


def gpt2_files(model: Model, folder: Path) -> dict[Path, bytes]:
    """The files to write. Raises FormatError unless their readers would give the model's ids."""
    _check_fits(model)
    files = pair_files(model, folder)
    if (folder / TOKENIZER).exists():
        if dump(load_model(folder / TOKENIZER)) != dump(model):
            raise OutputError(f"{folder}: loaders would prefer the other {TOKENIZER} in it; choose another folder")
        del files[folder / CONFIG]  # it belongs to the tokenizer.json
    return files


def _check_fits(model: Model) -> None:
    lefts = [model.tokens[left] for left in model.merges[:, 0].tolist()]
    skipped = [rank for rank, left in enumerate(lefts) if left.startswith(VERSION_LINE)]

    def obstacles() -> Iterator[Obstacle]:
        yield from byte_level_obstacles(model)
        if single_pattern(model) != GPT2_PATTERN:
            yield Obstacle("they split text only as --preset gpt2 does", token_texts(model, model.vocab.values()))
        if skipped:
            yield Obstacle(
                f"they skip merges that start with {VERSION_LINE}", token_texts(model, model.merges[skipped, 2])
            )
        for number in np.unique(model.merges[:, 2]).tolist():
            if from_byte_level(model.tokens[number]) is None:
                yield Obstacle(f"merges.txt cannot hold {brief(model.tokens[number])}, which stands for no bytes")
        if model.ignore_merges:
            unmade = [number for number, ids in unmergeable_tokens(model).items() if ids]
            yield Obstacle("they do not take a word that is a token whole", token_texts(model, unmade), certain=False)

    def as_read() -> Model:
        merges = np.delete(model.merges, skipped, axis=0)
        return Model(model.vocab, merges, model.added_tokens, pre_tokenizer=BYTE_LEVEL)

    refuse_export(model, obstacles(), "readers of GPT-2's files", as_read)
    notify_of_losses(model, "Readers of GPT-2's files")
