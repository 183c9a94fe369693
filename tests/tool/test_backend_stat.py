# SPDX-License-Identifier: GPL-2.0
"""Debian's perf stat under kinperf run."""
import statistics

from clients import CALLS, FAULTS, PAUSE, STRICTLY, WORK, ClientTest, last_two_of
from counting import SPEND, counts_of, needs_perf, rows_of
from harness import needs_pmu, workload

PERF_STAT = "perf", "stat", "-x,"
GETPPID = "syscalls:sys_enter_getppid"
TURNS = 100_000_000


@needs_perf
class Software(ClientTest):
    def test_a_command(self):
        events = f"task-clock,cs,faults,{GETPPID}"
        text, native = self.count_both_ways([*PERF_STAT, "-e", events], events, served=4)
        ours = counts_of(text)
        self.assertEqual((ours[GETPPID], native[GETPPID]), (CALLS, CALLS))
        self.assert_same_faults(ours["faults"], native["faults"])
        self.assertGreaterEqual(ours["cs"], native["cs"])
        self.assertGreater(ours["task-clock"], 0)
        self.assertEqual({row[4] for row in rows_of(text)}, {"100.00"})

    def test_the_default_events_are_those_of_a_native_run(self):
        def lacks(text):
            return {event: count == "<not supported>" for event, count in counts_of(text).items()}

        alone = lacks(self.command(*PERF_STAT, SPEND).stderr)
        text, native = self.count_both_ways(PERF_STAT, "faults", list(alone.values()).count(False))
        self.assertEqual(lacks(text), alone)
        self.assert_same_faults(counts_of(text)["page-faults"], native["faults"])

    def test_an_ordinary_user_gets_user_mode(self):
        text, native = self.count_both_ways([*PERF_STAT, "-e", "faults"], "faults:u", served=1,
                                            **self.ordinary_user())
        self.assert_same_faults(counts_of(text)["faults:u"], native["faults:u"])

    def test_a_served_event_beside_a_declined_one(self):
        """:e asks for the PMU alone, which means nothing for a software event."""
        tool = self.start_ready("kinperf", "run", *PERF_STAT, "-e", "faults:u,faults:ue", SPEND,
                                *PAUSE, *WORK)
        self.assert_events(last_two_of(tool)[0], served=1, native=1)
        counts = counts_of(self.finish(tool).stderr)
        self.assertEqual(counts["faults:u"], counts["faults:ue"])
        self.assertGreater(counts["faults:u"], FAULTS)

    def test_intervals_add_up(self):
        report = self.dir / "report"

        def intervals():
            rows = rows_of(report.read_text().rpartition("\n")[0])
            return [int(row[1]) for row in rows if row[1].isdigit()]

        tool = self.start_ready(*STRICTLY, *PERF_STAT, "-I", 100, "-o", report, "-e", "faults",
                                SPEND, *PAUSE, *WORK, *PAUSE, *WORK)
        oracle = self.start_oracle(tool, "faults", served=1)
        self.resume(tool, until_next_pause=True)
        self.wait_until(lambda: sum(intervals()) >= FAULTS, "an interval with the first half")
        self.assertLess(sum(intervals()), 2 * FAULTS)
        self.finish(tool)
        self.assert_same_faults(sum(intervals()), counts_of(self.finish(oracle).stderr)["faults"])

    def test_repeats_give_the_mean(self):
        tool = self.start_ready(*STRICTLY, *PERF_STAT, "-r", 2, "-e", "faults", SPEND, *PAUSE, *WORK)
        oracles = [self.start_oracle(tool, "faults", served=1)]
        self.resume(tool, until_next_pause=True)
        oracles.append(self.start_oracle(tool, "faults", served=1))
        ours = counts_of(self.finish(tool).stderr)["faults"]
        self.assert_same_faults(ours, statistics.mean(
            counts_of(self.finish(oracle).stderr)["faults"] for oracle in oracles))

    def test_a_running_process(self):
        """perf opens each event on each of its threads."""
        target = self.start_ready(workload("places"), 500, "wait")
        self.wait_until_asleep(target.pid)
        arguments = "-e", "faults,minor-faults:u", "-p", target.pid
        oracle = self.start_measuring(*arguments, tool="perf")
        tool = self.start_ready(*STRICTLY, *PERF_STAT, *arguments, SPEND, *PAUSE)
        self.assert_events(last_two_of(tool)[0], served=2 * 2)
        self.finish(target, input="\n")
        ours, native = (counts_of(self.finish(each).stderr) for each in (tool, oracle))
        self.assertEqual(ours, native)
        self.assertGreaterEqual(ours["faults"], 4 * 500)


@needs_perf
@needs_pmu
class Hardware(ClientTest):
    def assert_same_work(self, ours, native, event):
        print(f"# {event}: {ours[event]:.0f}; native: {native[event]:.0f}")
        self.assertGreater(native[event], TURNS)
        self.assert_near(ours[event], native[event], 0.01)

    def test_groups(self):
        events = "{cycles:u,instructions:u,faults},{task-clock,minor-faults}"
        text, native = self.count_both_ways([*PERF_STAT, "-e", events], events, served=5,
                                            steps=("loop", TURNS, *WORK))
        ours = counts_of(text)
        for event in "cycles:u", "instructions:u":
            self.assert_same_work(ours, native, event)
        for event in "faults", "minor-faults":
            self.assert_same_faults(ours[event], native[event])

    def test_details(self):
        alone = counts_of(self.command(*PERF_STAT, "-d", SPEND).stderr)
        counted = [event for event in alone if alone[event] != "<not supported>"]
        text, native = self.count_both_ways([*PERF_STAT, "-d"], "instructions", len(counted),
                                            steps=("loop", 5 * TURNS))
        ours = counts_of(text)
        self.assertEqual(list(ours), list(alone))
        self.assertEqual([event for event in ours if isinstance(ours[event], float)], counted)
        self.assert_same_work(ours, native, "instructions")
