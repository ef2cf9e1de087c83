"""The life of the `bpe` process. Only this module touches the interpreter's global state; the library never does."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from types import FrameType

from bpe_toolkit.cli.main import cli


def main() -> None:
    """Run the command line, and exit."""
    _use_utf8()
    # Importing Numba makes many objects and no garbage, and we never call BLAS, whose threads spin at start-up.
    gc.set_threshold(1_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    exit_code = 1
    atexit.register(lambda: _exit_now(exit_code))  # registered first, so it runs last
    stop = _Stop()
    try:
        cli.main(prog_name="bpe")
    except SystemExit as ending:
        exit_code = int(ending.code or 0)
    except BaseException:
        if not stop.signal:
            raise
    if stop.signal:
        os._exit(128 + stop.signal)  # without waiting for threads


def _exit_now(code: int) -> None:
    """Skip the interpreter's teardown, which frees Numba's objects one by one."""
    with suppress(OSError):  # already reported
        sys.stdout.flush()
    os._exit(code)


def _use_utf8() -> None:
    """Take arguments and write results as UTF-8, in an ASCII locale too."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


class _Stop:
    """Turn Ctrl-C, `kill` and a closed terminal into KeyboardInterrupt, so that unfinished files are removed."""

    REPEAT_SECONDS = 0.1

    def __init__(self) -> None:
        self.signal = 0
        for number in signal.Signals:
            if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._handle)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        """Raise until the command has ended, but never into its cleaning up.

        Once is not enough: a finalizer may swallow the exception, and a thread pool waits for its running kernels.
        """
        first = not self.signal
        if first:
            self.signal = number
            sys.unraisablehook = lambda _: None
            if sys.platform != "win32":
                signal.signal(signal.SIGALRM, self._handle)
                signal.setitimer(signal.ITIMER_REAL, self.REPEAT_SECONDS, self.REPEAT_SECONDS)
        module = frame and frame.f_globals.get("__name__")
        if module != __name__ and (first or module == "threading" or sys.exception() is None):
            raise KeyboardInterrupt
