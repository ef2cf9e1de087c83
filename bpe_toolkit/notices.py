"""Telling the user what was left out or unknown, alike from the command and from Python."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

logger = logging.getLogger("bpe_toolkit")

NAMED = 3  # how many of the files or records a notice names


def notify(*notes: str) -> None:
    """Give each note as a warning on the package's logger, which the command prints."""
    for note in notes:
        logger.warning(note)


@dataclass
class Notices:
    """How often each thing happened, and the first few places. Workers return theirs, to be added up in order.

    >>> notices = Notices()
    >>> for name in "a.png", "b.png", "c.png", "d.png":
    ...     notices.add("Skipped binary files", [name])
    >>> notices.lines()
    ['Skipped binary files: 4 (a.png; b.png; c.png; ...)']
    """

    counts: dict[str, int] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.counts)

    def add(self, what: str, places: Iterable[str], count: int = 1) -> None:
        """Only the places that are needed get asked for, so a generator of them may be slow."""
        if count:
            self.counts[what] = self.counts.get(what, 0) + count
            named = self.places.setdefault(what, [])
            named += (place for _, place in zip(range(NAMED - len(named)), places, strict=False))

    def update(self, *others: "Notices") -> None:
        for other in others:
            for what, count in other.counts.items():
                self.add(what, other.places[what], count)

    def lines(self) -> list[str]:
        """A line for each thing that happened. A file's name may be any bytes, which become escapes."""
        return [self._line(what).encode(errors="backslashreplace").decode() for what in sorted(self.counts)]

    def _line(self, what: str) -> str:
        count, places = self.counts[what], self.places[what]
        if not places:
            return f"{what}: {count:,}"
        return f"{what}: {count:,} ({'; '.join(places)}{'; ...' if count > len(places) else ''})"
