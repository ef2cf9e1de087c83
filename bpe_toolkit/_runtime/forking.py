"""Makes it safe to fork while another thread is importing, as it may be in its first call into this package.

Python leaves such a module locked and half run in the child, whose own import of it would then wait for ever.
"""

import _thread
import os
import sys

# These hold compiled code, which cannot be set up a second time. The other modules are simply run again.
_NOT_REPEATABLE = ("numpy", "orjson", "regex", "isal", "zlib_ng", "pyarrow")


def _wait_for_imports() -> None:
    for name in _NOT_REPEATABLE:
        if sys.modules.get(name):
            __import__(name)  # returns once the other thread has finished it


def _forget_unfinished_imports() -> None:
    locks = getattr(sys.modules.get("_frozen_importlib"), "_module_locks", {})  # there is no public way to them
    for name, reference in list(locks.items()):
        if getattr(reference(), "owner", None) != _thread.get_ident():
            locks.pop(name, None)
            if getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False):
                del sys.modules[name]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_wait_for_imports, after_in_child=_forget_unfinished_imports)
