"""What the commands that save a tokenizer check before they start."""

from pathlib import Path
from typing import Any


def prepare_output(out: str, inputs: tuple[str, ...], options: dict[str, Any]) -> None:
    """Refuse an output that cannot be written or is an input, and exclude what an earlier run left among the inputs."""
    from bpe_toolkit.corpus.outputs import own_outputs
    from bpe_toolkit.formats.storage import CONFIG, TRAINING, check_output, id_map_path, tokenizer_path

    check_output(out)
    files = [tokenizer_path(out), id_map_path(out), Path(out, CONFIG), Path(out, TRAINING)]
    options["exclude"] = [*(options["exclude"] or ()), *own_outputs(files, inputs)]
