# SPDX-License-Identifier: GPL-2.0
"""backend.py NAME,... SCALE: the same clients of perf_event_open, alone and under kinperf run."""

import sys
import time
from typing import Callable

import driver
from driver import MEASURE, ON_BACKEND, THREADS, check_served, emit, round_timings
from jobs import MANY

PREFIXES = {"perf": [], "kinperf": ON_BACKEND}
SCALE = float(sys.argv[2])


def scaled(count: int) -> str:
    return str(max(1, round(count * SCALE)))


def check_every_count(command: list[str]) -> None:
    driver.check_counts(command)
    if "<not " in driver.COUNTS.read_text():
        driver.fail(command, "an event was left out, so the cost is too low")


def compare(row: str, client: list[str], workload: list[str],
            check: Callable[[list[str]], object]) -> None:
    """The workload times several rounds."""
    # Both leave hooks in the kernel for a second, whose removal must not land in a run.
    time.sleep(2)
    bare_rounds = round_timings([MEASURE, *workload])
    for peer, prefix in PREFIXES.items():
        command = [*prefix, *client, "--", MEASURE, *workload]
        time.sleep(2)
        for value, bare in zip(round_timings(command), bare_rounds):
            emit(f"backend-{row}", peer, value, bare)
        check_served(command)
        check(command)


def stat() -> None:
    client = driver.stat("perf")
    compare("stat-thread", client, ["threads", scaled(THREADS)], check_every_count)
    compare("stat-switch", client, ["ping-pong", scaled(2000)], check_every_count)


def record() -> None:
    compare("record-thread", driver.record("perf"), ["threads", scaled(THREADS)],
            driver.read_samples)


def read() -> None:
    """The program that measures inherit's read is itself a client, and checks its own counts."""
    for peer, reads in ("perf", 4), ("kinperf", 1000):
        command = [*PREFIXES[peer], MEASURE, "read", "--peers", "inherit", "--members", str(MANY),
                   "--operations", scaled(reads)]
        time.sleep(2)
        emit("backend-read", peer, float(driver.finish(driver.start(command)).split("\t")[2]))
        check_served(command)


for name in sys.argv[1].split(","):
    {"stat": stat, "record": record, "read": read}[name]()
