# SPDX-License-Identifier: GPL-2.0
"""Reads tests/jobs, and the other tables of that form."""
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
ROWS_OF_SUITE = {"test": ["test"], "test-ci": ["test", "test-ci"],
                 "test-all": ["test", "test-ci", "test-all"], "soak": ["soak"]}


@dataclass(frozen=True)
class Job:
    suite: str
    lane: str
    options: str
    command: str

    def __str__(self) -> str:
        return " ".join(f"{self.lane} {self.options}: {self.command}".split()).replace(" :", ":")

    @property
    def log(self) -> Path:
        name = re.sub(r"[^\w.]+", "-", f"{self.suite} {self}".replace("$KINPERF_BUILD", ""))
        return TOP / "build/logs" / f"{name[:160].strip('-')}.log"

    def argv(self) -> list[str]:
        shell = ["bash", "-c", self.command]
        if self.lane == "host":
            return shell
        options = shlex.split(self.options)
        # Such a guest holds one program, and no bash.
        command = shlex.split(self.command.replace("$KINPERF_BUILD", str(TOP / "build/x86_64")))
        return ["tests/vm/run", "--progress", "--kernel", self.lane, *options, "--",
                *(command if "--tmpfs" in options else shell)]


def read_table(path: str, columns: list[str], suites: list[str]) -> Iterator[list[str]]:
    """The rows of a table whose cells are set apart by '|'. Only OPTIONS may be empty."""
    for number, line in enumerate((TOP / path).read_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        row = [cell.strip() for cell in line.split("|", len(columns) - 1)]
        cells = dict(zip(columns, row))
        if (len(row) != len(columns) or cells["SUITE"] not in suites or
                not all(cell or column == "OPTIONS" for column, cell in cells.items())):
            sys.exit(f"{path}:{number}: expected '{' | '.join(columns)}', "
                     f"with a SUITE of {', '.join(suites)}")
        yield row


def read_jobs() -> list[Job]:
    rows = read_table("tests/jobs", ["SUITE", "LANES", "OPTIONS", "COMMAND"], [*ROWS_OF_SUITE])
    return [Job(suite, lane, options, command)
            for suite, lanes, options, command in rows for lane in lanes.split()]
