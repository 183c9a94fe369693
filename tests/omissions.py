# SPDX-License-Identifier: GPL-2.0
"""Finds the tests that did not run although they should have."""
import re
from collections.abc import Iterator
from dataclasses import dataclass

from jobs import ROWS_OF_SUITE, TOP, Job, read_table
from tap import Failure, Skip, Tally

TEST_SOURCES = "*_test.c", "*_test.py", "test_*.py"
# In place of a suite: the same job runs the test when root starts it, so no other job has to.
ONLY_AS_ROOT = "sudo"


def has_term(text: str, term: str) -> bool:
    """As whole words, so that '6.12' is not found in '6.12-rt', nor '--cpus 1' in '--cpus 16'."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(term)}(?![\w.-])", text))


@dataclass
class ExpectedSkip:
    where: str
    suite: str
    reason: str

    def covers(self, job: Job, skip: Skip) -> bool:
        terms = [term.strip() for term in self.where.split(",")]
        title = f"{job} arm64" if job.lane.startswith("arm64-") else str(job)
        return skip.reason == self.reason and all(
            has_term(title, term.removeprefix("not ")) != term.startswith("not ")
            for term in terms)


def read_expected_skips() -> list[ExpectedSkip]:
    rows = read_table("tests/skips", ["WHERE", "SUITE", "REASON"], [*ROWS_OF_SUITE, ONLY_AS_ROOT])
    return [ExpectedSkip(*row) for row in rows]


def row_to_add(job: Job, skip: Skip) -> str:
    detail = " ".join((job.options or job.command).split("|")[0].split())
    return f"{job.lane}, {detail} | {'test' if job.suite == 'test' else 'test-all'} | {skip.reason}"


def unexpected_skips(job: Job, tally: Tally, expected: list[ExpectedSkip]) -> Iterator[Failure]:
    for skip in tally.skipped:
        if not skip.reason:
            yield Failure(f"{skip.test} was skipped with no reason; give it one")
        elif not any(row.covers(job, skip) for row in expected):
            yield Failure(f"{skip.test} was skipped unexpectedly. Give it what it needs, "
                          "or add this line to tests/skips:", [row_to_add(job, skip)])


def skipped_everywhere(suite: str, tallies: dict[Job, Tally],
                       expected: list[ExpectedSkip]) -> list[Failure]:
    """After a whole suite: the skipped tests that tests/skips promises it to run in another job."""
    ran = set().union(*(tally.ran for tally in tallies.values()))
    due = [row for row in expected if row.suite in ROWS_OF_SUITE[suite]]
    missed = {skip.test: skip.reason for job, tally in tallies.items() for skip in tally.skipped
              if skip.test not in ran and any(row.covers(job, skip) for row in due)}
    return [Failure(f"{test} ran in no job ({reason}); add a row that runs it to tests/jobs, "
                    "or name the suite that does in tests/skips")
            for test, reason in missed.items()]


def forgotten_sources(tallies: dict[Job, Tally], all_jobs: list[Job]) -> list[Failure]:
    """After a whole suite: the test files that no job found, as happens when one is moved."""
    known = "\n".join([*(job.command for job in all_jobs),
                       *(name for tally in tallies.values() for name in tally.names())])
    sources = sorted(path for pattern in TEST_SOURCES for path in (TOP / "tests").rglob(pattern))
    return [Failure(f"no job ran {path.relative_to(TOP)}; move it to where docs/testing.md "
                    "says that tests are found, or add a row to tests/jobs")
            for path in sources if not re.search(rf"\b{re.escape(path.stem)}\b", known)]
