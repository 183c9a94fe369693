# SPDX-License-Identifier: GPL-2.0
"""Each section's table, and the ceilings and goals that it is held to."""

from itertools import product
from typing import Callable

from jobs import NEW_PAGES, PEERS, SCALING_CPUS, SWITCHES, SYSCALLS, TOOLS
from released import RELEASED
from report import Report, Target, ratio
from results import Figure, Results

TITLES = {
    "thread": "thread create + join",
    "process": "process fork + exit",
    "switch-inside": "switch inside the family",
    "switch-across": "switch into or out of it",
    "switch-outside": "switch between outsiders",
    "fault-member": "member's page fault",
    "fault-outsider": "outsider's page fault",
    "read-1": "read, 1 member (total)",
    "read-10000": "read, 10,000 members (total)",
    "memory-member": "kernel bytes a member",
}
HOOKS = {
    "syscall-member-enter": "member's call, entry counted",
    "syscall-outsider-enter": "outsider's call, entry counted",
    "syscall-member-both": "member's call, entry and exit counted",
    "syscall-outsider-both": "outsider's call, entry and exit counted",
    "minor-fault-member": "member's fault, minor-faults counted",
    "minor-fault-outsider": "outsider's fault, minor-faults counted",
}
PROGRAMS = {
    "build": "parallel build",
    "messaging": "sched messaging",
    "server": "thread-per-request server",
    "script": "script of short commands",
    "pgbench": "pgbench, reconnecting",
}

# What "the same" allows.
SAME = 1.1
# An outsider's fault in release 0.1.0, as a share of inherit's, while minor faults are counted.
RELEASED_MINOR_FAULT = 1.46
# A mapped read may cost this much for each CPU.
MAPPED_READ_A_CPU = 60
# In the scaling section alone, it may also cost this much for the call itself.
MAPPED_READ_A_CALL = 100


def peer_row(results: Results, title: str, row: str, peers: tuple[str, ...]) -> list[object]:
    """Bare, each peer, and kinperf as a share of the first peer."""
    bare = results.bare(row, peers[0])
    return [title, Figure(bare.value) if bare.value else "",
            *(results.added(row, peer) for peer in peers),
            ratio(results.added(row), results.added(row, peers[0]))]


def share(divisor: int, peer: str, figure: Figure) -> dict[str, Figure]:
    return {f"1/{divisor} of {peer}'s": figure * (1 / divisor)}


def counting(results: Results) -> Report:
    added = results.added
    report = Report([["", "bare", "inherit", "inherit per CPU", "cgroup mode", "kinperf",
                      "of inherit"]])
    report.rows += [peer_row(results, title, row, PEERS) for row, title in TITLES.items()]
    for row, title in (("open-close", "open, join, read, close (total)"),
                       ("open-close-once", "the same, only once (total)")):
        ours, inherit = added(row), added(row, "inherit")
        report.rows.append([title, "", inherit, "", "", ours, ratio(ours, inherit)])
    mapped = added("read-mapped") * (1 / added("cpus-counting", "machine").value)
    for title, figure in (("mapped read, a CPU (total)", mapped),
                          ("kernel bytes, first family", added("memory-first")),
                          ("kernel bytes, further family", added("memory-further", "kinperf-16"))):
        report.rows.append([title, "", "", "", "", figure, ""])

    for row, ceiling, goal in ("thread", 50, 100), ("process", 30, 60):
        inherit = added(row, "inherit")
        report.ceiling(f"{TITLES[row]}: cgroup mode's", added(row), added(row, "cgroup"))
        report.headline(TITLES[row], added(row), share(ceiling, "inherit", inherit),
                        share(goal, "inherit", inherit))
    for row, ceiling, goal in ("switch-inside", 3, 5), ("switch-across", 4, 8):
        title, inherit = TITLES[row], added(row, "inherit")
        report.ceiling(f"{title}: cgroup mode's", added(row), added(row, "cgroup"))
        report.ceiling(f"{title}: 1/{ceiling} of inherit's", added(row), inherit * (1 / ceiling))
        report.goal(f"{title}: 1/{goal}", added(row), inherit * (1 / goal))
    ours, inherit = added("switch-outside"), added("switch-outside", "inherit")
    report.ceiling("switch between outsiders: 1.25 of inherit's", ours, inherit * 1.25)
    report.goal("switch between outsiders: 1/2", ours, inherit * 0.5)
    report.goal("outsider's page fault: inherit's", added("fault-outsider"),
                added("fault-outsider", "inherit"))
    report.ceiling("read, 10,000 members: 1.2 of the read with 1", added("read-10000"),
                   added("read-1") * 1.2)
    report.ceiling("read, 10,000 members: 1/1,000 of inherit's", added("read-10000"),
                   added("read-10000", "inherit") * 0.001)
    report.ceiling("open, join, read, close: inherit's", added("open-close"),
                   added("open-close", "inherit"))
    report.ceiling("mapped read, a CPU", mapped, Figure(MAPPED_READ_A_CPU))
    report.goal("mapped read, a CPU", mapped, Figure(40))
    report.ceiling("kernel bytes a member", added("memory-member"), Figure(128))
    report.goal("kernel bytes a member", added("memory-member"), Figure(64))
    return report


def hooks(results: Results) -> Report:
    added = results.added
    report = Report([["", "bare", "inherit", "kinperf", "of inherit"]])
    report.rows += [peer_row(results, title, row, ("inherit", "kinperf"))
                    for row, title in HOOKS.items()]
    for row in ("syscall-outsider-enter", "syscall-outsider-both"):
        inherit = added(row, "inherit")
        report.headline(HOOKS[row], added(row), {"inherit's": inherit},
                        share(2, "inherit", inherit))
    row = "minor-fault-outsider"
    inherit = added(row, "inherit")
    report.headline(HOOKS[row], added(row),
                    {f"{RELEASED_MINOR_FAULT} of inherit's": inherit * RELEASED_MINOR_FAULT},
                    {"inherit's": inherit})
    for row in ("syscall-member-enter", "syscall-member-both", "minor-fault-member"):
        report.ceiling(f"{HOOKS[row]}: {SAME} of inherit's", added(row),
                       added(row, "inherit") * SAME)
    return report


def every_call(results: Results) -> Report:
    report = Report([["", "its own two events", "`syscalls:*`"]])
    for row, title in zip(SYSCALLS, ("member's call", "outsider's call")):
        two, every = results.added(f"{row}-two"), results.added(f"{row}-all")
        report.rows.append([title, two, every])
        report.headline(f"{title} under syscalls:*", every,
                        {f"{SAME} of that under two events": two * SAME}, {})
    return report


def tool_rows(results: Results, tool: str, titles: dict[str, str]) -> list[list[object]]:
    rows: list[list[object]] = [["", f"perf {tool}", f"kinperf {tool}", "of perf's"]]
    for row, title in titles.items():
        ours = results.added(row)
        perf = results.added(row, "perf") if results.has(row, "perf") else None
        rows.append([title, perf or "", ours, ratio(ours, perf) if perf else ""])
    return rows


def recording(results: Results) -> Report:
    added = results.added
    report = Report(tool_rows(results, "record", {
        "record-thread": "thread create + join",
        "record-thread-B": "thread, without build ids",
        "record-sample": "a sample",
        "record-sample-g": "a sample with its call chain",
        "record-sample-B": "a sample, without build ids",
        "record-fds": "fds for events",
        "record-memory-short": "peak KiB, a short recording",
        "record-memory-long": "peak KiB, one five times as long",
    }))
    perf = added("record-thread", "perf")
    report.headline("thread while recording", added("record-thread"), share(25, "perf", perf),
                    share(50, "perf", perf))
    goals = {}
    # Only guests have the module with the empty timer.
    if results.has("record-sample", "empty-timer"):
        floor = added("record-sample", "empty-timer")
        report.rows.append(["an empty timer interrupt", floor, floor, ""])
        goals["an empty timer's + 300"] = floor + 300
    for row, title in ("record-sample", "a sample"), ("record-sample-g", "a sample with its chain"):
        report.headline(title, added(row), {"0.85 of perf's": added(row, "perf") * 0.85}, goals)
    for row, title in ("record-thread", "thread"), ("record-sample", "a sample"):
        report.ceiling(f"{title}: {SAME} of one without build ids", added(row),
                       added(f"{row}-B") * SAME)
    report.ceiling("fds for events", added("record-fds"), Figure(1))
    report.ceiling(f"peak KiB, long: {SAME} of short", added("record-memory-long"),
                   added("record-memory-short") * SAME)
    return report


def startup(results: Results) -> Report:
    report = Report(tool_rows(results, "stat", {"stat-true": "counting `true` (total)"}))
    perf = results.added("stat-true", "perf")
    report.headline("kinperf stat true, start to end", results.added("stat-true"),
                    share(2, "perf", perf), share(5, "perf", perf))
    return report


def backend(results: Results) -> Report:
    report = Report([["", "native", "under `kinperf run`", "of native"]])
    for row, title, divisor in (
        ("stat-thread", "perf stat: thread create + join", 20),
        ("stat-switch", "perf stat: switch inside the family", 3),
        ("record-thread", "perf record: thread create + join", 10),
        ("read", "read, 10,000 members (total)", 1000),
    ):
        native, ours = (results.added(f"backend-{row}", peer) for peer in ("perf", "kinperf"))
        report.rows.append([title, native, ours, ratio(ours, native)])
        report.ceiling(f"{title}: 1/{divisor:,} of native", ours, native * (1 / divisor))
    return report


def adopting(results: Results) -> Report:
    added = results.added
    report = Report(tool_rows(results, "stat", {
        "adopt-10000": "-p on 10,000 threads, start to end",
        "adopt-fds": "fds for events",
        "attach-1000": "ATTACH alone, 1,000 threads",
        "attach-10000": "ATTACH alone, 10,000 threads",
        "per-comm-10000": "--per-comm peak KiB, 10,000 tasks",
        "per-comm-100000": "--per-comm peak KiB, 100,000 tasks",
    }))
    report.ceiling("-p on 10,000 threads: 1/20 of perf's", added("adopt-10000"),
                   added("adopt-10000", "perf") * 0.05)
    report.ceiling("fds for events", added("adopt-fds"), Figure(1))
    report.ceiling(f"ATTACH, 10,000: {10 * SAME:.0f} times 1,000's", added("attach-10000"),
                   added("attach-1000") * (10 * SAME))
    report.ceiling(f"--per-comm, 100,000 tasks: {SAME} of 10,000's", added("per-comm-100000"),
                   added("per-comm-10000") * SAME)
    return report


def families(results: Results) -> Report:
    peers = ("inherit", "kinperf", "kinperf-4", "kinperf-16", "kinperf-own-counts")

    def added(row: str, peer: str = "kinperf") -> Figure:
        return results.added(f"families-{row}", peer)

    report = Report([["", "inherit", "1 family", "4", "16", "1, with own counts"]])
    report.rows += [[TITLES[row], *(added(row, peer) for peer in peers)] for row in SWITCHES]
    crowded, alone = added("switch-outside-10000"), added("switch-outside")
    report.rows.append(["the same, with 10,000 members", "", crowded, "", "", ""])
    for row in ("switch-inside", "switch-across"):
        report.ceiling(f"own counts, {TITLES[row]}: inherit's", added(row, "kinperf-own-counts"),
                       added(row, "inherit"))
    report.ceiling(f"outsiders, 16 families: {SAME} of 1's", added("switch-outside", "kinperf-16"),
                   alone * SAME)
    report.ceiling(f"outsiders, 10,000 members: {SAME} of 1's", crowded, alone * SAME)
    return report


def cgroups(results: Results) -> Report:
    added = results.added
    report = Report([["", "cgroup mode", "kinperf by pid", "kinperf by cgroup", "of cgroup mode"]])
    for row in SWITCHES:
        perf, by_pid, ours = (added(f"cgroups-{row}", peer)
                              for peer in ("cgroup", "kinperf", "kinperf-cgroup"))
        report.rows.append([TITLES[row], perf, by_pid, ours, ratio(ours, perf)])
        report.ceiling(f"{TITLES[row]}: 1/2 of cgroup mode's", ours, perf * 0.5)
    by_pid, ours = added("idle-pid"), added("idle-cgroup")
    report.rows.append(["stat on 10,000 idle threads (total)", "", by_pid, ours, ""])
    report.ceiling(f"-G on 10,000 idle threads: {SAME} of -p's", ours, by_pid * SAME)
    return report


def resources(results: Results) -> Report:
    def added(row: str, peer: str = "kinperf") -> Figure:
        return results.added(f"resources-{row}", peer)

    report = Report([["", "bare", "perf", "kinperf", "of perf's"]])
    titles = TITLES | {"new-page-member": "member's fault on a new page",
                       "new-page-outsider": "outsider's fault on a new page"}
    for row in ("thread", "process", *SWITCHES, *NEW_PAGES):
        title = titles[row]
        report.rows.append(peer_row(results, title, f"resources-{row}", ("inherit", "kinperf")))
        if row == "thread":
            report.ceiling(f"{title}: 1/10 of inherit's", added(row), added(row, "inherit") * 0.1)
        else:
            hold_to = report.goal if row in ("process", "new-page-member") else report.ceiling
            hold_to(f"{title}: inherit's", added(row), added(row, "inherit"))
    for row, title in (("memory-member", "kernel bytes a thread"),
                       ("memory-process", "kernel bytes a process")):
        report.rows.append([title, "", "", added(row), ""])
        report.ceiling(title, added(row), Figure(256))
    title = "a switch, recorded with its stack"
    report.rows.append(peer_row(results, title, "resources-off-cpu", ("perf", "kinperf")))
    report.ceiling(f"{title}: 1/5 of perf's", added("off-cpu"), added("off-cpu", "perf") * 0.2)
    return report


def hardware(results: Results) -> Report:
    peers = ("inherit", "cgroup", "kinperf")
    report = Report([["", "bare", "inherit", "cgroup mode", "kinperf", "of inherit"]])
    for name in ("thread", *SWITCHES):
        row = f"hardware-{name}"
        report.rows.append(peer_row(results, TITLES[name], row, peers))
        inherit, cgroup, ours = (results.added(row, peer) for peer in peers)
        if name == "thread":
            report.headline("thread with hardware events", ours,
                            share(8, "inherit", inherit) | {"6 times cgroup mode's": cgroup * 6},
                            {"cgroup mode's": cgroup})
        else:
            report.ceiling(f"{TITLES[name]}: inherit's", ours, inherit)
            report.ceiling(f"{TITLES[name]}: cgroup mode's", ours, cgroup)
    return report


def export(results: Results) -> Report:
    report = Report([["", "few", "many"]])
    for title, row, sizes, factor in (
        ("a scrape of {} members", "scrape", (10, 10_000), SAME),
        ("comm: finding {} processes", "search", (400, 4000), 10 * SAME),
        ("comm: an idle second with {}", "search-idle", (400, 4000), 2),
    ):
        few, many = (results.added(f"{row}-{size}") for size in sizes)
        report.rows.append([title.format("{:,} or {:,}".format(*sizes)) + " (total)", few, many])
        report.ceiling(title.format(f"{sizes[1]:,}") + f": {factor:.3g} of {sizes[0]}'s", many,
                       few * factor)
    return report


def extrapolate(figures: list[Figure], cpus: int) -> Figure:
    """Along the line through the two largest guests."""
    slope = (figures[-1].value - figures[-2].value) / (SCALING_CPUS[-1] - SCALING_CPUS[-2])
    return Figure(figures[-1].value + slope * (cpus - SCALING_CPUS[-1]))


def scaling(results: Results) -> Report:
    titles = TITLES | {"read": "read (total)", "read-mapped": "mapped read (total)",
                       "memory-first": "kernel bytes, first family",
                       "memory-further": "kernel bytes, further family"}
    report = Report([["", *(f"{cpus} vCPUs" for cpus in SCALING_CPUS), "512, on paper"]])
    for row, title in titles.items():
        for peer, text in (("kinperf", title), ("kinperf-16", title),
                           ("inherit-per-cpu", "- under inherit per CPU")):
            if results.has(f"{row}@{SCALING_CPUS[0]}", peer):
                figures = [results.added(f"{row}@{cpus}", peer) for cpus in SCALING_CPUS]
                grows = peer != "kinperf" or row not in TITLES
                report.rows.append([text, *figures, extrapolate(figures, 512) if grows else ""])
    for cpus in SCALING_CPUS:
        report.ceiling(f"mapped read, {cpus} vCPUs", results.added(f"read-mapped@{cpus}"),
                       Figure(MAPPED_READ_A_CALL + cpus * MAPPED_READ_A_CPU))
    return report


def programs(results: Results) -> Report:
    report = Report([["", *PROGRAMS.values()]])
    report.rows.append(["bare, millions", *(results.bare(row, "bare") * 1e-6 for row in PROGRAMS)])
    for tool in ("bare", *TOOLS["stat"], *TOOLS["record"]):
        report.rows.append(["bare again" if tool == "bare" else tool,
                            *(f"{results.slowdown(row, tool):+.2f}%" for row in PROGRAMS)])
    for (row, title), (perf, _, *ours) in product(PROGRAMS.items(), TOOLS.values()):
        # How far two bare runs differ stands in for the error of a single round.
        error = abs(results.slowdown(row, "bare"))
        for tool in ours:
            report.ceiling(f"{title}, {tool}, percent: {perf}'s",
                           Figure(results.slowdown(row, tool), error, decimals=2),
                           Figure(results.slowdown(row, perf), decimals=2))
    return report


def against_release(section: str, results: Results) -> list[Target]:
    """A ceiling for each of kinperf's rows. Whole programs are compared by their slowdowns."""
    targets = []
    for (row, peer), released in RELEASED.get(section, {}).items():
        if section == "programs":
            targets.append(Target(f"{row}, {peer}, percent",
                                  Figure(results.slowdown(row, peer), decimals=2),
                                  Figure(released.value, released.error, decimals=2)))
        else:
            targets.append(Target(f"{row}, {peer}", results.added(row, peer), released))
    return targets


SECTIONS: dict[str, Callable[[Results], Report]] = {
    section.__name__.replace("_", "-"): section
    for section in (counting, hooks, every_call, recording, startup, backend, adopting, families,
                    cgroups, resources, hardware, export, scaling, programs)
}
