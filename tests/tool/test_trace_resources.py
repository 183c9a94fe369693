# SPDX-License-Identifier: GPL-2.0
"""Resources in kinperf trace, and the memory track of its timeline."""
import re
import signal

from needs import BATCHING, MIB, NEEDS, NeedsTest, objects, reports

WAITS = "runqueue-time", "iowait-time", "sleep-time"
# What the Trace Event Format asks of each kind of entry, beside ph, name, pid, tid and args.
TIMES = {"X": ("ts", "dur"), "i": ("ts",), "C": ("ts",), "M": ()}


class Lines(NeedsTest):
    def setUp(self):
        super().setUp()
        self.start_needy_outsider()

    def test_an_exit_has_times_in_msec_and_sizes_in_bytes(self):
        result = self.kinperf("trace", "-j", "--resources", NEEDS,
                              *"fork hold 16 nap 200 write 12345 report child".split())
        report = reports(result.stdout)["child"]
        line = next(line for line in objects(result.stderr) if line["type"] == "exit")
        resources, running = line["resources"], line["counts"]["task-clock"] / 1e6
        self.assertEqual(list(line["counts"]), ["task-clock", "context-switches", "page-faults"])
        self.assertAlmostEqual(resources["user-clock"] + resources["system-clock"], running, 5)
        self.assertTrue(report["napped"] - running - resources["runqueue-time"]
                        < resources["sleep-time"] + resources["iowait-time"], (resources, report))
        self.assertLess(resources["sleep-time"], report["napped"])
        self.assertTrue(report["lived"] < running + sum(resources[wait] for wait in WAITS)
                        < line["lifetime_ns"] / 1e6 * 1.01, (line, report))
        self.assertEqual(resources["write-bytes"], 12345 + len(result.stdout))
        self.assertAlmostEqual(resources["peak-rss"], report["peak"], delta=BATCHING)

    def test_a_peak_outlasts_an_exec_unless_it_was_the_parents(self):
        result = self.kinperf("trace", "-j", "-e", "peak-rss", NEEDS, *"""hold 24 report parent
            fork exec hold 8 report child exec report last""".split())
        own = reports(result.stdout)
        peaks = {line["pid"]: line["resources"]["peak-rss"]
                 for line in objects(result.stderr) if line["type"] == "exit"}
        for label in "parent", "child":
            self.assertAlmostEqual(peaks[own[label]["pid"]], own[label]["peak"], delta=BATCHING)

    def test_text_for_an_ordinary_user_has_units_and_only_the_zeros_asked_for(self):
        text = self.kinperf("trace", "-e", "disk-write-bytes", "--resources", self.install(NEEDS),
                            "write", 2048, "nap", 20, **self.ordinary_user()).stderr
        self.assertRegex(text, re.compile(
            r" exit .*  needs write 2048 nap 20  status 0 after [^,]*, 0 B disk-write-bytes, .*"
            r"[\d.]+ m?s sleep-time, .*2\.00 KiB write-bytes, .*[\d.]+ .iB peak-rss$", re.M))
        self.assertNotIn(" rss", text)


class Timeline(NeedsTest):
    def memory(self):
        return [(entry["ts"], entry["args"]["rss"])
                for entry in self.entries("C") if entry["name"] == "memory"]

    def test_a_peak_is_drawn_though_the_tool_slept_through_it(self):
        self.start_needy_outsider()
        worker = self.start_ready(NEEDS, *"wait hold 32 release report worker wait".split())
        tool = self.start_measuring("trace", "-o", "out", "-p", worker.pid, name="out")
        self.stall(tool)
        print(file=worker.stdin, flush=True)
        peak = reports(worker.stdout.readline())["worker"]["peak"]
        tool.send_signal(signal.SIGCONT)
        self.wait_until(lambda: len(self.memory_so_far()) > 1 and
                        max(self.memory_so_far()) > self.memory_so_far()[-1], "the level to fall")
        self.finish(worker, input="\n")
        self.finish(tool)
        times, levels = zip(*self.memory())
        self.assertEqual(list(times), sorted(times))
        self.assertAlmostEqual(max(levels), peak, delta=BATCHING)
        self.assertAlmostEqual(levels[-2], peak - 32 * MIB, delta=BATCHING)
        self.assertEqual(levels[-1], 0)
        (entry,) = self.entries("X")
        self.assertAlmostEqual(entry["args"]["resources"]["peak-rss"], peak, delta=BATCHING)

    def memory_so_far(self):
        """The file may be read in the middle of a write."""
        return list(map(int, re.findall(r'"args":{"rss":(\d+)}', (self.dir / "out").read_text())))

    def test_a_level_that_stands_still_is_written_once(self):
        worker = self.start_ready(NEEDS, "hold", 8, "wait")
        self.kinperf("trace", "-o", "out", "-p", worker.pid, "sleep", 0.3)
        ((_, level),) = self.memory()
        with open(f"/proc/{worker.pid}/status") as status:
            resident = 1024 * int(re.search(r"VmRSS:\s*(\d+)", status.read())[1])
        self.assertAlmostEqual(level, resident, delta=BATCHING)

    def test_entries_have_the_fields_of_the_format(self):
        self.kinperf("trace", "-o", "out", NEEDS, "fork", "exec")
        for phase, times in TIMES.items():
            self.assertTrue(self.entries(phase), phase)
            for entry in self.entries(phase):
                numbers = [entry[key] for key in ("pid", "tid", *times)]
                numbers += entry["args"].values() if phase == "C" else []
                self.assertEqual({type(number) for number in numbers}, {int}, entry)
                self.assertEqual((type(entry["name"]), type(entry["args"])), (str, dict))

    def test_named_events_are_all_that_is_counted(self):
        self.kinperf("trace", "-o", "out", "-e", "faults", "true")
        self.assertEqual(self.memory(), [])
        self.assertNotIn("resources", self.entries("X")[0]["args"])
