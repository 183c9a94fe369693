# SPDX-License-Identifier: GPL-2.0
"""stat with more events than the arm64 lane's PMU has counters, against exact runs and perf."""
import os
from pathlib import Path

from breakdowns import parse
from counting import SPEND, StatTest, counts_of, needs_perf, rows_of
from harness import needs_pmu

# r8 and r11 are arm64's codes for instructions and cycles, and r3c for stalls.
EVENTS = """instructions:u cycles:u instructions:k cycles:k instructions cycles r8:u r11:u r8:k r11:k
    r8 r11 r3c""".split()
THIRTEEN = "-e", ",".join(EVENTS)
TURNS = 400_000_000
# Two turns and an empty one make a round, so each event has a third, less the changes of turn.
SHARES = 15, 50


@needs_pmu
class Sharing(StatTest):
    def setUp(self):
        """All run on one CPU, since the emulator gives each the instructions of the others too."""
        self.addCleanup(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, {0})
        super().setUp()

    def exact(self, *steps):
        row, = rows_of(self.stat("-e", "instructions:uD", SPEND, *steps))
        self.assertEqual(row[4], "100.00")
        return int(row[0])

    def test_thirteen_events_get_their_share_and_a_close_estimate(self):
        text = self.stat(*THIRTEEN, SPEND, "loop", TURNS)
        shares = {row[2]: float(row[4]) for row in rows_of(text)}
        estimate, exact = counts_of(text)["instructions:u"], self.exact("loop", TURNS)
        print(f"# {estimate:.0f} for {exact}; shares {min(shares.values())}-{max(shares.values())}%")
        self.assertEqual(list(shares), EVENTS)
        for share in shares.values():
            self.assert_between(share, *SHARES)
        self.assert_near(estimate, exact, 0.03)
        self.assertNotIn("kinperf:", text)

    def test_a_group_runs_together(self):
        events = ",".join([*EVENTS[6:11], "{instructions:u,cycles:u}", *EVENTS[2:6]])
        rows = {row[2]: row for row in rows_of(self.stat("-e", events, SPEND, "loop", TURNS // 3))}
        self.assertEqual(rows["instructions:u"][3], rows["cycles:u"][3])
        self.assert_between(float(rows["cycles:u"][4]), 10, 90)
        self.assertEqual(rows["instructions:u"][6], "insn per cycle")

    def test_intervals_and_rows_agree_with_an_exact_run(self):
        script = "sh", "-c", f"{SPEND} loop {TURNS} & {SPEND} loop {TURNS // 2}; wait"
        exact = self.exact("loop", TURNS)

        def estimates(*options):
            lines = parse(self.kinperf("stat", "-j", *THIRTEEN, *options).stderr)
            return [float(line["counter-value"]) for line in lines
                    if line["event"] == "instructions:u" and line["event-runtime"]]

        first, second, *_ = estimates("--per-process", *script)
        self.assert_near(first, exact, 0.03)
        self.assert_near(second, exact / 2, 0.03)
        intervals = estimates("-I", 300, SPEND, "loop", TURNS)
        self.assertGreater(len(intervals), 1)
        self.assert_near(sum(intervals), exact, 0.05)

    @needs_perf
    def test_perf_gets_a_share(self):
        self.stat(*THIRTEEN, "perf", "stat", "-x,", "-o", "theirs", "-e", "instructions:u", SPEND,
                  "loop", TURNS)
        row, = rows_of((self.dir / "theirs").read_text())
        print(f"# perf counted {row[4]}% of the time")
        self.assertGreater(float(row[4]), 10)
        self.assert_near(float(row[0]), self.exact("loop", TURNS), 0.05)

    def test_turns_go_on_after_hotplug(self):
        online = Path("/sys/devices/system/cpu/cpu1/online")
        if not online.exists():
            self.skipTest("needs a CPU that can go offline")
        steps = "cpu", 1, "loop", TURNS
        self.addCleanup(online.write_text, "1")
        tool = self.start_ready("kinperf", "stat", "-x,", *THIRTEEN, SPEND, "say", "ready", "hear", "-",
                                *steps)
        self.stall(self.outsider)
        for state in "01":
            online.write_text(state)
        text = self.finish(tool, input="\n").stderr
        for row in rows_of(text):
            self.assert_between(float(row[4]), *SHARES)
        self.assert_near(counts_of(text)["instructions:u"], self.exact(*steps), 0.03)
