# SPDX-License-Identifier: GPL-2.0
"""doctor --verify passes where kinperf is right, fails where it is not, and says when it cannot tell."""
import collections
import os
import re

from core_pmu import CorePmuTest
from harness import HAS_PMU, ToolTest, needs_icount, needs_two_cpus

HARDWARE = [(method, f"{name}:u") for name in ("cycles", "instructions", "branches", "branch-misses")
            for method in ("count", "samples")]

Row = collections.namedtuple("Row", "verdict words")


@needs_icount
class VerifyTest(ToolTest):
    """On a busy host, doctor may rightly say that it cannot tell."""

    def verify(self, status, verdict, **options):
        """Maps the text of each "cpus" line to its rows, by method and event."""
        result = self.kinperf("doctor", "--verify", status=None, **options)
        self.output = result.stdout
        bad = [line for line in self.output.splitlines() if line.startswith(("warn", "FAIL"))]
        self.assertEqual(result.returncode, status, "\n".join([*bad, result.stderr]))
        self.assertRegex(self.output, rf"\n{verdict}.*\n\Z")
        kinds = {}
        for label, subject, *words in map(str.split, filter(None, self.output.splitlines())):
            if subject == "cpus":
                rows = kinds[" ".join(words)] = {}
            elif subject in ("count", "samples"):
                rows[subject, words[0]] = Row(label, words[1:])
        return kinds

    def assert_compared(self, rows, keys):
        for key in keys:
            self.assertEqual(rows[key].verdict, "ok", key)
            self.assertGreater(min(map(int, rows[key].words[:2])), 0, key)


class Machine(VerifyTest):
    def test_root(self):
        self.start_outsider()
        kinds = self.verify(0, "ok +verdict +kinperf agrees")
        self.assertRegex(self.output, rf"kernel +{re.escape(os.uname().release)} .*\nok +cpu +\w")
        self.assertTrue(kinds)
        for rows in kinds.values():
            self.assert_compared(rows, [(method, name) for method in ("count", "samples")
                                        for name in ("task-clock", "page-faults")])
            self.assert_compared(rows, [("count", "context-switches"), *HARDWARE[:2 * HAS_PMU]])
            self.assertEqual(rows["count", "cpu-migrations"].verdict, "ok")

    def test_an_ordinary_user(self):
        user = self.ordinary_user()
        self.set_sysctl("perf_event_paranoid", 3)
        self.assertEqual(self.verify(2, "warn +verdict +not verified", **user), {})
        self.assertRegex(self.output, "warn +native .*sudo.*perf_event_paranoid=2")
        self.set_sysctl("perf_event_paranoid", 2)
        rows, *_ = self.verify(0, "ok +verdict .*marked skip", **user).values()
        self.assert_compared(rows, [("samples", "task-clock:u"), ("count", "page-faults:u"),
                                    *HARDWARE[:2 * HAS_PMU]])
        self.assertEqual(rows["count", "context-switches"].verdict, "skip")


class OnX86(CorePmuTest, VerifyTest):
    @needs_two_cpus
    def test_each_kind_of_cpu_is_compared(self):
        self.load_pmu("hybrid=1")
        kinds = self.verify(0, "ok +verdict +kinperf agrees .* all 28 comparisons")
        self.assertEqual([(name[0], name.split()[-1]) for name in kinds],
                         [("1", "cpu_atom"), ("0", "cpu_core")])
        for rows in kinds.values():
            self.assert_compared(rows, HARDWARE)

    def test_a_pmu_that_miscounts_fails(self):
        self.load_pmu("miscount=25")
        rows, = self.verify(1, "FAIL +verdict .*disagree").values()
        failed = {key for key, row in rows.items() if row.verdict == "FAIL"}
        self.assertLessEqual(failed, set(HARDWARE))
        self.assertIn("count", {method for method, _ in failed})

    def test_a_pmu_without_room_for_both_is_no_pass(self):
        self.load_pmu("counters=2,2")
        rows, = self.verify(2, "warn +verdict +not verified").values()
        self.assertEqual(rows["count", "cycles:u"].verdict, "warn")
        self.assert_compared(rows, [("count", "instructions:u")])
