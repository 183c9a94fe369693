# SPDX-License-Identifier: GPL-2.0
"""What a breakdown's rows have beside counts: command lines, memory and wall time."""
import time

from needs import BATCHING, LOSES_AN_EXEC, MIB, NEEDS, NeedsTest, objects, reports


def value(row, key="counter-value"):
    return float(row[key])


class RowsTest(NeedsTest):
    def setUp(self):
        super().setUp()
        self.start_needy_outsider()

    def stat(self, *arguments):
        """The rows. The workload's own account is left in self.own."""
        before = time.monotonic()
        result = self.kinperf("stat", "-j", *arguments)
        self.elapsed = (time.monotonic() - before) * 1e3
        self.own = reports(result.stdout)
        return [row for row in objects(result.stderr) if "wall-time" in row]

    def row_with(self, rows, word):
        (row,) = (row for row in rows if word in row["argv"])
        return row

    def assert_peak(self, row, label, key="counter-value"):
        self.assertAlmostEqual(value(row, key), self.own[label]["peak"], delta=BATCHING, msg=row)


class Memory(RowsTest):
    def test_a_group_and_a_subtree_have_the_peak_of_their_largest_process(self):
        script = f"{NEEDS} hold 8 report small & {NEEDS} hold 16 idle 3 report large; wait"
        rows = self.stat("--per-comm", "-e", "peak-rss", "sh", "-c", script)
        self.assert_peak(next(row for row in rows if row["thread"] == "needs"), "large")

        shell, *children = self.stat("--tree", "-e", "peak-rss", "sh", "-c", script)
        self.assertLess(value(shell), 4 * MIB)
        self.assert_peak(shell, "large", "inclusive-value")
        for label in "small", "large":
            self.assert_peak(self.row_with(children, label), label)

    def test_a_peak_outlasts_an_exec_unless_it_was_the_parents(self):
        script = NEEDS, *"hold 24 report parent fork exec hold 8 report child exec report last".split()
        parent, child = self.stat("--per-process", "-e", "peak-rss", *script)
        self.assert_peak(parent, "parent")
        self.assert_peak(child, "child")
        self.assertEqual(child["argv"], [NEEDS, "report", "last"])
        for view in "--tree", "--per-command":
            rows = self.stat(view, "-e", "peak-rss", *script)
            for row, label in zip(rows, ("parent", "child", "last"), strict=True):
                self.assert_peak(row, label)

    def test_every_interval_has_the_level_once_for_all_threads(self):
        workers = [self.start_ready(NEEDS, "hold", size, "idle", 3, "wait") for size in (8, 16)]
        sizes = []
        for worker in workers:
            with open(f"/proc/{worker.pid}/statm") as statm:
                sizes.append(int(statm.read().split()[1]))
        sizes = [size * int(self.command("getconf", "PAGESIZE").stdout) for size in sizes]
        target = "-I", 20, "--interval-count", 2, "-p", f"{workers[0].pid},{workers[1].pid}"
        for view, expected in ("--per-comm", [sum(sizes)]), ("--per-process", sizes[::-1]):
            rows = self.stat(view, "-e", "rss", *target)
            for row, size in zip(rows, 2 * expected, strict=True):
                self.assertAlmostEqual(value(row), size, delta=BATCHING)


class Times(RowsTest):
    def test_lives_that_overlap_count_once_and_those_in_turn_add_up(self):
        together, in_turn = f"{NEEDS} nap 300 report together", f"{NEEDS} nap 100 report in_turn"
        script = f"{together} & {together} & {together} & {in_turn}; {in_turn}; wait"
        for view in "--tree", "--per-command":
            rows = self.stat(view, "-e", "sleep-time", "sh", "-c", script)
            shell, at_once, one_by_one = (self.row_with(rows, word)
                                          for word in ("sh", "together", "in_turn"))
            self.assertTrue(self.own["together"]["lived"] < at_once["wall-time"]
                            < shell["wall-time"] < self.elapsed, rows)
            self.assertGreater(one_by_one["wall-time"], 100 + self.own["in_turn"]["lived"])
            self.assertTrue(at_once["wall-time"] <= shell["time-with-children"]
                            < shell["wall-time"], rows)
            self.assertEqual(at_once["time-with-children"], 0)

    def test_the_step_that_sleeps_outranks_idle_threads_and_parents(self):
        """They wait for that step, so they sleep for longer however late it wakes."""
        script = f"{NEEDS} idle 8 spin 400 fork exec nap 300; :"
        for view in "--per-process", "--per-command":
            rows = self.stat(view, "-e", "sleep-time,runqueue-time,iowait-time", "sh", "-c", script)
            sleeper, *others = (row for row in rows if row["event"] == "sleep-time")
            self.assertEqual(sleeper["argv"], [NEEDS, "nap", "300"])
            self.assertEqual([value(row) > value(sleeper) for row in others], [True, True])

    def test_a_name_ranks_by_what_all_threads_of_its_process_did(self):
        for name in "boss", "dozer":
            (self.dir / name).symlink_to(NEEDS)
        script = "./boss idle 2 thread worker spin 400 fork become ./dozer thread sleeper nap 300; :"
        rows = self.stat("--per-comm", "-e", "sleep-time,runqueue-time,iowait-time", "sh", "-c", script)
        sleeps = {row["thread"]: value(row) for row in rows if row["event"] == "sleep-time"}
        self.assertCountEqual(list(sleeps)[:2], ["dozer", "sleeper"], rows)
        self.assertGreater(sleeps["boss"], sleeps["sleeper"])

    def test_one_that_only_sleeps_has_its_title_and_each_intervals_time(self):
        worker = self.start_ready(NEEDS, "title", "worker: idle")
        for view in "--per-process", "--per-command":
            rows = self.stat(view, "-e", "sleep-time", "-I", 100, "--interval-count", 2,
                             "-p", worker.pid)
            self.assertEqual([row["argv"] for row in rows], 2 * [["worker: idle"]])
            self.assertTrue(200 <= sum(row["wall-time"] for row in rows) < self.elapsed, rows)
            self.assertTrue(all(map(value, rows)) and sum(map(value, rows)) < self.elapsed, rows)


class Commands(RowsTest):
    def test_bytes_go_to_the_command_that_wrote_them(self):
        script = f"for size in 100 2000 100; do {NEEDS} write $size fork write 1; done"
        rows = self.stat("--per-command", "-e", "write-bytes", "sh", "-c", script)
        self.assertEqual([(row["argv"], value(row)) for row in rows], [
            ([NEEDS, "write", "2000", "fork", "write", "1"], 2001),
            ([NEEDS, "write", "100", "fork", "write", "1"], 202),
            (["sh", "-c", script], 0)])

    def test_a_forked_worker_shows_its_title(self):
        server = self.start_ready(NEEDS, "wait", "fork", "nap", 150, "title", "worker 1")
        stat = self.start("kinperf", "stat", "-j", "--per-process", "-e", "faults", "-p", server.pid,
                          "sh", "-c", "echo ready; read end")
        self.assertEqual(stat.stdout.readline(), "ready\n")
        print(file=server.stdin, flush=True)
        self.assertEqual(server.stdout.readline(), "ready\n")
        self.assertCountEqual([row["argv"] for row in objects(self.finish(stat, input="\n").stderr)],
                              [server.args, ["worker 1"]])

    def test_a_lost_exec_leaves_no_command_line_of_the_parent(self):
        shell = self.start_ready("taskset", "-c", 0, "sh", "-c", LOSES_AN_EXEC)
        stat = self.start_ready("kinperf", "stat", "-j", "--per-process", "-e", "faults", "-m", 2,
                                "-p", shell.pid, "sh", "-c", "echo ready; read end")
        child = self.lose_an_exec(stat, shell)
        lines = {row["thread"]: row.get("argv")
                 for row in objects(self.finish(stat, input="\n").stderr)}
        self.assertEqual((lines[f"sh-{child}"], lines[f"sh-{shell.pid}"]),
                         (None, ["sh", "-c", LOSES_AN_EXEC]))
        self.assertIn(["/bin/true", "kept"], lines.values())

    def test_the_top_of_a_tree_keeps_its_ancestors(self):
        script = f"{NEEDS} write 500; sh -c '{NEEDS} write 1; {NEEDS} write 900; :'; :"
        rows = self.stat("--tree", "--top", 1, "-e", "write-bytes", "sh", "-c", script)
        self.assertEqual([(row["depth"], value(row), value(row, "inclusive-value")) for row in rows],
                         [(0, 0, 1401), (1, 0, 901), (2, 900, 900)])
