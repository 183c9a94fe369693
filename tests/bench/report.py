# SPDX-License-Identifier: GPL-2.0
"""A section's tables and targets, as Markdown that also reads well in a terminal."""

import math
import re
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from results import BenchError, Figure


# A run checks over a hundred ceilings. With two errors, chance alone would fail most runs.
ERRORS_ALLOWED = 3


@dataclass(frozen=True)
class Target:
    """A figure above its ceiling fails the run. A missed goal is only reported."""

    text: str
    measured: Figure
    at_most: Figure
    is_ceiling: bool = True

    @property
    def margin(self) -> float:
        return ERRORS_ALLOWED * math.hypot(self.measured.error or 0, self.at_most.error or 0)

    @property
    def fails_above(self) -> Figure:
        return Figure(self.at_most.value + self.margin, None, self.measured.decimals)

    @property
    def fails(self) -> bool:
        return self.is_ceiling and self.measured.value > self.fails_above.value

    @property
    def verdict(self) -> str:
        if self.fails:
            return "**past its ceiling**"
        excess = self.measured.value - self.at_most.value
        close = abs(excess) < self.margin
        return ("met" if excess <= 0 else "**missed**") + (", within the error" if close else "")


def table(rows: list[list[object]]) -> str:
    """The first row is the header, and all columns but the first align right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]])
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def ratio(ours: Figure, theirs: Figure) -> str:
    """A figure that its error cannot tell from zero gives only a bound."""
    error = 2 * (ours.error or 0)
    if theirs.value <= 0:
        return "-"
    if ours.value <= error:
        bound = max(ours.value, 0) + error
        return f"< {ratio(Figure(bound), theirs)}" if bound else "0"
    share = ours.value / theirs.value
    if share > 0.5:
        return f"{share:.2f}"
    return f"1/{1 / share:,.{1 if share > 0.1 else 0}f}"


@dataclass
class Report:
    rows: list[list[object]]
    targets: list[Target] = field(default_factory=list)
    summary: list[list[object]] = field(default_factory=list)

    def headline(self, title: str, measured: Figure, ceilings: dict[str, Figure],
                 goals: dict[str, Figure]) -> None:
        """Ceilings and goals, each by its name, which the summary of a whole run repeats."""
        cells = []
        for hold_to, bounds in (self.ceiling, ceilings), (self.goal, goals):
            cells.append([])
            for name, at_most in bounds.items():
                hold_to(f"{title}: {name}", measured, at_most)
                cells[-1].append([f"{name}: {at_most}", self.targets[-1].verdict])
        for index, (ceiling, goal) in enumerate(zip_longest(*cells, fillvalue=["", ""])):
            self.summary.append([*(["", ""] if index else [title, measured]), *ceiling, *goal])

    def ceiling(self, text: str, measured: Figure, at_most: Figure) -> None:
        self.targets.append(Target(text, measured, at_most))

    def goal(self, text: str, measured: Figure, at_most: Figure) -> None:
        self.targets.append(Target(f"{text} (goal)", measured, at_most, is_ceiling=False))

    def __str__(self) -> str:
        rows = [[target.text, target.measured, target.at_most, target.verdict]
                for target in self.targets]
        header = ["target", "kinperf", "at most", ""]
        return table(self.rows) + ("\n" + table([header, *rows]) if rows else "")


def release_table(targets: list[Target]) -> str:
    return table([["no dearer than the release", "now", "0.1.0", "fails above", ""],
                  *([target.text, target.measured, target.at_most, target.fails_above,
                     target.verdict] for target in targets)])


def summary_table(reports: list[Report]) -> str:
    return table([["", "kinperf", "must reach", "", "aim for", ""],
                  *(row for report in reports for row in report.summary)])


def update_document(document: Path, section: str, report: Report) -> None:
    """The figures alone: a run prints the targets."""
    start, end = f"<!-- bench: {section} -->\n", "<!-- end -->\n"
    text, count = re.subn(f"{start}.*?{end}", lambda _: f"{start}\n{table(report.rows)}\n{end}",
                          document.read_text(), flags=re.DOTALL)
    if count != 1:
        raise BenchError(f"{document} needs the lines {start.strip()} and {end.strip()}, once")
    document.write_text(text)
