# SPDX-License-Identifier: GPL-2.0
"""A section's tables and targets, as Markdown that also reads well in a terminal."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from results import BenchError, Figure


@dataclass(frozen=True)
class Target:
    text: str
    measured: Figure
    limit: Figure

    @property
    def met(self) -> bool:
        return self.measured.value <= self.limit.value

    @property
    def verdict(self) -> str:
        error = math.hypot(self.measured.error or 0, self.limit.error or 0)
        close = abs(self.measured.value - self.limit.value) < 2 * error
        return ("met" if self.met else "**missed**") + (", within the error" if close else "")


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

    def must(self, text: str, measured: Figure, limit: Figure) -> None:
        self.targets.append(Target(text, measured, limit))

    def aim(self, text: str, measured: Figure, limit: Figure) -> None:
        self.must(f"{text} (goal)", measured, limit)

    def __str__(self) -> str:
        rows = [[target.text, target.measured, target.limit, target.verdict]
                for target in self.targets]
        header = ["target", "kinperf", "at most", ""]
        return table(self.rows) + ("\n" + table([header, *rows]) if rows else "")


def update_document(document: Path, section: str, report: Report) -> None:
    start, end = f"<!-- bench: {section} -->\n", "<!-- end -->\n"
    text, count = re.subn(f"{start}.*?{end}", lambda _: f"{start}\n{report}\n{end}",
                          document.read_text(), flags=re.DOTALL)
    if count != 1:
        raise BenchError(f"{document} needs the lines {start.strip()} and {end.strip()}, once")
    document.write_text(text)
