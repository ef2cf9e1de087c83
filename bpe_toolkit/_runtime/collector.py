"""Keeping Python's garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """A list or tuple per token is no garbage, but sets off passes over the whole heap that triple the time taken."""
    if not gc.isenabled():  # perhaps by another thread, which will enable it again
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
