"""What `edit`, `extend` and `prune` say of their result."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bpe_toolkit.cli.input_summary import say_mixture
from bpe_toolkit.cli.terminal import print_json, say

if TYPE_CHECKING:
    from bpe_toolkit.api.tokenizer import Tokenizer


def report(action: str, tokenizer: "Tokenizer", out: str, as_json: bool, record: Mapping[str, Any]) -> None:
    """Say what was done and saved, and how much each text changes. `action` leads up to the new size."""
    from bpe_toolkit.formats.records import id_map_path

    say_mixture(record)
    say(f"{action} {tokenizer.vocab_size:,}; saved {out} and {id_map_path(out)}")
    for row in record.get("changes", ()):
        say(
            f"{row['text']}: {row['changed_words']:,} of {row['words']:,} words ({row['changed_share']:.2%}) change "
            f"their ids; {row['tokens_before']:,} tokens become {row['tokens_after']:,}"
        )
    if as_json:
        print_json({"out": out, "id_map": str(id_map_path(out)), "vocab_size": tokenizer.vocab_size, **record})
