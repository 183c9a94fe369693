# SPDX-License-Identifier: GPL-2.0
"""record --off-cpu: where perf says that a tree waited, and for how long."""
import collections
import os
import re
import signal
import time
from pathlib import Path

from harness import needs_icount, workload
from recordings import RecordingTest

NAPPER = workload("napper")
# Few samples of the clock, which perf is slow to unwind in a guest.
RATE = "-F", 1000
PERIOD_NS = 1_000_000
DWARF = "--call-graph", "dwarf"
FIELDS = "-F", "tid,period,event,ip,sym", "--no-inline"

Wait = collections.namedtuple("Wait", "tid period stack")


def waits_in(script):
    """The samples of offcpu-time, with their functions innermost first."""
    found = re.findall(r"(?m)^ *(\d+) +(\d+) +offcpu-time\S*: *\n((?:\t.*\n)*)", script)
    return [Wait(int(tid), int(period), [frame.split()[1] for frame in frames.splitlines()])
            for tid, period, frames in found]


class OffCpuTest(RecordingTest):
    def waits(self):
        return waits_in(self.perf("script", *FIELDS))


@needs_icount
class Shares(OffCpuTest):
    """A host that stalls the guest within a switch would make the two accounts differ."""

    def setUp(self):
        super().setUp()
        self.keep_clock_from_jumping()

    def reported(self):
        """The nanoseconds that perf report says each function waited, with those that it called."""
        report = self.perf("report", "--stdio", "--sort", "sym", "-g", "none", "--no-inline")
        running, waiting = re.split(r"of event 'offcpu-time(?::u)?'", report)
        self.assertIn("of event 'cpu-clock", running)
        total = int(re.search(r"Event count \(approx.\): (\d+)", waiting)[1])
        return {symbol: float(share) / 100 * total for share, symbol in
                re.findall(r"(?m)^ *([\d.]+)% +[\d.]+% +\[.\] (\S+)", waiting)}

    def assert_as_slept(self, stderr, shown):
        """The two functions have what the workload's own clocks gave them."""
        self.assert_saw_mappings(stderr)
        self.assertEqual(self.closing_line(stderr)[1], 0, stderr)
        three, one = map(int, re.search(r"waited (\d+) (\d+)", stderr).groups())
        both = shown["three_parts"] + shown["one_part"]
        self.assertAlmostEqual(shown["three_parts"] / both, three / (three + one), delta=0.03)
        self.assertAlmostEqual(both / (three + one), 1, delta=0.03)

    def test_frame_pointers_and_the_kernels_reason(self):
        self.start("sh", "-c", f"while {NAPPER} 0; do :; done")
        result = self.record("--off-cpu", "-N", *RATE, NAPPER, 0)
        shown = self.reported()
        self.assert_as_slept(result.stderr, shown)
        self.assertGreater(shown["do_nanosleep"], shown["three_parts"])

    def test_frame_pointers_across_children(self):
        result = self.record("--off-cpu", "--all-user", *RATE, NAPPER, 3)
        self.assert_as_slept(result.stderr, self.reported())

    def test_dwarf_across_children_compressed(self):
        result = self.record("--off-cpu", "-N", *RATE, *DWARF, "-z", NAPPER, 3)
        self.assert_as_slept(result.stderr, self.reported())

    def test_dwarf_for_an_ordinary_user(self):
        self.allow_locked_memory((16 << 20) * os.cpu_count())
        result = self.record("-e", "cpu-clock,offcpu-time", *RATE, *DWARF, self.install(NAPPER), 0,
                             **self.ordinary_user())
        shown = self.reported()
        self.assert_as_slept(result.stderr, shown)
        self.assertNotIn("do_nanosleep", shown)

    def test_to_a_pipe(self):
        """From a pipe, perf report does not add a function's callees to it, so this adds them up."""
        with open(self.dir / "stream", "w") as stream:
            result = self.record("--off-cpu", *RATE, "-o", "-", self.install(NAPPER), 3,
                                 stdout=stream, **self.ordinary_user())
        script = self.command("sh", "-c", 'cat stream | perf script -i - "$@"', "-", *FIELDS)
        shown = collections.Counter()
        for wait in waits_in(script.stdout):
            shown.update(dict.fromkeys(wait.stack, wait.period))
        self.assert_as_slept(result.stderr, shown)


class UnfinishedWaits(OffCpuTest):
    def setUp(self):
        super().setUp()
        for name in "control", "ack":
            os.mkfifo(self.dir / name)
        self.control, self.ack = (open(self.dir / name, "r+b", 0) for name in ("control", "ack"))
        self.addCleanup(self.control.close)
        self.addCleanup(self.ack.close)

    def start_sleepers(self, threads):
        target = self.start_ready(NAPPER, "stay", threads)
        tasks = list(Path(f"/proc/{target.pid}/task").iterdir())
        self.wait_until(lambda: all(re.search("pause|pipe_read", (task / "stack").read_text())
                                    for task in tasks), "all to sleep")
        return target, {int(task.name) for task in tasks} - {target.pid}

    def send(self, command):
        """Gives the times between which it took effect."""
        before = time.monotonic_ns()
        self.control.write(command + b"\n")
        self.assertEqual(self.ack.read(5), b"ack\n\0")
        return before, time.monotonic_ns()

    def test_more_sleepers_than_the_rings_hold(self):
        target, sleepers = self.start_sleepers(60)
        tool = self.start_measuring("record", "--off-cpu", *DWARF, "-m", "64K", "-p", target.pid)
        time.sleep(0.05)
        tool.send_signal(signal.SIGINT)
        stderr = self.finish(tool).stderr
        self.assertEqual(self.closing_line(stderr), (len(sleepers) + 1, 0), stderr)
        self.assertEqual({wait.tid for wait in self.waits() if "never_wakes" in wait.stack},
                         sleepers)

    def test_only_while_enabled(self):
        target, sleepers = self.start_sleepers(1)
        tool = self.start_measuring("record", "--off-cpu", *RATE, "-D", -1, "-p", target.pid,
                                    "--control", "fifo:control,ack")
        least = most = 0
        for ending in b"disable", b"stop":
            time.sleep(0.3)
            start = self.send(b"enable")
            time.sleep(0.1)
            end = self.send(ending)
            least += end[0] - start[1]
            most += end[1] - start[0]
        self.finish(tool)
        periods = [wait.period for wait in self.waits() if wait.tid in sleepers]
        self.assertEqual(len(periods), 2)
        self.assertIn(sum(periods), range(least - 2 * PERIOD_NS, most + 2 * PERIOD_NS))


class Periods(OffCpuTest):
    def test_a_wait_weighs_as_much_as_running(self):
        for options, expected in [
                ([], ["cpu-clock: sample_freq=4000", "offcpu-time: sample_freq=4000"]),
                (["-c", 700_000], ["cpu-clock: sample_period=700000",
                                   "offcpu-time: sample_period=700000"]),
                (["-e", "faults", "-c", 3], ["faults: sample_period=3",
                                             "offcpu-time: sample_freq=4000"]),
                (["-e", "OffCPU-time", "-F", 50], ["OffCPU-time: sample_freq=50"])]:
            self.record("--off-cpu", "--all-user", "-B", *options, "true")
            self.assertEqual(self.perf("evlist", "-F").lower().splitlines(),
                             [line.lower() for line in expected])

    def test_perf_diff_keeps_running_and_waiting_apart(self):
        for _ in range(2):
            self.record("--off-cpu", "--all-user", "-B", *RATE, "sleep", 0.1)
        waiting = self.command("perf", "diff", "-f").stdout.split("Event 'offcpu-time'")[1]
        # A row of the baseline has a difference only if the other recording has its symbol too.
        self.assertRegex(waiting, r"(?m)^ +[\d.]+% +[-+][\d.]+% .*nanosleep")

    def test_other_resources_are_only_counted(self):
        self.assert_refused(["record", "-e", "sleep-time", "true"], "counted but not sampled",
                            "--off-cpu")
