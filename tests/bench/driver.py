# SPDX-License-Identifier: GPL-2.0
"""What the scripts that measure share: starting the tools, and checking that they counted."""

import functools
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

MEASURE = f"{os.environ['KINPERF_BUILD']}/bench/measure"
IN_GUEST = bool(os.environ.get("KINPERF_LANE"))
EVENTS = "task-clock,context-switches,cpu-migrations,page-faults"
PERF_RECORD_LOST, PERF_RECORD_SAMPLE = 2, 9

_scratch = tempfile.TemporaryDirectory(dir="/dev/shm")
SCRATCH = Path(_scratch.name)
COUNTS, RECORDING, LOG = SCRATCH / "counts", SCRATCH / "perf.data", SCRATCH / "log"


def emit(row: str, peer: str, value: float, bare: float = 0) -> None:
    print(f"{row}\t{peer}\t{value:.2f}\t{bare:.2f}", flush=True)


def stat(tool: str) -> list[str]:
    return [tool, "stat", "-e", EVENTS, "-x", ",", "-o", str(COUNTS)]


@functools.cache
def shorten_kallsyms() -> None:
    """Both tools look up the kernel's bounds as they start, which takes perf half a minute here."""
    bounds = SCRATCH / "kallsyms"
    subprocess.run(f"grep -E ' _[se]?text$' /proc/kallsyms >{bounds} && "
                   f"mount --bind {bounds} /proc/kallsyms", shell=True, check=True)


def record(tool: str, what: str = "-e cpu-clock -F 4000") -> list[str]:
    """These flags of perf's only spare it work before and after the recording."""
    if IN_GUEST:
        shorten_kallsyms()
    flags = ["-B", "-N", "--no-bpf-event"] if tool == "perf" else []
    return [tool, "record", *flags, *what.split(), "-o", str(RECORDING)]


def fail(command: list[str], what: str) -> None:
    sys.exit(f"{LOG.read_text()}bench: {what}; try it alone: {' '.join(command)}")


def start(command: list[str]) -> subprocess.Popen:
    for file in (COUNTS, RECORDING):
        file.unlink(missing_ok=True)
    with LOG.open("w") as log:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=log, text=True)


def finish(process: subprocess.Popen) -> str:
    output, _ = process.communicate()
    if process.returncode:
        fail(process.args, f"exit status {process.returncode}")
    return output


def timings(command: list[str]) -> list[float]:
    return [float(line) for line in finish(start(command)).split()]


def check_counts(command: list[str]) -> None:
    rows = [line.split(",") for line in COUNTS.read_text().splitlines() if ",task-clock" in line]
    values = [row[row.index("msec") - 1] for row in rows]
    if not any(value.replace(".", "").isdigit() and float(value) for value in values):
        fail(command, "no task-clock was counted, so the cost means nothing")


def count_samples(command: list[str], nr_events: int = 1) -> int:
    """With several events a sample begins with its event's id."""
    data = RECORDING.read_bytes()
    offset, length = struct.unpack_from("QQ", data, 40)
    end, samples = offset + length, 0
    ids = set()
    while offset < end:
        kind, _, size = struct.unpack_from("IHH", data, offset)
        if kind == PERF_RECORD_LOST:
            fail(command, "records were lost, so the cost is too low")
        if kind == PERF_RECORD_SAMPLE:
            samples += 1
            ids.add(data[offset + 8:offset + 16])
        offset += size
    if len(ids) < nr_events:
        fail(command, "an event had no sample, so the cost means nothing")
    return samples
