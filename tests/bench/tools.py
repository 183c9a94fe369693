# SPDX-License-Identifier: GPL-2.0
"""tools.py NAME,... SCALE: the rows of stat and export among many tasks."""

import os
import re
import resource
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator

import driver
from driver import MEASURE, emit, event_fds, held, peak_kib, then_hold
from machines import CGROUPS

TOOLS = ("perf", "kinperf")
COUNTED = CGROUPS[0]
SCALE = float(sys.argv[2])


def parked(threads: int) -> list[str]:
    return [MEASURE, "park", str(threads)]


def cpu_time(pid: int) -> int:
    """In nanoseconds. The clock's id is what clock_getcpuclockid() would give."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def kernel_threads_time() -> dict[int, int]:
    times = {}
    for pid in map(int, Path("/proc/2/task/2/children").read_text().split()):
        with suppress(OSError):
            times[pid] = cpu_time(pid)
    return times


def cost_with_kernel_threads(command: list[str]) -> float:
    """The command's CPU time, and that of kernel threads until they have cleaned up after it."""
    time.sleep(3)
    before = kernel_threads_time()
    process = driver.start(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    time.sleep(3)
    kernel = sum(after - before.get(pid, 0) for pid, after in kernel_threads_time().items())
    driver.finish(process)
    return (usage.ru_utime + usage.ru_stime) * 1e9 + kernel


def adopt() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (65536, 65536))
    with held(parked(10_000)) as target:
        for tool in TOOLS:
            command = [*driver.stat(tool), "-p", str(target)]
            # Gives the tool something to count.
            nudge = f"kill -USR1 {target}; sleep 1"
            # This run also brings the tool's files into memory.
            with held(command + then_hold(nudge)) as pid:
                emit("adopt-fds", tool, event_fds(pid))
            command += ["--", "sh", "-c", nudge]
            emit("adopt-10000", tool, cost_with_kernel_threads(command))
            driver.check_counts(command)


def cgroup() -> None:
    """The same threads for the same time, named in two ways."""
    COUNTED.mkdir(exist_ok=True)
    with held(parked(10_000)) as target:
        (COUNTED / "cgroup.procs").write_text(str(target))
        ways = {"idle-pid": ["-p", str(target)], "idle-cgroup": ["-G", COUNTED.name]}
        # The first round brings the tool's files into memory.
        for is_reported in False, True, True, True:
            for row, way in ways.items():
                command = [*driver.stat("kinperf"), *way, "--",
                           "sh", "-c", f"kill -USR1 {target}; sleep 4"]
                cost = cost_with_kernel_threads(command)
                driver.check_counts(command)
                if is_reported:
                    emit(row, "kinperf", cost)


def per_comm() -> None:
    for tasks in (10_000, 100_000):
        command = [*driver.stat("kinperf"), "--per-comm", *then_hold(f"{MEASURE} churn {tasks}")]
        with held(command) as pid:
            time.sleep(1)
            emit(f"per-comm-{tasks}", "kinperf", peak_kib(pid))
        driver.check_counts(command)
        if "(lost)" in driver.COUNTS.read_text():
            driver.fail(command, "records were lost, so the memory is too low")


def scrape(port: int) -> str:
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        return connection.makefile().read()


def wait_for_members(exporter: subprocess.Popen, port: int, members: int) -> None:
    for _ in range(600):
        time.sleep(1)
        if exporter.poll() is not None:
            break
        with suppress(ConnectionRefusedError):
            if re.search(rf"^\w*members{{.*}} {members}$", scrape(port), re.MULTILINE):
                return
    driver.fail(exporter.args, f"it never reported {members} members")


@contextmanager
def exporting(target: str, members: int) -> Iterator[tuple[int, int]]:
    """Gives the exporter's pid and port, once it has that many members."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    exporter = driver.start(["kinperf", "export", "--listen", f"127.0.0.1:{port}",
                             "-e", driver.EVENTS, "--watch", f"bench={target}"])
    try:
        wait_for_members(exporter, port, members)
        yield exporter.pid, port
    finally:
        exporter.terminate()
        exporter.communicate()


def export() -> None:
    scrapes = round(50 * SCALE) or 1
    for members in (10, 10_000):
        with held(parked(members)) as target, exporting(f"pid:{target}", members) as (pid, port):
            for _ in range(3):
                before = cpu_time(pid)
                for _ in range(scrapes):
                    scrape(port)
                emit(f"scrape-{members}", "kinperf", (cpu_time(pid) - before) / scrapes)


def search() -> None:
    """The processes are siblings, so that each is the root of a tree."""
    seconds = 15
    for count in (400, 4000):
        with held([MEASURE, "sleepers", str(count)]), exporting("comm:sleeper", count) as (pid, _):
            emit(f"search-{count}", "kinperf", cpu_time(pid))
            time.sleep(seconds)
            for _ in range(3):
                before = cpu_time(pid)
                time.sleep(seconds)
                emit(f"search-idle-{count}", "kinperf", (cpu_time(pid) - before) / seconds)
        time.sleep(seconds)


for name in sys.argv[1].split(","):
    {"adopt": adopt, "cgroup": cgroup, "per-comm": per_comm, "export": export,
     "search": search}[name]()
