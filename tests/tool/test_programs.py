# SPDX-License-Identifier: GPL-2.0
"""By name and in the tree, counts go to the program that made them; and how a tree is laid out."""
import os
import re

from actors import ACTOR, CALLS
from breakdowns import BreakdownTest, named_counts, outline, parse, sums
from counting import SPEND, counts_of, needs_perf
from harness import workload

CHAIN = "call 100 become ./second call 20 become ./third call 3 exit"
# Each child makes two calls as a copy of the actor, and then becomes a job.
BUILD = "call 1 fork 3 { call 2 become ./job call 10 fork 1 { become ./aide call 5 exit } exit }"


class Execs(BreakdownTest):
    def setUp(self):
        super().setUp()
        self.add_programs("second", "third", "job", "aide")

    def test_an_exec_closes_one_row_and_opens_the_next(self):
        self.assertEqual(named_counts(self.rows("--per-comm", CHAIN)),
                         [("actor", 100), ("second", 20), ("third", 3)])
        self.assertEqual(outline(self.rows("--tree", CHAIN)),
                         [(0, "actor", 1, 100, 123), (1, "second", 1, 20, 23), (2, "third", 1, 3, 3)])

    def test_processes_and_threads_keep_whole_lives(self):
        for view in "--per-process", "--per-thread":
            self.assertEqual(named_counts(self.rows(view, CHAIN)), [("third", 123)])

    def test_from_a_fork_to_an_exec_is_the_parents_and_makes_no_row(self):
        self.assertEqual(outline(self.rows("--tree", BUILD)),
                         [(0, "actor", 1, 7, 52), (1, "job", 3, 30, 45), (2, "aide", 3, 15, 15)])
        table = self.kinperf("stat", "--per-comm", "-e", CALLS, ACTOR, *BUILD.split()).stderr
        self.assertRegex(table, r"\n job \(3 tasks\) +30\n aide \(3 tasks\) +15\n actor +7\n\n")

    def test_a_program_that_starts_itself_again_keeps_its_row(self):
        script = f"call 1 become {ACTOR} call 2 fork 1 {{ become {ACTOR} call 4 exit }} exit"
        self.assertEqual(outline(self.rows("--tree", script, "--no-argv")),
                         [(0, "actor", 1, 3, 7), (1, "actor", 1, 4, 4)])

    def test_a_thread_that_execs_ends_the_program_of_all_threads(self):
        script = "call 10 thread 1 { call 5 become ./second call 1 exit }"
        self.assertEqual(outline(self.rows("--tree", script)),
                         [(0, "actor", 1, 15, 16), (1, "second", 1, 1, 1)])

    def test_a_program_that_spans_intervals_is_split_at_the_exec(self):
        actor = self.start_actor()
        stats = [self.start_stat(actor, view, "-I", 50) for view in ("--per-comm", "--tree")]

        def wait_for(calls):
            for stat in stats:
                self.wait_until(lambda: sums(parse(stat.report.read_text().rpartition("\n")[0]))
                                .total() == calls, "an interval")

        self.tell(actor, "call 30")
        wait_for(30)
        print("call 4 become ./second call 200", file=actor.stdin, flush=True)
        wait_for(234)
        self.tell(actor, "call 1")
        for stat in stats:
            rows = self.finish_stat(stat)
            self.assertEqual(sums(rows), {"actor": 34, "second": 201})
            self.assertEqual([row["thread"].split("-")[0] for row in rows
                              if row["interval"] == rows[-1]["interval"]], ["second"])

    def test_execs_during_listings_neither_lose_nor_misplace_a_count(self):
        actor = self.start_actor()
        stats = [self.start_stat(actor, view, "-I", 20) for view in ("--per-comm", "--tree")]
        print("become ./second call 2 become ./third call 3 " * 8, file=actor.stdin, flush=True)
        self.wait_until(lambda: all(sums(parse(stat.report.read_text().rpartition("\n")[0]))
                                    .total() >= 40 for stat in stats), "the last exec")
        for stat in stats:
            self.assertEqual(sums(self.finish_stat(stat)), {"second": 16, "third": 24})

    @needs_perf
    def test_a_programs_faults_are_what_perf_counts_for_it_alone(self):
        program = SPEND, "touch", 300
        alone = counts_of(self.command("perf", "stat", "-x,", "-e", "faults", *program).stderr)
        rows = parse(self.kinperf("stat", "-j", "--per-comm", "-e", "faults", ACTOR, "touch", 2000,
                                  "become", *program).stderr)
        faults = sums(rows, "faults")
        # Where the libraries are mapped, and so how many faults they take, differs between runs.
        self.assertAlmostEqual(faults["spend"], alone["faults"], delta=15)
        self.assertGreater(faults["actor"], 2000)

    def test_with_an_older_module_it_says_what_the_rows_mean(self):
        older = {**os.environ, "LD_PRELOAD": workload("other_module"), "OTHER_FEATURES": "3"}
        text = self.kinperf("stat", "-j", "--per-comm", "-e", CALLS, ACTOR, *CHAIN.split(),
                            env=older).stderr
        self.assertIn("go to its last program", text)
        self.assertEqual(named_counts(parse(text)), [("third", 123)])


class Layout(BreakdownTest):
    def tree(self, depth, *options, columns=80):
        script = ["fork", 1, "{"] * depth + ["}"] * depth
        text = self.kinperf("stat", "--tree", "--no-argv", *options, ACTOR, *script,
                            env={**os.environ, "COLUMNS": str(columns)}).stderr
        return text.split("\n\n")[1].splitlines()

    def test_a_deeper_tree_has_no_longer_lines(self):
        shallow, deep = self.tree(12, "-e", "cs"), self.tree(60, "-e", "cs")
        # A digit more in the counts or the pids.
        self.assertLessEqual(max(map(len, deep)), max(map(len, shallow)) + 3)
        self.assertRegex(deep[-1], r"^ +\[60\] actor-\d+ ")

    def test_a_default_tree_fits_80_columns_and_begins_with_names(self):
        lines = self.tree(5)
        self.assertLessEqual(max(map(len, lines)), 80, lines)
        self.assertEqual([line.split() for line in lines[:3]], [
            ["context-", "page-"], ["wall", "task-clock/msec", "switches", "faults"],
            ["program", "time", "own"] + ["inclusive"] * 3])
        self.assertIn("name the other events with -e", lines[-1])
        self.assertIn("migrations", self.tree(5, columns=100)[1])
        self.assertEqual([re.match(r" *(?=actor-)", line).end() for line in lines[3:9]],
                         [1, 3, 5, 7, 9, 11])

    def test_named_events_have_both_counts(self):
        script = "name boss call 1 fork 2 { name job call 5 }".split()
        table = self.kinperf("stat", "--tree", "--no-argv", "-e", f"cs,{CALLS}", ACTOR,
                             *script).stderr
        self.assertRegex(table, r"\n boss-\d+ +[\d.]+ \w+ +\d+ +\d+ +1 +11\n"
                         r"   job x2 +[\d.]+ \w+ +\d+ +\d+ +10 +10\n")
