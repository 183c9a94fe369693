# SPDX-License-Identifier: GPL-2.0
"""Breakdowns and traces of a cgroup, whose tasks move in, move out and come back."""
import json
import re
import signal
from pathlib import Path

from actors import ACTOR, CALLS
from breakdowns import BreakdownTest, named_counts, outline, parse, sums
from harness import CGROUPS


class MovesTest(BreakdownTest):
    def setUp(self):
        super().setUp()
        self.cgroup = self.new_cgroup()
        self.actor = self.start_actor("name guest")

    def stay(self, script):
        """The actor acts it out inside the cgroup, and makes other calls before and after."""
        self.tell(self.actor, "call 1000")
        (self.cgroup / "cgroup.procs").write_text(str(self.actor.pid))
        self.tell(self.actor, script)
        (CGROUPS / "cgroup.procs").write_text(str(self.actor.pid))
        self.tell(self.actor, "call 1000")


class Rows(MovesTest):
    def start_view(self, *options):
        return self.start_stat(None, *options, "-G", self.cgroup.name)

    def test_a_task_that_comes_back_keeps_its_row(self):
        stats = [self.start_view(view) for view in ("--per-comm", "--per-process", "--per-thread")]
        tree, intervals = self.start_view("--tree"), self.start_view("--tree", "-I", 50)
        self.stay("call 30 fork 1 { name child call 5 }")
        # In another family too, it keeps its id when it leaves the cgroup.
        self.start_stat(self.actor)
        self.stay("call 2")
        self.stay("call 100")
        for stat in stats:
            self.assertEqual(named_counts(self.finish_stat(stat)), [("guest", 132), ("child", 5)])
        self.assertEqual(outline(self.finish_stat(tree)),
                         [(0, "guest", 1, 132, 137), (1, "child", 1, 5, 5)])
        self.assertEqual(sums(self.finish_stat(intervals)), {"guest": 132, "child": 5})

    def test_one_that_is_born_there_from_outside_is_a_root(self):
        stat = self.start_view("--tree")
        self.stay("call 30")
        self.tell(self.actor, f"into {self.cgroup} fork 1 {{ name native call 5 }}")
        self.assertEqual(outline(self.finish_stat(stat)),
                         [(0, "guest", 1, 30, 30), (0, "native", 1, 5, 5)])

    def test_one_that_comes_back_as_another_program_gets_another(self):
        self.add_programs("other")
        stat = self.start_view("--per-comm")
        self.stay("call 30")
        print("become ./other", file=self.actor.stdin, flush=True)
        self.wait_until(lambda: Path(f"/proc/{self.actor.pid}/comm").read_text() == "other\n",
                        "the exec")
        self.stay("call 2")
        self.assertEqual(named_counts(self.finish_stat(stat)), [("guest", 30), ("other", 2)])

    def test_rows_add_up_when_the_records_of_moves_are_lost(self):
        stat = self.start_view("--per-thread", "-m", "4K")
        self.stall(stat)
        for _ in range(60):
            self.stay("call 3")
        stat.send_signal(signal.SIGCONT)
        self.stay("call 7")
        counts = sums(self.finish_stat(stat))
        self.assertEqual((counts.keys(), counts.total()), ({"guest", "(lost)"}, 187))


class Footer(MovesTest):
    def test_moves_are_told_apart_from_births(self):
        stat = self.start("kinperf", "stat", "-e", CALLS, "-G", self.cgroup.name, ACTOR)
        self.tell(stat)
        self.stay("fork 3 { }")
        (self.cgroup / "cgroup.procs").write_text(str(self.actor.pid))
        self.tell(self.actor)
        self.assertRegex(self.finish(stat).stderr,
                         r" 3 tasks born\n +2 tasks moved in\n +1 task moved out\n")


class Traces(MovesTest):
    def test_a_move_is_neither_a_birth_nor_an_exit(self):
        options = "-e", CALLS, "-G", self.cgroup.name, "--", ACTOR
        tools = [self.start("kinperf", "trace", *form, *options) for form in ([], ["-j", "-o", "out"])]
        for tool in tools:
            self.tell(tool)
        self.stay("call 30")
        self.stay("call 2")
        text, lines = (self.finish(tool).stderr for tool in tools)

        self.assertEqual(len(re.findall(r"birth .* guest +child of \d+, moved in\n", text)), 2)
        self.assertEqual(re.findall(r"exit .* guest +moved out at the age of .*, (\d+) sys", text),
                         ["30", "2"])
        lines = parse(lines)
        self.assertEqual([(line["type"], line.get("moved_in"), line.get("creator_id"),
                           line.get("moved_out"), line.get("status")) for line in lines],
                         [("birth", True, 0, None, None), ("exit", None, None, True, None)] * 2)
        slices = [entry for entry in json.loads((self.dir / "out").read_text())["traceEvents"]
                  if entry["ph"] == "X"]
        self.assertEqual([(entry["ts"], entry["ts"] + entry["dur"]) for entry in slices],
                         [(arrival["time_ns"] // 1000, departure["time_ns"] // 1000)
                          for arrival, departure in (lines[:2], lines[2:])])
        self.assertEqual([(entry["args"]["moved_in"], entry["args"]["moved_out"],
                           entry["args"]["counts"][CALLS]) for entry in slices],
                         [(True, True, 30), (True, True, 2)])
