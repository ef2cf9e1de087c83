"""The life of the `bpe` process. Only this module touches the interpreter's global state; the library never does."""

import atexit
import gc
import io
import os
import signal
import sys
from types import FrameType


def main() -> None:
    """Run the command line, and exit."""
    _use_utf8()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we never call BLAS, whose threads spin at start-up
    gc.set_threshold(1_000_000)  # modules and vocabularies are many objects and no garbage
    interrupter, exit_code = _Interrupter(), 1
    atexit.register(lambda: _exit_at_once(exit_code))  # the first to be registered runs last
    try:
        from bpe_toolkit.cli.main import cli  # only now, so that Ctrl-C during the imports is quiet too

        cli.main(prog_name="bpe")
    except SystemExit as stop:
        exit_code = int(stop.code or 0)
        raise
    except BaseException:
        if not interrupter.signal:
            raise
    finally:
        if interrupter.signal:
            os._exit(128 + interrupter.signal)  # without waiting for threads
        interrupter.restore_defaults()
        _drop_unwritable_output()


def _exit_at_once(exit_code: int) -> None:
    """Skip the interpreter's freeing of every object, which takes a twentieth of a short command's time."""
    _drop_unwritable_output()
    os._exit(exit_code)


def _use_utf8() -> None:
    """Take arguments and write results as UTF-8, in an ASCII locale too."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """A full disk or a closed pipe was reported already, and Python would report it again as it exits."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Interrupter:
    """Turns Ctrl-C, `kill` and a closed terminal into KeyboardInterrupt, so that unfinished files are removed."""

    REPEAT_SECONDS = 0.1

    def __init__(self) -> None:
        self.signal = 0
        numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
        self._numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
        for number in self._numbers:
            signal.signal(number, self._handle)

    def restore_defaults(self) -> None:
        """From now on nothing needs cleaning up, so a signal just ends the process."""
        for number in self._numbers:
            signal.signal(number, signal.SIG_DFL)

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
