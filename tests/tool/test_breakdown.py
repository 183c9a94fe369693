# SPDX-License-Identifier: GPL-2.0
"""kinperf stat --per-comm, --per-process, --per-thread and --tree: who is charged with what."""
import csv
import os
import shutil
import signal
from pathlib import Path

from actors import ACTOR, CALLS, HOSTILE_NAMES
from breakdowns import BreakdownTest, count, name, named_counts, outline, parse, sums
from harness import SCALE, peak_memory_kib

VIEWS = "--per-comm", "--per-process", "--per-thread", "--tree"
CAST = """
    name boss call 1
    fork 3 { name worker call 100 fork 2 { name aide call 20 } }
    fork 1 { name early call 500 name pool thread 2 { name lane call 250 } }
"""


def children(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


class Rows(BreakdownTest):
    def test_per_comm(self):
        self.assertEqual(named_counts(self.rows("--per-comm", CAST)),
                         [("lane", 500), ("pool", 500), ("worker", 300), ("aide", 120), ("boss", 1)])

    def test_per_process(self):
        self.assertEqual(named_counts(self.rows("--per-process", CAST)),
                         [("pool", 1000)] + [("worker", 100)] * 3 + [("aide", 20)] * 6 + [("boss", 1)])

    def test_per_thread(self):
        self.assertEqual(named_counts(self.rows("--per-thread", CAST)),
                         [("pool", 500)] + [("lane", 250)] * 2 + [("worker", 100)] * 3 +
                         [("aide", 20)] * 6 + [("boss", 1)])

    def test_tree(self):
        self.assertEqual(outline(self.rows("--tree", CAST)),
                         [(0, "boss", 1, 1, 1421), (1, "pool", 1, 1000, 1000),
                          (1, "worker", 3, 300, 420), (2, "aide", 6, 120, 120)])

    def test_tree_as_csv(self):
        text = self.kinperf("stat", "-x,", "--tree", "-I", "1h", "-e", CALLS, ACTOR,
                            *"name boss call 1 fork 2 { name job call 5 }".split()).stderr
        self.assertRegex(text, rf"\A +[\d.]+,boss-\d+,1,,{CALLS},\d+,100.00,,,0,1,11\n"
                               rf" +[\d.]+,job,10,,{CALLS},\d+,100.00,,,1,2,10\n\Z")

    def test_an_orphan_stays_under_its_parent(self):
        script = "name first call 1 orphan { name second nap 50 call 2 orphan { name third call 4 } }"
        self.assertEqual(outline(self.rows("--tree", script, "--wait-all")),
                         [(0, "first", 1, 1, 7), (1, "second", 1, 2, 6), (2, "third", 1, 4, 4)])

    def test_a_thread_that_execs_keeps_its_process(self):
        script = f"name old call 10 thread 1 {{ call 5 exec {ACTOR} new }}"
        self.assertEqual(named_counts(self.rows("--per-process", script)), [("new", 16)])
        self.assertEqual(named_counts(self.rows("--per-thread", script)), [("old", 10), ("new", 6)])

    def test_each_user_of_a_pid_has_a_row(self):
        script = "nextpid 30000 fork 1 { name one call 2 } nextpid 30000 fork 1 { name two call 1 }"
        self.assertEqual([(row["thread"], count(row)) for row in self.rows("--per-process", script)][:2],
                         [("one-30000", 2), ("two-30000", 1)])

    def test_an_adopted_tree_with_living_and_exited_members(self):
        actor = self.start_actor("name boss call 999 spawn 2 { name worker spawn 1 { name aide } }")
        self.wait_until(lambda: [Path(f"/proc/{aide}/comm").read_text()
                                 for worker in children(actor.pid)
                                 for aide in children(worker)] == ["aide\n"] * 2, "aides")
        stat = self.start_stat(actor, "--tree")
        self.tell(actor, "call 3 fork 1 { name worker call 40 }")
        self.assertEqual(outline(self.finish_stat(stat)),
                         [(0, "boss", 1, 3, 43), (1, "worker", 3, 40, 40), (2, "aide", 2, 0, 0)])

    def test_an_interval_has_the_name_of_its_time(self):
        actor = self.start_actor("name before")
        stat = self.start_stat(actor, "--per-comm", "-I", 100)
        self.tell(actor, "call 30 fork 1 { name brief call 5 }")
        self.wait_until(lambda: sums(parse(stat.report.read_text().rpartition("\n")[0])).total() == 35,
                        "an interval")
        # A listing does not read a name and its counts at one instant.
        self.tell(actor, "name after")
        self.wait_until(lambda: '"after"' in stat.report.read_text(), "the new name")
        self.tell(actor, "call 4")
        rows = self.finish_stat(stat)
        self.assertEqual(sums(rows), {"before": 30, "brief": 5, "after": 4})
        self.assertNotIn("before", [name(row) for row in rows
                                    if row["interval"] == rows[-1]["interval"]])

    def test_names_stay_text(self):
        script = [word for hostile in HOSTILE_NAMES
                  for word in ("fork", "1", "{", "name", hostile, "call", "2", "}")]

        def report(*options):
            return self.kinperf("stat", "-e", CALLS, *options, "--", ACTOR, *script).stderr

        self.assertEqual(sums(parse(report("-j", "--per-thread"))),
                         {hostile.decode(errors="backslashreplace"): 2 for hostile in HOSTILE_NAMES})
        fields = list(csv.reader(report("-x,", "--per-comm").splitlines()))
        self.assertEqual([row[1] for row in fields], ["2"] * len(HOSTILE_NAMES) + ["0"])
        self.assertIn('a,"b"=c\\', [row[0] for row in fields])
        tree = report("--tree")
        self.assertIn(r"two\nlines", tree)
        self.assertNotRegex(tree, "[\x07\x1b\udc80-\udcff]")


class Sums(BreakdownTest):
    def test_rows_add_up_in_churn(self):
        """Against a plain count of the same tree, whose family keeps no member's own counts."""
        batches, batch = (1, 30) if SCALE == "short" else (10, 200)
        actor = self.start_actor("name boss")
        events = f"{CALLS},faults:u"
        plain = self.start_stat(actor, events=events)
        stats = [self.start_stat(actor, view, *interval, events=events)
                 for view in VIEWS for interval in ((), ("-I", 100))
                 if SCALE != "short" or interval]
        for _ in range(batches):
            self.tell(actor, f"fork {batch} {{ name job call 3 touch 5 thread 1 {{ call 4 }} }}")
            for stat in stats:
                self.wait_until_drained(stat)
        calls, faults = map(count, self.finish_stat(plain))
        self.assertEqual(calls, 7 * batches * batch)
        for stat in stats:
            rows = self.finish_stat(stat)
            self.assertEqual(sums(rows).total(), calls, stat.args)
            self.assertEqual(sums(rows, "faults:u").total(), faults, stat.args)
            self.assertNotIn("(lost)", map(name, rows), stat.args)

    def test_lost_records_get_a_row(self):
        if not shutil.which("setpriv"):
            self.skipTest("setpriv is not installed (package util-linux)")
        # Without CAP_IPC_LOCK, this limit makes rings that a few tasks fill.
        tasks, ring_kib = 100 * os.cpu_count(), 16
        self.set_limit("max_user_locked_kb", ring_kib * os.cpu_count())
        actor = self.start_actor("name boss")
        for options in ["--per-comm"], ["--tree", "-I", 200]:
            stat = self.start_stat(actor, *options, prefix=("setpriv", "--bounding-set", "-ipc_lock"))
            self.stall(stat)
            self.tell(actor, f"thread {tasks} {{ call 2 }}")
            stat.send_signal(signal.SIGCONT)
            self.tell(actor, "call 11")
            counts = sums(self.finish_stat(stat))
            self.assertEqual(counts.keys(), {"boss", "(lost)"})
            self.assertEqual(counts.total(), 2 * tasks + 11)

    def test_lost_records_get_a_warning_whose_step_works(self):
        tasks = 100 * os.cpu_count()
        actor = self.start_actor("name boss")
        small, large = stats = [self.start_stat(actor, "--per-comm", "-m", size)
                                for size in ("16K", "256K")]
        for stat in stats:
            self.stall(stat)
        self.tell(actor, f"thread {tasks} {{ call 2 }}")
        for stat in stats:
            stat.send_signal(signal.SIGCONT)
        self.assertRegex(self.finish(small).stderr, r"warning: \d+ records did not fit.*raise -m")
        self.assertIn("(lost)", sums(parse(small.report.read_text())))
        self.assertEqual(self.finish(large).stderr, "")
        self.assertEqual(sums(parse(large.report.read_text())), {"boss": 2 * tasks})

    def test_per_comm_takes_memory_by_names(self):
        if SCALE == "short":
            self.skipTest("it takes many tasks to show; set KINPERF_SCALE=full")
        tasks = 100000
        actor = self.start_actor("name boss")
        stat = self.start_stat(actor, "--per-comm")

        def in_batches(count, script):
            for _ in range(count // 500):
                self.tell(actor, script)
                self.wait_until_drained(stat)

        in_batches(5000, "thread 500 { }")
        before = peak_memory_kib(stat.pid)
        in_batches(tasks, "thread 450 { name lane call 1 } fork 50 { name job call 1 }")
        after = peak_memory_kib(stat.pid)
        print(f"# peak memory: {before} KiB, and {after} KiB after {tasks} more tasks")
        self.assertEqual(sums(self.finish_stat(stat)), {"lane": tasks * 0.9, "job": tasks * 0.1})
        self.assertLess(after - before, 1024)
