# SPDX-License-Identifier: GPL-2.0
"""Every system call at once."""
import glob
import json

from counting import SPEND, StatTest, counts_of, needs_perf

GETPPID = "syscalls:sys_enter_getppid"


class EveryCall(StatTest):
    @needs_perf
    def test_the_rows_add_up_to_perfs_count_of_all_calls(self):
        counts = counts_of(self.stat("-e", "syscalls:*", SPEND, "exit", 0))
        self.assertEqual(len(counts), len(glob.glob("/sys/kernel/tracing/events/syscalls/*/id")))
        self.assertEqual(counts["syscalls:sys_enter_exit_group"], 1)
        native = self.finish(self.start("perf", "stat", "-x,", "-e", "raw_syscalls:sys_enter",
                                        SPEND, "exit", 0)).stderr
        self.assertEqual(sum(count for name, count in counts.items() if "sys_enter_" in name),
                         counts_of(native)["raw_syscalls:sys_enter"])

    def test_a_breakdown_has_them_for_tasks_that_have_exited(self):
        text = self.kinperf("stat", "-j", "--per-comm", "-e", "syscalls:*", SPEND, "spread", 4).stderr
        rows = [json.loads(line) for line in text.splitlines()]
        self.assertEqual([float(row["counter-value"]) for row in rows if row["event"] == GETPPID],
                         [800])
