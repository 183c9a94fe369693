# SPDX-License-Identifier: GPL-2.0
"""record and trace with hardware events, wherever there is a PMU."""
import json

from core_pmu import CorePmuTest
from harness import needs_pmu, workload
from recordings import RecordingTest

KERNEL_LIMIT = "perf_event_max_sample_rate"


@needs_pmu
class Hardware(RecordingTest):
    def test_three_to_one_on_cycles(self):
        self.start_outsider()
        self.keep_clock_from_jumping()
        result = self.record("-e", "cycles", "-c", 100_003, workload("split"), 20_000_000)
        self.assert_saw_mappings(result.stderr)
        rows = self.report_rows()
        three, one = rows["three_parts"].share, rows["one_part"].share
        self.assertAlmostEqual(100 * three / (three + one), 75, delta=5, msg=rows)
        self.assertGreater(three + one, 50)

    def test_the_limit_that_throttled_is_named(self):
        arguments = "-e", "cycles", "-c", 100_003, workload("split"), 5_000_000
        self.set_sysctl(KERNEL_LIMIT, 1000)
        stderr = self.record(*arguments).stderr
        self.assertRegex(stderr, "throttled .* by the kernel, whose limit is now 1000 .*"
                         "perf_event_max_sample_rate")
        self.assertNotIn("module's limit", stderr)
        self.set_sysctl(KERNEL_LIMIT, 100_000)
        self.set_limit("max_sample_rate", 1000)
        stderr = self.record(*arguments).stderr
        self.assertRegex(stderr, "throttled .* the module's limit of 1000 .*/max_sample_rate")
        self.assertNotIn("by the kernel", stderr)

    def test_a_sampler_that_idling_got_throttled_does_not_blame_the_rate(self):
        self.set_sysctl(KERNEL_LIMIT, 1000)
        script = f"for i in $(seq 20); do sleep 0.05; {workload('split')} 100000; done"
        stderr = self.record("-B", "-e", "cycles", "-F", 500, "sh", "-c", script).stderr
        self.assertRegex(stderr, r"note: the kernel paused a sampler \d+ time")
        self.assertNotIn("throttled", stderr)

    def evict(self, *arguments):
        """Runs the tool, takes its counters while it measures, and gives its stderr."""
        hog = self.start_ready(workload("hog"), 0)
        tool = self.start_ready("kinperf", *arguments, "-e", "cycles", workload("places"), 500, "wait")
        self.tell(hog)
        self.tell(tool)
        stderr = self.finish(tool).stderr
        self.assertRegex(stderr, r"'cycles' has just failed on CPU \d+: .*took its hardware counter")
        return stderr

    def test_record_reports_an_eviction(self):
        samples, _ = self.closing_line(self.evict("record", "-c", 100_003))
        self.assertEqual(len(self.samples("ip")), samples)

    def test_trace_marks_counts_after_an_eviction(self):
        lines = [line for line in self.evict("trace", "-j").splitlines() if line.startswith("{")]
        self.assertEqual(json.loads(lines[-1])["incomplete"], ["cycles"])


class OnX86(CorePmuTest, RecordingTest):
    def test_an_ordinary_user_samples_cycles_on_both_kinds_of_cpu(self):
        self.load_pmu("hybrid=1")
        user = self.ordinary_user()
        split = self.install(workload("split"))
        script = f"taskset -c 0 {split} 5000000; taskset -c 1 {split} 5000000"
        stderr = self.record("-N", "-e", "cycles", "sh", "-c", script, **user).stderr
        self.assertNotRegex(stderr, "warning: (?!this kernel does not report new mappings)")
        found = {(cpu, event, symbol) for cpu, event, _, symbol, *_ in self.samples("cpu,event,ip,sym")}
        expected = {(cpu, "cycles:u:", "three_parts") for cpu in ("[000]", "[001]")}
        self.assertEqual({sample[:2] for sample in found}, {sample[:2] for sample in expected})
        self.assert_saw_mappings(stderr)
        self.assertLessEqual(expected, found)

    def test_only_hardware_events_are_lowered_to_the_kernels_limit(self):
        self.load_pmu()
        self.set_sysctl(KERNEL_LIMIT, 500)
        for flags, clock in ([], 4000), (["-F", 900], 900), (["-F", 500], 500):
            stderr = self.record("-B", "-e", "cycles,cpu-clock", *flags, "true").stderr
            self.assertEqual(self.perf("evlist", "-F").splitlines(),
                             ["cycles: sample_freq=500", f"cpu-clock: sample_freq={clock}"])
            self.assertEqual(f"lowering 'cycles' from {clock} to 500" in stderr, clock > 500)

    def test_a_refusal_gives_the_pmus_reason(self):
        self.load_pmu("counters=3,3")
        self.assert_refused(["record", "-e", "cycles", "-c", 100, "true"], "period is too short")
        self.assert_refused(["record", "-e", "cpu/needs-leader/", "true"], "behind a leader")
        self.assert_refused(["record", "-e", "cycles,branches", "true"], "sampling takes two",
                            "kinperf doctor")
