# SPDX-License-Identifier: GPL-2.0
"""What is measured: each job is one guest, and each of its steps prints raw results."""

import shlex
from dataclasses import dataclass
from typing import Optional

INHERITS = ("inherit", "inherit-per-cpu")
PEERS = (*INHERITS, "cgroup", "kinperf")
SWITCHES = ("switch-inside", "switch-across", "switch-outside")
NEW_PAGES = ("new-page-member", "new-page-outsider")
SYSCALLS = ("syscall-member", "syscall-outsider")
ONE_CALL = "syscalls:sys_enter_getppid"
# The ways to count and to sample a whole program.
TOOLS = {verb: (f"perf {verb}", f"perf {verb}, cgroup mode", f"kinperf run perf {verb}",
                f"kinperf {verb}") for verb in ("stat", "record")}
SCALING_CPUS = (2, 8, 64)
MANY = 10_000
# What `kinperf stat --resources` counts.
WITH_RESOURCES = ("task-clock,context-switches,cpu-migrations,page-faults,user-clock,system-clock,"
                  "runqueue-time,iowait-time,sleep-time,read-bytes,write-bytes,disk-read-bytes,"
                  "disk-write-bytes,rss,peak-rss")


@dataclass(frozen=True)
class Row:
    """A run of the C program."""

    name: str
    peers: tuple[str, ...]
    rounds: int = 2
    operations: int = 1000
    members: int = 1
    label: str = ""
    events: str = ""

    def command(self, scale: float, only: Optional[str]) -> str:
        peers = [peer for peer in self.peers if peer.startswith(only or "")]
        if not peers:
            return ""
        words = [self.name, "--peers", ",".join(peers), "--rounds", str(self.rounds)]
        words += ["--operations", str(max(1, round(self.operations * scale)))]
        words += ["--members", str(self.members), "--label", self.label or self.name]
        words += ["--events", self.events] if self.events else []
        return '"$KINPERF_BUILD/bench/measure" --settle "$settle" ' + shlex.join(words)


@dataclass(frozen=True)
class Script:
    """A run of a Python file that drives perf and kinperf themselves."""

    file: str
    argument: str

    def command(self, scale: float, only: Optional[str]) -> str:
        if only:
            return ""
        return f"/usr/bin/python3 -B tests/bench/{self.file} {self.argument} {scale}"


@dataclass(frozen=True)
class Job:
    name: str
    section: str
    cpus: int
    steps: list[Row | Script]
    kernel: str = "6.12"
    memory: int = 2048


def hardware_job() -> Job:
    peers, events = ("inherit", "cgroup", "kinperf"), "cycles,instructions"
    rows = [Row("thread", peers, 24, 250, label="hardware-thread", events=events)]
    rows += [Row(name, peers, 4, label=f"hardware-{name}", events=events) for name in SWITCHES]
    return Job("hardware", "hardware", 2, rows, kernel="arm64")


def resources_job() -> Job:
    """Native perf has no resources, so it counts its four plain events."""
    steps: list[Row | Script] = []
    for name, rounds, operations in (("thread", 6, 250), ("process", 4, 100),
                                     *((name, 3, 2000) for name in (*SWITCHES, *NEW_PAGES))):
        steps += [Row(name, (peer,), rounds, operations, label=f"resources-{name}", events=events)
                  for peer, events in (("inherit", ""), ("kinperf", WITH_RESOURCES))]
    for name, label, members in (("memory-adopted", "memory-member", MANY),
                                 ("memory-adopted-processes", "memory-process", 2000)):
        steps.append(Row(name, ("kinperf",), members=members, label=f"resources-{label}",
                         events=WITH_RESOURCES))
    return Job("resources", "resources", 2, steps)


def hooks_jobs() -> list[Job]:
    """Events whose hooks in the kernel are run by every task of the machine."""
    peers = ("inherit", "kinperf")

    def calls(label: str, peers: tuple[str, ...], events: str) -> list[Row | Script]:
        return [Row(name, peers, 2, 20_000, label=f"{name}-{label}", events=events)
                for name in SYSCALLS]

    return [
        Job("hooks", "hooks", 1, [
            *calls("enter", peers, ONE_CALL),
            *calls("both", peers, "syscalls:sys_*_getppid"),
            *(Row(name, peers, 2, 8000, label=f"minor-{name}", events="minor-faults")
              for name in ("fault-member", "fault-outsider")),
        ]),
        Job("every-call", "every-call", 1, [
            *calls("two", ("kinperf",), "syscalls:sys_*_getppid"),
            *calls("all", ("kinperf",), "syscalls:*"),
        ]),
    ]


def scaling_job(cpus: int) -> Job:
    """On arm64, because under icount an x86 guest with many vCPUs is slow to boot."""
    kinperf = ("kinperf",)

    def row(name: str, peers: tuple[str, ...], *sizes: int) -> Row:
        return Row(name, peers, *sizes, label=f"{name}@{cpus}")

    return Job(f"scaling-{cpus}", "scaling", cpus, kernel="arm64", steps=[
        Row("thread-undeferred", kinperf, 8, 500, label=f"thread@{cpus}"),
        Row("thread-undeferred", ("inherit-per-cpu",), 2, 20, label=f"thread@{cpus}"),
        *(row(name, kinperf, 3, 10_000) for name in SWITCHES),
        row("read", ("inherit-per-cpu", "kinperf"), 1, 100),
        row("read-mapped", kinperf, 1),
        Row("memory-adopted", kinperf, members=MANY, label=f"memory-member@{cpus}"),
        row("memory-member", ("inherit-per-cpu",), 1, 1, 100),
        row("memory-first", kinperf),
        row("memory-further", ("kinperf-16",)),
    ])


# The longest come first, so that both guests finish at about the same time.
JOBS = [
    scaling_job(SCALING_CPUS[-1]),
    Job("programs-a", "programs", 8, [Script("programs.py", "script")]),
    Job("programs-b", "programs", 8, [Script("programs.py", "build,messaging,server")]),
    Job("programs-c", "programs", 8, [Script("programs.py", "pgbench")]),
    Job("adopting", "adopting", 1, [
        Row("attach", ("kinperf",), members=1000, label="attach-1000"),
        Row("attach", ("kinperf",), members=MANY, label="attach-10000"),
        Script("tools.py", "adopt,per-comm"),
    ]),
    Job("recording", "recording", 8, [Script("recording.py", "threads,samples,resources")]),
    Job("startup", "startup", 2, [Script("startup.py", "stat")]),
    Job("backend", "backend", 8, [Script("backend.py", "stat,record,read")]),
    Job("births", "counting", 8, [
        Row("thread", INHERITS, 3, 2000),
        Row("thread", ("cgroup", "kinperf"), 16, 2000),
        Row("process", INHERITS, 2, 1000),
        Row("process", ("cgroup", "kinperf"), 6, 1000),
        *(Row(name, PEERS, operations=8000) for name in ("fault-member", "fault-outsider")),
    ]),
    Job("counting", "counting", 8, [
        Row("memory-first", ("kinperf",)),
        Row("memory-further", ("kinperf-16",)),
        Row("memory-adopted", ("kinperf",), members=MANY, label="memory-member"),
        Row("memory-member", (*INHERITS, "cgroup"), members=300),
        *(Row(name, (*INHERITS, "cgroup"), operations=2000) for name in SWITCHES),
        *(Row(name, ("kinperf",), 8, 2000) for name in SWITCHES),
        Row("read", PEERS, label="read-1"),
        Row("read-mapped", ("kinperf",)),
        Row("open-close", ("inherit", "kinperf"), 3, 1000),
        Row("open-close", ("inherit", "kinperf"), 3, 1, label="open-close-once"),
        Row("read", INHERITS, 1, 4, MANY, "read-10000"),
        Row("read", ("cgroup", "kinperf"), 1, 1000, MANY, "read-10000"),
    ]),
    *(scaling_job(cpus) for cpus in SCALING_CPUS[:-1]),
    Job("families", "families", 2, [
        *(Row(name, ("inherit", "kinperf", "kinperf-4", "kinperf-16", "kinperf-own-counts"),
              4, label=f"families-{name}") for name in SWITCHES),
        Row("switch-outside", ("kinperf",), 4, 1000, MANY, "families-switch-outside-10000"),
    ]),
    resources_job(),
    Job("off-cpu", "resources", 2, [Script("recording.py", "off-cpu")]),
    Job("cgroup-switches", "cgroups", 2, [
        Row(name, ("cgroup", "kinperf", "kinperf-cgroup"), 4, 2000, label=f"cgroups-{name}")
        for name in SWITCHES
    ]),
    Job("cgroup-idle", "cgroups", 1, [Script("tools.py", "cgroup")]),
    Job("export", "export", 1, [Script("tools.py", "export,search")]),
    hardware_job(),
    *hooks_jobs(),
]
