# SPDX-License-Identifier: GPL-2.0
"""What the scripts that measure share: starting the tools, and checking that they counted."""

import functools
import os
import re
import struct
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator

import stage

MEASURE = f"{os.environ['KINPERF_BUILD']}/bench/measure"
KINPERF = f"{os.environ['KINPERF_BUILD']}/bin/kinperf"
IN_GUEST = bool(os.environ.get("KINPERF_LANE"))
EVENTS = "task-clock,context-switches,cpu-migrations,page-faults"
# What goes before a client's command. With --strict, no inherited event can reach native perf.
ON_BACKEND = ["kinperf", "run", "--strict", "--"]
# The threads that are created in one round under a tool. A round has the same noise however long
# it is, so more threads give a smaller error for each.
THREADS = 5000
PERF_RECORD_LOST, PERF_RECORD_FORK, PERF_RECORD_SAMPLE = 2, 7, 9

_scratch = tempfile.TemporaryDirectory(dir="/dev/shm")
SCRATCH = Path(_scratch.name)
COUNTS, RECORDING, LOG = SCRATCH / "counts", SCRATCH / "perf.data", SCRATCH / "log"


def emit(row: str, peer: str, value: float, bare: float = 0) -> None:
    print(f"{row}\t{peer}\t{value:.2f}\t{bare:.2f}", flush=True)


def root_in_memory() -> Path:
    """The root for a timed program that opens files. It has SCRATCH too."""
    if not IN_GUEST:
        return Path("/")
    # It is never removed, since it has the guest's own /dev mounted in it.
    root = Path(tempfile.mkdtemp(dir="/dev/shm"))
    root.chmod(0o755)
    stage.unpack(root, MEASURE, KINPERF)
    return root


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


@contextmanager
def held(command: list[str]) -> Iterator[int]:
    """Gives the pid of a command that has said "ready", and waits for the end of its input."""
    process = start(command)
    if process.stdout.readline() != "ready\n":
        fail(command, "it did not get ready")
    yield process.pid
    finish(process)


def then_hold(script: str) -> list[str]:
    return ["--", "sh", "-ec", f"{script} >/dev/null; echo ready; read -r _ || true"]


def event_fds(pid: int) -> int:
    count = 0
    for entry in os.scandir(f"/proc/{pid}/fd"):
        with suppress(FileNotFoundError):
            count += bool(re.match("anon_inode:.*perf|/dev/kinperf", os.readlink(entry)))
    return count


def peak_kib(pid: int) -> int:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def round_timings(command: list[str]) -> list[float]:
    """A birth is cheaper while pids are small, so in a guest they must not wrap around meanwhile."""
    if IN_GUEST:
        Path("/proc/sys/kernel/ns_last_pid").write_text("5000")
    return timings(command)


def check_counts(command: list[str]) -> None:
    rows = [line.split(",") for line in COUNTS.read_text().splitlines() if ",task-clock" in line]
    values = [row[row.index("msec") - 1] for row in rows]
    if not any(value.replace(".", "").isdigit() and float(value) for value in values):
        fail(command, "no task-clock was counted, so the cost means nothing")


def check_served(command: list[str]) -> None:
    if "kinperf:" in LOG.read_text():
        fail(command, "kinperf run had something to say, so the cost means nothing")


def read_records(command: list[str], wanted_kind: int) -> list[bytes]:
    data = RECORDING.read_bytes()
    offset, length = struct.unpack_from("QQ", data, 40)
    end, records = offset + length, []
    while offset < end:
        kind, _, size = struct.unpack_from("IHH", data, offset)
        if kind == PERF_RECORD_LOST:
            fail(command, "records were lost, so the cost is too low")
        if kind == wanted_kind:
            records.append(data[offset:offset + size])
        offset += size
    return records


def read_samples(command: list[str], nr_events: int = 1) -> list[bytes]:
    """With several events a sample begins with its event's id."""
    samples = read_records(command, PERF_RECORD_SAMPLE)
    if len({sample[8:16] for sample in samples}) < nr_events:
        fail(command, "an event had no sample, so the cost means nothing")
    return samples
