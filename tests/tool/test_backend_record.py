# SPDX-License-Identifier: GPL-2.0
"""Debian's perf record under kinperf run, while a native one records the same events."""
import collections
import os
import re

from clients import PAUSE, STRICTLY, ClientTest, last_two_of
from counting import SPEND, needs_perf
from harness import SCALE, needs_pmu, workload
from recordings import EVERY_FAULT, ROOMY_RINGS

CPUS = os.cpu_count()
FILES = SERVED, NATIVE = "served.data", "native.data"
# These only spare perf work before and after the recording.
QUICKLY = "-B", "-N", "--no-bpf-event"
PAUSED = "sh", "-c", 'echo ready; read go; exec "$@"', "-"
MESSAGES_APART = "sh", "-c", 'exec "$@" 2>messages', "-"


def perf_record(file, *arguments):
    return "perf", "record", *ROOMY_RINGS, "-o", file, *arguments, "--"


def samples_in(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.match(pattern, stack))


def without_libcs_callers(stacks):
    """libc has no frame pointers, and native perf follows what it finds there for longer."""
    shortened = collections.Counter()
    for stack, count in stacks.items():
        shortened[re.match(r"in_\w+;(thread_)?main|[^;]*", stack)[0]] += count
    return shortened


@needs_perf
class RecordTest(ClientTest):
    def setUp(self):
        super().setUp()
        self.set_limit("max_sample_rate", 1_000_000)
        self.randomize_addresses()
        self.hide_module_files()

    def assert_no_new_message(self, ours, native):
        """Other than its closing lines, and apart from figures."""
        self.assertIn("Captured and wrote", ours)
        ours, native = (set(re.sub(r"\[ perf record: (Woken|Captured).*\n|\d+", "", text).splitlines())
                        for text in (ours, native))
        self.assertEqual(ours - native, set())

    def record_inside_native(self, arguments, command, served=CPUS, native=0, run=STRICTLY):
        tool = self.start_ready(*perf_record(NATIVE, *QUICKLY, *arguments), *MESSAGES_APART, *run,
                                *perf_record(SERVED, *arguments), *PAUSED, *command,
                                env={**os.environ, "HOME": str(self.dir)})
        self.assert_events(last_two_of(tool)[0], served, native)
        natively = self.finish(tool, input="\n").stderr
        perfs, _, kinperfs = (self.dir / "messages").read_text().partition("kinperf: ")
        self.assert_no_new_message(perfs, natively)
        self.assertRegex(kinperfs, r"\A\Z" if served else "nothing was served")

    def read(self, file, *arguments):
        result = self.command("perf", *arguments, "-f", "-i", file)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def report(self, file, program):
        """How many samples perf report gives each stack, whose innermost function comes first."""
        text = self.read(file, "report", "--stdio", "--comm", program, "--sort", "comm,sym",
                         "--no-children", "--no-inline", "-g", "folded,0,callee,function,count")
        stacks = collections.Counter()
        for count, stack in re.findall(r"^(\d+) (\S+)$", text, re.M):
            stacks[stack] += int(count)
        return stacks


class Software(RecordTest):
    def test_frame_pointers_at_every_fault(self):
        self.record_inside_native([*QUICKLY, *EVERY_FAULT, "-g"], [workload("places"), 20])
        ours, native = (without_libcs_callers(self.report(file, "places")) for file in FILES)
        self.assertEqual(ours, native)
        for place in ("in_program;main", "in_child;main", "in_thread;thread_main",
                      "in_linked_library", "in_opened_library"):
            self.assertGreaterEqual(samples_in(ours, place), 20, place)

    def assert_same_dwarf_stacks(self, **options):
        """From outside, perf would unwind by the inner perf's libc. So the native one attaches."""
        arguments = *QUICKLY, *EVERY_FAULT, "--call-graph", "dwarf"
        tool = self.start_ready(*STRICTLY, *perf_record(SERVED, *arguments),
                                self.install(workload("sorter")), "wait", **options)
        client, command = last_two_of(tool)
        self.assert_events(client, CPUS)
        oracle = self.start_ready(*perf_record(NATIVE, *arguments, "-p", command), SPEND, *PAUSE)
        self.assert_no_new_message(self.finish(tool).stderr, self.finish(oracle, status=None).stderr)
        ours, native = ({stack: count for stack, count in self.report(file, "sorter").items()
                         if stack.startswith("compare")} for file in FILES)
        self.assertEqual(ours, native)
        self.assertGreaterEqual(samples_in(ours, r"compare;.*qsort\S*;inner;outer;main"), 7 * 4)

    def test_dwarf_at_every_fault(self):
        self.assert_same_dwarf_stacks()

    def test_dwarf_for_an_ordinary_user(self):
        self.allow_locked_memory((16 << 20) * CPUS)
        self.assert_same_dwarf_stacks(**self.ordinary_user())

    def test_a_declined_event_takes_its_rings_partner_to_native_perf(self):
        self.record_inside_native([*QUICKLY, "-e", "cpu-clock,sched:sched_switch"],
                                  [SPEND, "burn", 200, "spread", 5],
                                  served=0, native=2 * CPUS, run=("kinperf", "run", "--"))
        ours, native = (collections.Counter(
            self.read(file, "script", "--comms", "spend", "-F", "event").split()) for file in FILES)
        self.assertGreater(ours["cpu-clock:"], 0)
        self.assertGreaterEqual(ours["sched:sched_switch:"], 10)
        self.assertEqual(ours["sched:sched_switch:"], native["sched:sched_switch:"])

    def test_the_default_event(self):
        """That is cycles, or else a clock. perf also watches for BPF, with no inheritance."""
        flags = ["-B", "-N"] if SCALE == "short" else []
        self.record_inside_native([*flags, "-g"], [workload("split"), 20_000_000], native=CPUS)
        stacks = self.report(SERVED, "split")
        self.assertGreater(samples_in(stacks, "three_parts;work"),
                           0.9 * samples_in(stacks, "three_parts"))


@needs_pmu
class Hardware(RecordTest):
    def test_the_same_shares_of_cycles(self):
        self.record_inside_native([*QUICKLY, "-g"], [workload("split"), 40_000_000])
        for file in FILES:
            stacks = self.report(file, "split")
            three, one = (samples_in(stacks, f"{name};work") for name in ("three_parts", "one_part"))
            print(f"# {file}: {three} and {one} of {stacks.total()}")
            self.assertAlmostEqual(100 * three / (three + one), 75, delta=5)
