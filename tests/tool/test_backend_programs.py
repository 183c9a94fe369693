# SPDX-License-Identifier: GPL-2.0
"""Programs that measure themselves, under kinperf run: the OpenMP example, and one that uses PAPI."""
import os
import re

from clients import FAULTS, STRICTLY, WORK, ClientTest
from counting import SPEND, counts_of, needs_perf
from harness import BUILD, needs_icount, needs_pmu, workload

EXAMPLE = BUILD / "examples/backend_openmp"
TURNS = 100_000_000


def run_until_done():
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))


class OpenMP(ClientTest):
    def profile(self, **options):
        """Each thread's samples and milliseconds."""
        result = self.command(*STRICTLY, self.install(EXAMPLE), **options)
        self.assertEqual(result.stderr, "")
        self.assertRegex(result.stdout, r"\nsignals: [1-9]\d*\nlost: 0 records\n")
        threads = re.findall(r"^thread \d: (\d+) samples in (\d+) ms$", result.stdout, re.M)
        self.assertEqual(len(threads), 4, result.stdout)
        self.others = int(re.search(r"^others: (\d+)", result.stdout, re.M)[1])
        return [(int(samples), int(milliseconds)) for samples, milliseconds in threads]

    def test_native_perf_refuses_the_mapping(self):
        self.assertIn("mmap: Invalid argument", self.command(EXAMPLE, status=1).stderr)

    def test_an_ordinary_user_has_samples_of_every_thread(self):
        for samples, _ in self.profile(**self.ordinary_user()):
            self.assertGreater(samples, 0)

    @needs_icount
    def test_the_threads_share_a_sample_for_each_millisecond(self):
        """The period is the CPU's, so chance decides among threads that keep taking turns on it."""
        self.start("sh", "-c", "while :; do :; done")
        samples, milliseconds = map(sum, zip(*self.profile()))
        self.assert_near(samples, milliseconds, 0.03)
        self.assertLessEqual(self.others, 4)

    @needs_icount
    def test_a_thread_that_is_never_preempted_has_its_own_samples(self):
        for samples, milliseconds in self.profile(preexec_fn=run_until_done):
            self.assert_near(samples, milliseconds, 0.1)


@needs_perf
@needs_pmu
class Papi(ClientTest):
    def test_inherit_all(self):
        # At Debian's level of 3, PAPI switches itself off, even for root.
        self.set_sysctl("perf_event_paranoid", 2)
        client = workload("papi"), "perf::INSTRUCTIONS,perf::CYCLES,perf::PAGE-FAULTS"
        steps = "loop", TURNS, *WORK
        text, native = self.count_both_ways(client, "instructions:u,cycles:u,faults:u", 3, steps)
        ours = counts_of(text)
        alone = counts_of(self.command(*client, SPEND, *steps).stderr)
        print(f"# served: {ours}\n# alone: {alone}\n# perf: {native}")
        for name, event in ("perf::INSTRUCTIONS", "instructions:u"), ("perf::CYCLES", "cycles:u"):
            self.assertGreater(native[event], TURNS)
            self.assert_near(ours[name], native[event], 0.01)
        self.assert_same_faults(ours["perf::PAGE-FAULTS"], native["faults:u"])
        self.assertGreater(alone["perf::PAGE-FAULTS"], FAULTS)
        for name in ours:
            self.assert_near(ours[name], alone[name], 0.01)
