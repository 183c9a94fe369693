# SPDX-License-Identifier: GPL-2.0
"""Adds up what the stress jobs of a soak did, from their logs."""
import re
from dataclasses import dataclass

from jobs import Job
from tap import Failure

# Races between births show only on CPUs that really run at once.
LEAST_PARALLEL_SHARE = 1 / 5


def sum_of(figure: str, jobs: list[Job]) -> int:
    pattern = re.compile(rf"^# {figure}: (\d+),", re.M)
    return sum(int(number) for job in jobs
               for number in pattern.findall(job.log.read_text(errors="replace")))


@dataclass
class Work:
    births: int
    parallel_births: int
    calls: int

    @classmethod
    def of(cls, jobs: list[Job]) -> "Work":
        parallel = [job for job in jobs if "--parallel" in job.options.split()]
        return cls(sum_of("births", jobs), sum_of("births", parallel), sum_of("calls", jobs))

    def parallel_share(self) -> float:
        return self.parallel_births / max(self.births, 1)

    def shortfalls(self) -> list[Failure]:
        if self.parallel_share() >= LEAST_PARALLEL_SHARE:
            return []
        return [Failure(f"under {LEAST_PARALLEL_SHARE:.0%} of the births were on parallel CPUs; "
                        "give more of them to a row with --parallel in tests/jobs")]

    def __str__(self) -> str:
        return (f"{self.births:,} births and {self.calls:,} calls; {self.parallel_births:,} of the "
                f"births ({self.parallel_share():.1%}) were on CPUs that ran in parallel")
