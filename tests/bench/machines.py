# SPDX-License-Identifier: GPL-2.0
"""Runs a job, in a guest or on this machine, and keeps its raw results."""

import os
import platform
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from jobs import Job
from results import BenchError

TOP = Path(__file__).resolve().parents[2]
CGROUPS = [Path(f"/sys/fs/cgroup/kinperf-bench-{name}") for name in ("counted", "uncounted")]


def merge_results(earlier: str, new: str) -> str:
    """Keeps the earlier lines of each row and peer that has not been measured again."""
    def row_and_peer(line: str) -> tuple[str, ...]:
        return tuple(line.split("\t")[:2])

    measured = set(map(row_and_peer, new.splitlines()))
    return "".join(line for line in earlier.splitlines(keepends=True)
                   if row_and_peer(line) not in measured) + new


@dataclass(frozen=True)
class Machine:
    directory: Path
    scale: float
    only: Optional[str]

    def command(self, job: Job) -> list[str]:
        """What runs the job's shell script, which is its last argument."""
        raise NotImplementedError

    def prelude(self) -> list[str]:
        return ["settle=2"]

    def file(self, job: Job) -> Path:
        return self.directory / f"{job.name}.tsv"

    def run(self, job: Job) -> None:
        steps = list(filter(None, (step.command(self.scale, self.only) for step in job.steps)))
        if not steps:
            return
        earlier = self.earlier_results(job)
        cpus = f"printf 'cpus-{job.name}\\tmachine\\t%s\\t0\\n' \"$(getconf _NPROCESSORS_CONF)\""
        script = "\n".join([*self.prelude(), cpus, *steps])
        # Old results must not pass for those of a run that failed.
        if not self.only:
            self.file(job).unlink(missing_ok=True)
        start = time.monotonic()
        done = subprocess.run([*self.command(job), "setarch", "-R", "sh", "-ec", script], cwd=TOP,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            raise BenchError(f"job {job.name} failed with status {done.returncode}; its message "
                             f"is above, and its last results were:\n{done.stdout[-300:]}")
        self.file(job).write_text(merge_results(earlier, done.stdout))
        print(f"{job.name}: {time.monotonic() - start:.0f} s", flush=True)

    def earlier_results(self, job: Job) -> str:
        if not self.only:
            return ""
        if not self.file(job).exists():
            raise BenchError(f"--only needs earlier results of {job.section}; run it without first")
        return self.file(job).read_text()


class Guests(Machine):
    unit = "instructions"

    def prelude(self) -> list[str]:
        # Sleep is free here, so it also outlasts the five seconds for which kfree_rcu() collects.
        return ["tests/bench/quieten", "settle=8"]

    def command(self, job: Job) -> list[str]:
        # An emulator takes seconds over the pause and the delay calibration of each CPU.
        # Even without them, a guest with many CPUs boots more slowly under icount than otherwise.
        return ["tests/vm/run", "--icount", "--kernel", job.kernel, "--cpus", str(job.cpus),
                "--memory", str(job.memory), "--append", "cpu_init_udelay=0 lpj=4000000",
                "--boot-timeout", "900", "--timeout", str(round(3000 * max(1, self.scale))), "--"]


class Here(Machine):
    unit = "nanoseconds"

    def command(self, job: Job) -> list[str]:
        build = TOP / "build" / platform.machine()
        return ["env", f"KINPERF_BUILD={build}", f"PATH={build}/bin:{os.environ['PATH']}",
                "KINPERF_LANE="]

    def prepare(self) -> None:
        if os.geteuid():
            raise BenchError("--here sets priorities and makes cgroups; run it as root")
        if not Path("/dev/kinperf").exists():
            raise BenchError("--here needs the module loaded; load it, or leave out --here")
        if not shutil.which("perf"):
            raise BenchError("--here compares kinperf with perf; install linux-perf")
        for directory in ("user", "tests/bench"):
            subprocess.run(["make", "-s", "-C", directory, f"O={TOP}/build/{platform.machine()}"],
                           cwd=TOP, check=True)

    def run(self, job: Job) -> None:
        try:
            super().run(job)
        finally:
            for cgroup in filter(Path.exists, CGROUPS):
                cgroup.rmdir()
