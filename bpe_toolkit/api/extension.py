"""The former home of `extend`."""

from bpe_toolkit.api.editing import extend as extend
