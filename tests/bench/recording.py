# SPDX-License-Identifier: GPL-2.0
"""recording.py NAME,... SCALE: the rows of perf record and kinperf record."""

import statistics
import struct
import sys

import driver
from driver import IN_GUEST, MEASURE, THREADS, emit, event_fds, held, peak_kib, then_hold, timings

SCALE = float(sys.argv[2])
PERIOD = 250_000
# As in measure/samples.c.
NR_FRAMES = 8
PERF_CONTEXT_USER = struct.pack("q", -512)


def threads() -> None:
    count = max(1, round(THREADS * SCALE))
    workload = [MEASURE, "threads", str(count)]
    bare_rounds = driver.round_timings(workload)
    for tool, flags in ("perf", ""), ("kinperf", ""), ("kinperf", "-B"):
        command = [*driver.record(tool), *flags.split(), "--", *workload]
        for value, bare in zip(driver.round_timings(command), bare_rounds):
            emit(f"record-thread{flags}", tool, value, bare)
        driver.read_samples(command)
        if len(driver.read_records(command, driver.PERF_RECORD_FORK)) < count * len(bare_rounds):
            driver.fail(command, "births are missing from the recording, so the cost is too low")


def check_chains(command: list[str], taken: list[bytes]) -> None:
    """The chain is a sample's last part."""
    depth = statistics.median(len(sample.partition(PERF_CONTEXT_USER)[2]) // 8 for sample in taken)
    if depth < NR_FRAMES:
        driver.fail(command, f"the call chains have {depth} frames, so the cost is too low")


def empty_timer(spin: list[str], bare: float) -> None:
    command = ["tests/bench/with-empty-timer", str(PERIOD), *spin]
    value, runs = timings(command)
    # The timer has also run before the spin, and after it.
    periods = value / PERIOD
    if runs < periods:
        driver.fail(command, "the timer skipped some periods, so the cost is too low")
    emit("record-sample", "empty-timer", value / periods, bare / periods)


def samples() -> None:
    spin = [MEASURE, "spin", str(round(1e10 * SCALE))]
    for _ in range(2):
        [bare] = timings(spin)
        if IN_GUEST:
            empty_timer(spin, bare)
        for tool, flags in (("perf", ""), ("perf", "-g"), ("kinperf", ""), ("kinperf", "-g"),
                            ("kinperf", "-B")):
            command = [*driver.record(tool), *flags.split(), "--", *spin]
            [value] = timings(command)
            taken = driver.read_samples(command)
            if flags == "-g":
                check_chains(command, taken)
            emit(f"record-sample{flags}", tool, value / len(taken), bare / len(taken))


def resources() -> None:
    for tool in ("perf", "kinperf"):
        with held(driver.record(tool) + then_hold("true")) as pid:
            emit("record-fds", tool, event_fds(pid))

    # Even the short one goes round a ring, whose pages count as the tool's once it has read them.
    for row, seconds in (("short", 4), ("long", 20)):
        script = f"{MEASURE} spin {round(seconds * 1e9 * SCALE)}"
        with held(driver.record("kinperf") + then_hold(script)) as pid:
            emit(f"record-memory-{row}", "kinperf", peak_kib(pid))


def off_cpu() -> None:
    """perf's ring holds a whole round, since it would lose records otherwise."""
    ping_pong = [MEASURE, "ping-pong", str(round(5000 * SCALE))]
    bare_rounds = timings(ping_pong)
    for tool, what, nr_events in (("perf", "-e sched:sched_switch -g -m 64M", 1),
                                  ("kinperf", "--off-cpu", 2)):
        command = [*driver.record(tool, what), "--", *ping_pong]
        for value, bare in zip(timings(command), bare_rounds):
            emit("resources-off-cpu", tool, value, bare)
        driver.read_samples(command, nr_events)


for name in sys.argv[1].split(","):
    {"threads": threads, "samples": samples, "resources": resources, "off-cpu": off_cpu}[name]()
