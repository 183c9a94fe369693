# SPDX-License-Identifier: GPL-2.0
"""stat with a PMU, and with its counters really taken by native pinned events."""
import json
import os

from counting import SPEND, StatTest, counts_of, needs_perf, rows_of
from harness import needs_pmu, workload

TURNS = 20_000_000


@needs_pmu
class Hardware(StatTest):
    def start_hog(self, leave_free):
        return self.start_ready(workload("hog"), leave_free)

    def test_defaults_have_ipc_and_details_add_cache_events(self):
        text = self.stat("-d", SPEND, "loop", TURNS)
        rows = {row[2]: row for row in rows_of(text)}
        self.assertEqual(list(rows)[4:8], ["cycles", "instructions", "branches", "branch-misses"])
        self.assertIn("L1-dcache-loads", text)
        self.assertEqual((rows["cycles"][6], rows["instructions"][6]), ("GHz", "insn per cycle"))
        self.assertAlmostEqual(float(rows["instructions"][5]),
                               int(rows["instructions"][0]) / int(rows["cycles"][0]), delta=0.006)
        self.assertRegex(self.kinperf("list", "hw").stdout, r"instructions +\[Hardware event\]")

    def test_a_default_tree_stays_narrow_and_says_what_has_no_column(self):
        grid, totals = self.kinperf("stat", "--tree", SPEND,
                                    env={**os.environ, "COLUMNS": "80"}).stderr.split("\n\n")[1:3]
        self.assertLessEqual(max(map(len, grid.splitlines())), 80, grid)
        self.assertIn("name the other events with -e", grid)
        self.assertIn("branches", totals)

    @needs_perf
    def test_instructions_agree_with_perf(self):
        arguments = ["stat", "-x,", "-e", "instructions:u", SPEND, "loop", TURNS, "spread", 3]
        ours, theirs = (counts_of(self.command(tool, *arguments).stderr)["instructions:u"]
                        for tool in ("kinperf", "perf"))
        print(f"# instructions: {ours:.0f}; perf: {theirs:.0f}")
        self.assertGreater(theirs, TURNS)
        self.assert_near(ours, theirs, 0.001)

    def test_defaults_are_those_that_fit(self):
        self.tell(self.start_hog(leave_free=1))
        text = self.stat(SPEND)
        self.assertGreater(counts_of(text)["cycles"], 0)
        self.assertNotIn("instructions", counts_of(text))
        self.assertIn("no counter is free for instructions", text)

    def test_a_named_event_that_does_not_fit_and_takes_no_turns_is_refused(self):
        self.tell(self.start_hog(leave_free=1))
        self.assert_refused(["stat", "-e", "cycles:D,instructions", SPEND],
                            "'instructions'", "does not fit", "has :D")

    def test_counters_taken_in_mid_run(self):
        hog = self.start_hog(leave_free=0)
        arguments = ["-e", "task-clock,cycles,instructions,cycles:uD", SPEND, "burn", 20, "say", "ready",
                     "hear", "-", "burn", 30]
        tools = [self.start_ready("kinperf", "stat", *options, *arguments)
                 for options in ([], ["-x,"], ["-j", "-I", 5])]
        self.tell(hog)
        table, fields, objects = (self.finish(tool).stderr for tool in tools)

        for text in table, fields, objects:
            for event in "cycles", "instructions":
                self.assertRegex(text, rf"'{event}' was counted for [\d.]+% .* failure on CPU .*;")
        self.assertRegex(table, r"\d +instructions +\([\d.]+%\)\n")
        clock, *failed = rows_of(fields)
        self.assertEqual(clock[4], "100.00")
        for row in failed:
            self.assert_between(float(row[4]), 10, 60)
            self.assertAlmostEqual(float(row[4]), 100 * int(row[3]) / int(clock[3]), delta=0.01)
            self.assertEqual(row[5:], ["", ""])
        rows = [json.loads(line) for line in objects.splitlines() if line.startswith("{")]
        self.assertIn(("instructions", "<not counted>", 0),
                      [(row["event"], row["counter-value"], row["pcnt-running"]) for row in rows])
