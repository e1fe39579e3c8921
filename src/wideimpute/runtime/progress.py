"""Counting work for a progress callback."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

Progress = Callable[[int, int], None]
Step = TypeVar("Step")
_TELLING_SHARE = 0.05
_TELLING_SECONDS = 60


class Pace:
    """The time left. The first steps also pay for imports and compiling, so the first third is left out."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._counts: list[int] = []

    def left(self, now: float, done: int, total: int) -> float | None:
        """Note the work done, and return the seconds left once enough of it tells."""
        if done > (self._counts[-1] if self._counts else 0):
            self._times.append(now)
            self._counts.append(done)
        if len(self._counts) < 2:
            return None
        first = self._counts[0]
        base = bisect_right(self._counts, first + (self._counts[-1] - first) / 3) - 1
        seconds = now - self._times[base]
        if done - first < _TELLING_SHARE * total and seconds < _TELLING_SECONDS:
            return None
        return seconds * max(total - done, 0) / (self._counts[-1] - self._counts[base])


class Counter:
    def __init__(self, progress: Progress | None = None, total: float = 0) -> None:
        self.progress = progress
        self.done = 0.0
        self.total = total
        self.add(0)

    def add(self, count: float) -> None:
        self.done = min(self.done + count, self.total)
        if self.progress is not None:
            self.progress(round(self.done), round(self.total))

    def finish(self) -> None:
        self.add(self.total - self.done)


class Meter(NamedTuple):
    """Counts in a larger unit, so that a step need not know the whole."""

    counter: Counter | None = None
    unit: float = 1.0

    def add(self, units: float) -> None:
        if self.counter is not None:
            self.counter.add(units * self.unit)

    def extend(self, units: float) -> None:
        """Allow for work that was not foreseen."""
        if self.counter is not None:
            self.counter.total += units * self.unit

    def part(self, units: float) -> "Meter":
        """Return a meter on which so many units count as 1."""
        return Meter(self.counter, units * self.unit)

    def through(self, steps: Iterable[Step], count: int) -> Iterator[Step]:
        """Pass on so many steps, which count as 1 together."""
        for step in steps:
            yield step
            self.add(1 / count)
