# SPDX-License-Identifier: GPL-2.0
"""Raw results, and figures with their errors.

A raw line is a row, a peer, its value in one round, and that round's bare value, between tabs.
"""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Optional


class BenchError(Exception):
    """Its text names the cause and the next step."""


@dataclass(frozen=True)
class Figure:
    value: float
    error: Optional[float] = None  # the standard error; unknown after a single round
    decimals: int = 0

    def __mul__(self, factor: float) -> "Figure":
        return Figure(self.value * factor, self.error and self.error * factor)

    def __add__(self, amount: float) -> "Figure":
        return Figure(self.value + amount, self.error)

    def __str__(self) -> str:
        value, error = (f"{round(number, self.decimals or None):,.{self.decimals}f}"
                        for number in (self.value, self.error or 0))
        return f"{value} ±{error}" if error.strip("0.") else value


def mean(values: list[float]) -> Figure:
    error = statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else None
    return Figure(statistics.fmean(values), error)


class Results:
    def __init__(self, files: list[Path]) -> None:
        self.rounds: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        for file in files:
            for line in file.read_text().splitlines():
                try:
                    row, peer, value, bare = line.split("\t")
                    self.rounds[row, peer].append((float(value), float(bare)))
                except ValueError:
                    raise BenchError(f"{file} has the line {line!r}; measure it again") from None

    def has(self, row: str, peer: str) -> bool:
        return (row, peer) in self.rounds

    def _pairs(self, row: str, peer: str) -> list[tuple[float, float]]:
        if not self.has(row, peer):
            raise BenchError(f"no result for {row} under {peer}; measure its whole section")
        return self.rounds[row, peer]

    def added(self, row: str, peer: str = "kinperf") -> Figure:
        """Over the same round's bare value, which is 0 in a row of totals."""
        return mean([value - bare for value, bare in self._pairs(row, peer)])

    def bare(self, row: str, peer: str = "kinperf") -> Figure:
        return mean([bare for _, bare in self._pairs(row, peer)])

    def slowdown(self, row: str, peer: str) -> float:
        """In percent."""
        return 100 * self.added(row, peer).value / self.bare(row, peer).value
