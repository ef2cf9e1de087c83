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
    remarks: list[str] = field(default_factory=list)  # whole sentences
    found: dict[str, int] = field(default_factory=dict)  # never shown: counts for the checks that end a pass

    def add(self, what: str, places: Iterable[str], count: int = 1) -> None:
        """Only the places that are needed get asked for, so a generator of them may be slow."""
        if count:
            self.counts[what] = self.counts.get(what, 0) + count
            named = self.places.setdefault(what, [])
            for place in places if len(named) < NAMED else ():
                if place not in named:
                    named.append(place)
                if len(named) == NAMED:
                    break

    def update(self, *others: "Notices") -> None:
        for other in others:
            for what, count in other.counts.items():
                self.add(what, other.places[what], count)
            self.remarks += other.remarks
            for what, count in other.found.items():
                self.found[what] = self.found.get(what, 0) + count

    def lines(self) -> list[str]:
        """A line for each thing that happened. A file's name may be any bytes, which become escapes."""
        lines = [*dict.fromkeys(self.remarks), *map(self._line, sorted(self.counts))]
        return [line.encode(errors="backslashreplace").decode() for line in lines]

    def _line(self, what: str) -> str:
        count, places = self.counts[what], self.places[what]
        if not places:
            return f"{what}: {count:,}"
        return f"{what}: {count:,} ({'; '.join(places)}{'; ...' if count > len(places) == NAMED else ''})"
