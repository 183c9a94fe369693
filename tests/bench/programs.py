# SPDX-License-Identifier: GPL-2.0
"""programs.py NAME,... SCALE: times whole programs, bare and under each tool."""

import os
import shlex
import sys
import time
from pathlib import Path

import driver
import stage
from driver import IN_GUEST, MEASURE, SCRATCH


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
        "script": repeat(10_000, "/usr/bin/true"),
    }


def elapsed(tool: list[str], root: Path, script: str) -> float:
    """Guest CPUs share one clock, which would run several times too fast for each busy one."""
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if IN_GUEST else []
    command = [*tool, *pin, MEASURE, "elapsed", str(root), "sh", "-ec", script]
    # Both tools leave hooks in the kernel for a second, whose removal must not land in this run.
    time.sleep(2)
    nanoseconds = float(driver.finish(driver.start(command)))
    if "stat" in tool:
        driver.check_counts(command)
    elif tool:
        driver.count_samples(command)
    return nanoseconds


def main() -> None:
    root = Path("/")
    if IN_GUEST:
        root = SCRATCH / "root"
        stage.unpack(root, MEASURE)
        Path(f"{root}{SCRATCH}").mkdir(parents=True)
    tools = {f"{tool} {verb.__name__}": [*verb(tool), "--"]
             for verb in (driver.stat, driver.record) for tool in ("perf", "kinperf")}
    for name in sys.argv[1].split(","):
        scale = float(sys.argv[2])
        script = shell_commands(scale)[name]
        # A short first run fills the kernel's caches.
        elapsed([], root, shell_commands(scale / 20)[name])
        # A guest repeats itself, and "bare again" shows how closely.
        for _ in range(1 if IN_GUEST else 5):
            bare = elapsed([], root, script)
            for peer, tool in (tools | {"bare": []}).items():
                driver.emit(name, peer, elapsed(tool, root, script), bare)


main()
