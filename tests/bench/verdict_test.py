#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Gives tests/bench/run made-up results, and checks which of them fail the run. Prints TAP."""

import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from jobs import JOBS, SCALING_CPUS, SWITCHES, SYSCALLS, TOOLS, Row
from released import RELEASED
from sections import PROGRAMS

Key = tuple[str, str]
Rounds = dict[Key, list[float]]

HUGE = 1e12
# Whole programs take this long bare, so that a percent is a hundredth of it.
PROGRAM_TIME = 1e9
# Rows of the tool that are held to each other, since the release has no figure for them.
UNRELEASED = ("idle-pid", "idle-cgroup", "search-400", "search-4000", "search-idle-400",
              "search-idle-4000")
# The backend's rows, and how many times dearer native perf must be.
BACKEND = {"backend-stat-thread": 20, "backend-stat-switch": 3, "backend-record-thread": 10,
           "backend-read": 1000}
NEWER_TOOL_ROWS = ("record-sample-g", "stat-true")
HOOKS = ("syscall-", "minor-")


def passing_rounds() -> Rounds:
    """kinperf costs what it did in the release, and its peers cost far more."""
    rounds: Rounds = {("cpus-counting", "machine"): [8]}
    for job in JOBS:
        for step in job.steps:
            if isinstance(step, Row):
                rounds |= {(step.label or step.name, peer): [HUGE] for peer in step.peers}
    rounds |= {(row, "perf"): [HUGE] for row in ("record-thread", "record-sample", "adopt-10000",
                                                 *NEWER_TOOL_ROWS)}
    rounds |= {(row, "kinperf"): [100] for row in NEWER_TOOL_ROWS}
    rounds |= {(row, "kinperf"): [HUGE] for row in ("record-thread-B", "record-sample-B")}
    for program in PROGRAMS:
        rounds |= {(program, peer): [0] for peer in ("bare", *TOOLS["stat"], *TOOLS["record"])}
        rounds |= {(program, f"perf {verb}"): [HUGE] for verb in TOOLS}
    for section, figures in RELEASED.items():
        unit = PROGRAM_TIME / 100 if section == "programs" else 1
        rounds |= {key: [figure.value * unit] for key, figure in figures.items()}
    rounds |= {(row, "kinperf"): [1000] for row in UNRELEASED}
    rounds |= {(f"cgroups-{row}", "kinperf-cgroup"): [100] for row in SWITCHES}
    rounds |= {(row, peer): [100] for row, peer in rounds
               if row.startswith("resources-") and peer == "kinperf"}
    rounds |= {("resources-off-cpu", "perf"): [HUGE], ("resources-off-cpu", "kinperf"): [100]}
    for row in BACKEND:
        rounds |= {(row, "perf"): [HUGE], (row, "kinperf"): [100]}
    rounds |= {(f"read-mapped@{cpus}", "kinperf"): [30 * cpus] for cpus in SCALING_CPUS}
    rounds |= {(row, peer): [100] for row, peer in rounds
               if row.startswith(HOOKS) and peer == "kinperf"}
    return rounds | {("read-mapped", "kinperf"): [8 * 30], ("open-close", "kinperf"): [50_000]}


def judge(changes: Rounds, *arguments: str) -> subprocess.CompletedProcess:
    text = ""
    for (row, peer), added in (passing_rounds() | changes).items():
        bare = PROGRAM_TIME if row in PROGRAMS else 0
        text += "".join(f"{row}\t{peer}\t{bare + value}\t{bare}\n" for value in added)
    with tempfile.TemporaryDirectory() as directory:
        kept = Path(directory, "here" if "--here" in arguments else "")
        kept.mkdir(exist_ok=True)
        # A section reads the files of all its jobs, so one of them holds everything.
        holders = {job.section: job for job in JOBS}.values()
        for job in JOBS:
            (kept / f"{job.name}.tsv").write_text(text if job in holders else "")
        return subprocess.run([Path(__file__).with_name("run"), "--report", "--results", directory,
                               *arguments], capture_output=True, text=True)


def expect(changes: Rounds, failures: list[str], *arguments: str) -> str:
    """The run fails for just these ceilings. Returns what it printed."""
    done = judge(changes, *arguments)
    lines = done.stderr.splitlines()
    assert done.returncode == bool(failures), f"status {done.returncode}\n{done.stderr}"
    assert len(lines) == len(failures), done.stderr
    for line, failure in zip(lines, failures):
        assert f": {failure}: " in line and "is past its ceiling" in line, done.stderr
    return done.stdout


def test_the_figures_of_the_release_pass() -> None:
    expect({}, [])


def test_every_row_of_kinperf_has_a_ceiling() -> None:
    rows = {key for key in passing_rounds() if key[1].startswith("kinperf")}
    rows.remove(("open-close-once", "kinperf"))
    # These are what their rows with build ids are held to.
    rows -= {("record-thread-B", "kinperf"), ("record-sample-B", "kinperf")}
    # A test of its own has each of these.
    rows -= {(program, tool) for program in PROGRAMS for tool in (*TOOLS["stat"], *TOOLS["record"])
             if (program, tool) not in RELEASED["programs"]}
    rows = {key for key in rows if key[0] not in UNRELEASED + NEWER_TOOL_ROWS
            and not key[0].startswith(("backend-", "cgroups-", "resources-", *HOOKS))}
    done = judge({key: [100 * HUGE] for key in rows})
    assert done.returncode == 1
    own = {"open-close": "open, join, read, close", "read-mapped": "mapped read, a CPU:",
           **{f"read-mapped@{cpus}": f"mapped read, {cpus} vCPUs:" for cpus in SCALING_CPUS}}
    for row, peer in rows:
        assert f": {own.get(row, f'{row}, {peer}')}" in done.stderr, f"{row} under {peer} has none"


def test_the_backend_is_held_to_shares_of_the_same_program_without_it() -> None:
    for row, share in BACKEND.items():
        expect({(row, "perf"): [100 * share]}, [], "backend")
        expect({(row, "perf"): [100 * share - 1]}, [f"1/{share:,} of native"], "backend")


def test_a_cgroup_is_held_to_a_pid_and_to_half_of_cgroup_mode() -> None:
    expect({("idle-cgroup", "kinperf"): [1101]}, ["-G on 10,000 idle threads: 1.1 of -p's"],
           "cgroups")
    for row in SWITCHES:
        expect({(f"cgroups-{row}", "cgroup"): [200]}, [], "cgroups")
        expect({(f"cgroups-{row}", "cgroup"): [199]}, ["1/2 of cgroup mode's"], "cgroups")


def test_resources_are_held_to_shares_of_what_perf_adds_without_them() -> None:
    for row, peer, least, ceiling in (
        ("thread", "inherit", 1000, "1/10 of inherit's"),
        *((row, "inherit", 100, "inherit's") for row in (*SWITCHES, "new-page-outsider")),
        ("off-cpu", "perf", 500, "1/5 of perf's"),
    ):
        expect({(f"resources-{row}", peer): [least]}, [], "resources")
        expect({(f"resources-{row}", peer): [least - 1]}, [ceiling], "resources")
    for row, task in ("member", "thread"), ("process", "process"):
        expect({(f"resources-memory-{row}", "kinperf"): [257]}, [f"kernel bytes a {task}"],
               "resources")


def test_each_row_of_the_summary_fails_just_past_its_share_of_a_peer() -> None:
    for section, row, peer, least, ceiling in (
        ("counting", "thread", "inherit", 50, "1/50 of inherit's"),
        ("counting", "process", "inherit", 30, "1/30 of inherit's"),
        ("hardware", "hardware-thread", "inherit", 8, "1/8 of inherit's"),
        ("hardware", "hardware-thread", "cgroup", 1 / 6, "6 times cgroup mode's"),
        ("recording", "record-thread", "perf", 25, "1/25 of perf's"),
        ("recording", "record-sample", "perf", 1 / 0.85, "0.85 of perf's"),
        ("recording", "record-sample-g", "perf", 1 / 0.85, "0.85 of perf's"),
        ("hooks", "syscall-outsider-enter", "inherit", 1, "inherit's"),
        ("hooks", "syscall-outsider-both", "inherit", 1, "inherit's"),
        ("hooks", "minor-fault-outsider", "inherit", 1 / 1.46, "1.46 of inherit's"),
        ("startup", "stat-true", "perf", 2, "1/2 of perf's"),
    ):
        [ours] = passing_rounds()[row, "kinperf"]
        expect({(row, peer): [ours * least + 1]}, [], section)
        expect({(row, peer): [ours * least - 1]}, [ceiling], section)


def test_the_summary_has_a_rows_ceiling_and_goal_side_by_side() -> None:
    output = expect({("record-sample", "empty-timer"): [1000]}, [])
    [line] = [line for line in output.partition("## summary")[2].splitlines()
              if line.startswith("| a sample  ")]
    cells = [cell.strip() for cell in line.split("|")[2:-1]]
    assert cells == ["1,873", "0.85 of perf's: 850,000,000,000", "met",
                     "an empty timer's + 300: 1,300", "**missed**"], line


def test_a_members_call_or_fault_is_held_to_inherit() -> None:
    for row in ("syscall-member-enter", "syscall-member-both", "minor-fault-member"):
        expect({(row, "inherit"): [90]}, ["1.1 of inherit's"], "hooks")


def test_a_whole_program_is_held_to_native_perf() -> None:
    for verb, (perf, _, backend, ours) in TOOLS.items():
        for tool in backend, ours:
            expect({("pgbench", perf): [0.02 * PROGRAM_TIME],
                    ("pgbench", tool): [0.03 * PROGRAM_TIME]}, [f"perf {verb}'s"], "programs")


def test_a_call_is_no_dearer_when_all_are_counted() -> None:
    for row in SYSCALLS:
        expect({(f"{row}-all", "kinperf"): [111]}, ["1.1 of that under two events"], "every-call")


def test_a_search_by_name_is_linear_and_then_idle() -> None:
    expect({("search-4000", "kinperf"): [11_001], ("search-idle-4000", "kinperf"): [2001]},
           ["finding 4,000 processes: 11 of 400's", "an idle second with 4,000: 2 of 400's"],
           "export")


def test_a_row_dearer_than_the_release_fails_though_it_beats_its_peers() -> None:
    expect({("switch-across", "kinperf"): [179, 181]}, ["switch-across, kinperf"], "counting")


def test_a_row_within_its_error_passes_and_says_so() -> None:
    output = expect({("switch-across", "kinperf"): [170, 190]}, [], "counting")
    [line] = [line for line in output.splitlines() if "switch-across, kinperf" in line]
    assert "**missed**, within the error" in line, line


def test_a_figure_published_without_an_error_allows_a_little() -> None:
    expect({("read-1", "kinperf"): [1484]}, [], "counting")
    expect({("read-1", "kinperf"): [1520]}, ["read-1, kinperf"], "counting")


def test_a_slower_whole_program_fails() -> None:
    expect({("server", "kinperf stat"): [0.008 * PROGRAM_TIME]}, [], "programs")
    expect({("server", "kinperf stat"): [0.01 * PROGRAM_TIME]}, ["server, kinperf stat, percent"],
           "programs")


def test_the_mapped_read_may_take_60_a_cpu() -> None:
    expect({("read-mapped", "kinperf"): [8 * 60]}, [], "counting")
    expect({("read-mapped", "kinperf"): [8 * 61]}, ["mapped read, a CPU"], "counting")


def test_opening_and_closing_may_cost_what_native_perf_does() -> None:
    native = {("open-close", "inherit"): [999_000, 1_001_000]}
    expect(native | {("open-close", "kinperf"): [1_000_000]}, [], "counting")
    expect(native | {("open-close", "kinperf"): [1_010_000]},
           ["open, join, read, close: inherit's"], "counting")


def test_a_missed_goal_is_reported_and_passes() -> None:
    output = expect({("switch-across", "inherit"): [157 * 5]}, [], "counting")
    [line] = [line for line in output.splitlines() if "1/8 (goal)" in line]
    assert "**missed** |" in line, line
    expect({("switch-across", "inherit"): [157 * 3]},
           ["switch into or out of it: 1/4 of inherit's"], "counting")


def test_a_real_machine_is_held_to_its_peers_and_not_to_the_release() -> None:
    dearer = {("switch-across", "kinperf"): [1000]}
    assert "Not compared with the release" in expect(dearer, [], "--here", "counting")
    expect(dearer | {("switch-across", "cgroup"): [900]},
           ["switch into or out of it: cgroup mode's"], "--here", "counting")


def test_a_missing_result_fails() -> None:
    done = judge({("open-close", "kinperf"): []}, "counting")
    assert done.returncode == 1 and "no result for open-close" in done.stderr, done.stderr


def main() -> bool:
    tests = {name[5:]: test for name, test in globals().items() if name.startswith("test_")}
    failed = False
    print(f"1..{len(tests)}")
    for number, (name, test) in enumerate(tests.items(), 1):
        try:
            test()
            print(f"ok {number} - {name}")
        except AssertionError:
            failed = True
            print(*(f"# {line}" for line in traceback.format_exc().splitlines()), sep="\n")
            print(f"not ok {number} - {name}")
    return failed


sys.exit(main())
