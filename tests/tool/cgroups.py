# SPDX-License-Identifier: GPL-2.0
"""What the tests of cgroups as targets share."""
import subprocess
from pathlib import Path

from harness import CGROUPS, is_sleeping, workload

JOBS = workload("jobs")


def move(process: subprocess.Popen, cgroup: Path) -> None:
    (cgroup / "cgroup.procs").write_text(str(process.pid))


def create_anew(cgroup: Path) -> None:
    """As systemd does at a unit's restart."""
    cgroup.rmdir()
    cgroup.mkdir()


def usage_ms(cgroup: Path) -> float:
    """The cgroup's own account of CPU time."""
    figures = dict(map(str.split, (cgroup / "cpu.stat").read_text().splitlines()))
    return int(figures["usage_usec"]) / 1000


def let_perf_find_cgroups() -> None:
    """It finds none until a controller has been switched once."""
    for change in "+pids", "-pids":
        (CGROUPS / "cgroup.subtree_control").write_text(change)


def is_asleep(pid: int) -> bool:
    """All threads at once: between two looks, one may wake another and then go to sleep itself."""
    before = activity(pid)
    return all(map(is_sleeping, Path(f"/proc/{pid}/task").iterdir())) and activity(pid) == before


def activity(pid: int) -> tuple[int, int]:
    """How often a process's threads have gone to sleep, and how often they have called read()."""
    sleeps = reads = 0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        text = (thread / "status").read_text() + (thread / "io").read_text()
        figures = dict(line.split(":", 1) for line in text.splitlines())
        sleeps += int(figures["voluntary_ctxt_switches"])
        reads += int(figures["syscr"])
    return sleeps, reads
