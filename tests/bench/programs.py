# SPDX-License-Identifier: GPL-2.0
"""programs.py NAME,... SCALE: times whole programs, bare and under each tool."""

import os
import shlex
import sys
import time
from pathlib import Path

import driver
import postgresql
import stage
from driver import IN_GUEST, MEASURE, ON_BACKEND, SCRATCH
from jobs import TOOLS
from machines import CGROUPS

COUNTED = CGROUPS[0]


def shell_commands(scale: float) -> dict[str, str]:
    def scaled(count: int) -> int:
        return max(1, round(count * scale))

    make = ["make", "-s", "-B", "-j4", "-f", "/dev/null", "CC=gcc",
            f"VPATH={stage.SOURCE_DIRECTORY}", f"CPPFLAGS={shlex.join(stage.CPPFLAGS)}",
            *(f"{name}.o" for name in stage.SOURCES)]

    def repeat(count: int, command: str) -> str:
        return f"i=0; while [ $i -lt {scaled(count)} ]; do {command}; i=$((i + 1)); done"

    return {
        "build": f"cd {SCRATCH}; {repeat(1, shlex.join(make))}",
        "messaging": f"perf bench sched messaging -g 4 -l {scaled(20)}",
        "server": f"{MEASURE} serve {scaled(1500)}",
        "script": repeat(2500, "/usr/bin/true"),
        "pgbench": postgresql.pgbench(f"--connect --select-only --no-vacuum -t {scaled(100)}"),
    }


def tool_commands() -> dict[str, list[str]]:
    commands = {}
    for verb, words in ("stat", driver.stat), ("record", driver.record):
        ways = (words("perf"), [*words("perf"), "-a", "-G", COUNTED.name],
                [*ON_BACKEND, *words("perf")], words("kinperf"))
        commands |= {name: [*way, "--"] for name, way in zip(TOOLS[verb], ways, strict=True)}
    return commands


def elapsed(tool: list[str], root: Path, name: str, scale: float) -> float:
    """The nanoseconds that the program called @name takes under @tool."""
    # A guest's CPUs share one clock, which would run too fast if several of them were busy.
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if IN_GUEST else []
    script = shlex.join([MEASURE, "elapsed", str(root), "sh", "-ec", shell_commands(scale)[name]])
    if name == "pgbench":
        script = postgresql.around(root, script)
    # Every run is in the cgroup, so that cgroup mode does not pay for being in one.
    command = [*tool, *pin, "sh", "-ec", f"echo $$ >{COUNTED}/cgroup.procs; {script}"]
    # What the last run left behind must not land in this one. A tool's hooks stay for a second,
    # and closed connections for a minute, which a guest sleeps through in no time.
    time.sleep(90 if IN_GUEST else 2)
    [nanoseconds] = driver.timings(command)
    if "run" in tool:
        driver.check_served(command)
    if name == "pgbench":
        postgresql.check_answered(command)
    if "stat" in tool:
        driver.check_counts(command)
    elif tool:
        driver.read_samples(command)
    return nanoseconds


def main() -> None:
    root, scale = driver.root_in_memory(), float(sys.argv[2])
    COUNTED.mkdir(exist_ok=True)
    for name in sys.argv[1].split(","):
        if name == "pgbench":
            postgresql.install(root)
        # A short first run fills the kernel's caches, and the build-id cache, which perf is spared.
        elapsed(tool_commands()["kinperf record"], root, name, scale / 20)
        # A guest repeats itself, and "bare again" shows how closely.
        for _ in range(1 if IN_GUEST else 5):
            bare = elapsed([], root, name, scale)
            for peer, tool in (tool_commands() | {"bare": []}).items():
                driver.emit(name, peer, elapsed(tool, root, name, scale), bare)


main()
