"""What the commands that save a tokenizer check before they start."""

from typing import Any


def prepare_output(out: str, inputs: tuple[str, ...], options: dict[str, Any]) -> None:
    """Refuse an output that cannot be written or is an input, and exclude what an earlier run left among the inputs."""
    from bpe_toolkit.corpus.outputs import own_outputs
    from bpe_toolkit.formats.storage import checked_outputs

    files = checked_outputs(out)
    options["exclude"] = [*(options["exclude"] or ()), *own_outputs(files, inputs)]
