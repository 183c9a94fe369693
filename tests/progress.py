# SPDX-License-Identifier: GPL-2.0
"""Tells on standard error how far the running jobs have come, from their logs."""
import contextlib
import re
import sys
import time
from collections.abc import Iterator

from jobs import Job

SECONDS_APART = 30


def say(text: str) -> None:
    # One write, because each job's thread also speaks.
    sys.stderr.write(text + "\n")


class Progress:
    def __init__(self, job_count: int) -> None:
        self.job_count = job_count
        self.numbers = iter(range(1, job_count + 1))
        self.running: dict[Job, tuple[int, float]] = {}
        self.last_told = time.monotonic()
        self.told_of_emulation = False

    @contextlib.contextmanager
    def watching(self, job: Job) -> Iterator[None]:
        number = next(self.numbers)
        say(f"[{number}/{self.job_count}] starting {job}")
        self.running[job] = number, time.monotonic()
        try:
            yield
        finally:
            del self.running[job]

    def tell(self) -> None:
        """Call it often. It speaks only when a line is due."""
        now = time.monotonic()
        if now - self.last_told < SECONDS_APART:
            return
        self.last_told = now
        for job, (number, start) in self.running.copy().items():
            output = job.log.read_text(errors="replace")
            self.tell_of_emulation(output)
            results = len(re.findall(r"^(not )?ok\b", output, re.M))
            last = " ".join(output.rstrip().rpartition("\n")[2].split())
            say(f"[{number}/{self.job_count}] {now - start:.0f} s, {results} results: {last[:80]}")

    def tell_of_emulation(self, output: str) -> None:
        """Each guest's log has the runner's notice, and once is enough."""
        notice = re.search(r"^tests/vm/run: emulating.*", output, re.M)
        if notice and not self.told_of_emulation:
            self.told_of_emulation = True
            say(notice[0])
