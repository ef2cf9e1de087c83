"""Telling the caller that ids stand for unknown text, without a line for every call of a loop."""

from collections.abc import Iterable
from itertools import count

from bpe_toolkit.notices import Notices, notify

_ALWAYS = 3  # so many calls are told at first, and then the 10th, the 100th and so on


class UnknownNotice:
    """Counts the calls of one kind that wrote the unk token, and gives a notice for some of them."""

    def __init__(self, unk_token: str | None) -> None:
        self._what, self._calls = f"Unknown text was encoded as {unk_token}", count(1)

    def report(self, tokens: int, places: Iterable[str] = ()) -> None:
        """One call has written so many. The places are asked for only if they will be named."""
        calls = next(self._calls)
        if calls <= _ALWAYS or str(calls).rstrip("0") == "1":
            notices = Notices()
            notices.add(self._what, places, tokens)
            (line,) = notices.lines()
            notify(line if calls < _ALWAYS else f"{line}; {calls:,} calls have done so, and most go unreported now")
