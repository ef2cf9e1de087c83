"""Writing to a file that the caller has opened, such as standard output."""

from typing import BinaryIO

from bpe_toolkit.errors import OutputError


def write_through(file: BinaryIO, data: bytes | memoryview) -> None:
    """Write and flush, so that a full disk is an error that names the file. A closed pipe is left to the caller."""
    try:
        file.write(data)
        file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        name = getattr(file, "name", "the output")
        name = "standard output" if name == "<stdout>" else name
        raise OutputError(f"{name}: cannot write: {error.strerror or error}; make room, or write elsewhere") from error
