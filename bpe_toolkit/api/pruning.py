"""The former home of `prune`."""

from bpe_toolkit.api.editing import prune as prune
