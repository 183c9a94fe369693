# SPDX-License-Identifier: GPL-2.0
"""record and trace with hardware events, wherever there is a PMU."""
import json

from harness import needs_pmu, workload
from recordings import RecordingTest


@needs_pmu
class Hardware(RecordingTest):
    def test_three_to_one_on_cycles(self):
        self.start_outsider()
        result = self.record("-e", "cycles", "-c", 100_003, workload("split"), 20_000_000)
        self.need_mmap_records(result.stderr)
        rows = self.report_rows()
        three, one = rows["three_parts"].share, rows["one_part"].share
        self.assertAlmostEqual(100 * three / (three + one), 75, delta=5, msg=rows)
        self.assertGreater(three + one, 50)

    def evict(self, *arguments):
        """Runs the tool, takes its counters while it measures, and gives its stderr."""
        hog = self.start_ready(workload("hog"), 0)
        tool = self.start_ready("kinperf", *arguments, "-e", "cycles", workload("places"), 500, "wait")
        self.tell(hog)
        self.tell(tool)
        stderr = self.finish(tool).stderr
        self.assertRegex(stderr, r"'cycles' has just failed on CPU \d+: .*pinned")
        return stderr

    def test_record_reports_an_eviction(self):
        samples, _ = self.closing_line(self.evict("record", "-c", 100_003))
        self.assertEqual(len(self.samples("ip")), samples)

    def test_trace_marks_counts_after_an_eviction(self):
        lines = [line for line in self.evict("trace", "-j").splitlines() if line.startswith("{")]
        self.assertEqual(json.loads(lines[-1])["incomplete"], ["cycles"])
