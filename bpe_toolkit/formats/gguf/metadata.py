"""The metadata of a GGUF file, read by the `gguf` package. Import this only once that is known to be installed."""

import struct
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.reading import MAX_FILE_SIZE
from bpe_toolkit.model import MAX_MERGES


def read_metadata(path: Path, prefixes: tuple[str, ...]) -> dict[str, Any]:
    """The values whose keys have one of these prefixes."""
    try:
        fields = _MetadataReader(path).fields
        return {key: _value(field) for key, field in fields.items() if key.startswith(prefixes)}
    except OSError as error:
        raise FormatError(f"cannot read: {error.strerror or error}; give the path of an ordinary file") from error
    except (ValueError, KeyError, struct.error) as error:
        raise FormatError(f"is a damaged GGUF file ({str(error)[:100]}); get the file again") from error


def _value(field: gguf.ReaderField) -> Any:
    return field.parts[-1].tolist() if field.types[0] == gguf.GGUFValueType.ARRAY else field.contents()


class _MetadataReader(gguf.GGUFReader):
    """The library's reader, made to stop before the tensors, to check lengths, and to read each list at once.

    By itself it makes arrays for every item of a list, which is 17 times slower on a vocabulary, and never ends if a
    list's length is damaged. It also fails on tensors that are cut off, or of a type newer than itself.
    """

    def _build_tensor_info(self, offs: int, count: int) -> tuple[int, list[gguf.ReaderField]]:
        return offs, []

    def _get(self, offset: int, dtype: Any, count: int = 1, override_order: Any = None) -> Any:
        self._check_end(offset + int(count) * np.dtype(dtype).itemsize)
        return super()._get(offset, dtype, count, override_order)

    def _get_field_parts(self, orig_offs: int, raw_type: int) -> Any:
        if raw_type != gguf.GGUFValueType.ARRAY:
            return super()._get_field_parts(orig_offs, raw_type)
        item_type = gguf.GGUFValueType(self._get(orig_offs, np.uint32).item())
        count, start = self._get(orig_offs + 4, np.uint64).item(), orig_offs + 12
        if item_type == gguf.GGUFValueType.ARRAY or count > MAX_MERGES:
            raise ValueError(f"the list at byte {orig_offs:,} holds lists, or over {MAX_MERGES:,} items")
        if item_type == gguf.GGUFValueType.STRING:
            items, end = self._strings(start, count)
        else:
            items = self._get(start, self.gguf_scalar_to_np[item_type], count)
            end = start + items.nbytes
        return end - orig_offs, [items], [0], [gguf.GGUFValueType.ARRAY, item_type]

    def _strings(self, at: int, count: int) -> tuple[Any, int]:
        """So many strings, each after its length, and where they end."""
        length = struct.Struct("<Q" if self.endianess == gguf.GGUFEndian.LITTLE else ">Q")
        data, strings = self.data.data, []
        for _ in range(count):
            start = at + length.size
            at = start + length.unpack_from(data, at)[0]
            self._check_end(at)
            strings.append(str(data[start:at], "utf-8"))
        return np.array(strings, object), at

    def _check_end(self, end: int) -> None:
        if end > len(self.data) or end > MAX_FILE_SIZE:
            raise ValueError("its metadata is cut short, or states a wrong length")
