# SPDX-License-Identifier: GPL-2.0
"""stat's resource events, against /proc and the workload's own clock."""
import os
import re
from pathlib import Path

from breakdowns import parse
from cgroups import move
from consuming import (BASE_READ, BASE_SIZE, BATCHING, CONSUME, MIB, RESOURCES, ConsumeTest, resident,
                       transfers, unscaled)
from counting import SPEND, counts_of, objects_from, rows_of
from harness import workload

TIMES = "task-clock", "runqueue-time", "iowait-time", "sleep-time"


class Totals(ConsumeTest):
    def check_a_running_process(self, process, *target, **options):
        before = transfers(process.pid)
        tool = self.start_measuring("-n", "--resources", *target, **options)
        self.tell(process)
        self.wait_until_asleep(process)
        after, size = transfers(process.pid), resident(process.pid)
        text = self.finish(tool).stderr
        counts = counts_of(text)
        self.assertEqual(list(counts), RESOURCES)
        self.assertEqual([row[1] for row in rows_of(text)], ["msec"] * 6 + ["bytes"] * 6)
        for event, key in ("read-bytes", "rchar"), ("write-bytes", "wchar"):
            self.assertEqual(counts[event], after[key] - before[key])
        self.assertAlmostEqual(counts["rss"], size, delta=BATCHING)
        self.assertAlmostEqual(counts["peak-rss"], size + 12 * MIB, delta=BATCHING)
        self.assertAlmostEqual(counts["user-clock"] + counts["system-clock"], counts["task-clock"],
                               delta=0.02)

    def start_process(self, program=CONSUME, **options):
        process = self.start_ready(program, *"""grab 8 pause ready grab 12 drop - read 300000
            write 200000 pause done""".split(), **options)
        self.wait_until_asleep(process)
        return process

    def wait_until_asleep(self, process):
        """The bytes of its answer are accounted only after they have arrived."""
        self.wait_until(lambda: "pipe_read" in Path(f"/proc/{process.pid}/stack").read_text(),
                        "its sleep")

    def test_a_process_of_an_ordinary_user(self):
        user = self.ordinary_user()
        (self.dir / "consume").unlink()
        process = self.start_process(self.install(CONSUME), **user)
        self.check_a_running_process(process, "-p", process.pid, **user)

    def test_a_cgroup(self):
        cgroup = self.new_cgroup()
        process = self.start_process()
        move(process, cgroup)
        self.check_a_running_process(process, "-G", cgroup)

    def test_a_target_that_only_sleeps_has_true_figures(self):
        process = self.start_process()
        result = self.kinperf("stat", "-x,", "-e", "duration_time", "--resources", "-p", process.pid,
                              CONSUME, "nap", 100)
        counts = counts_of(result.stderr)
        self.assertEqual(counts["task-clock"], 0)
        self.assert_between(counts["sleep-time"], int(result.stdout) / 1e6,
                            counts["duration_time"] / 1e6 + 0.01)
        self.assertAlmostEqual(counts["rss"], resident(process.pid), delta=BATCHING)

    def test_the_block(self):
        result = self.kinperf("stat", "--resources", CONSUME,
                              *"grab 20 nap 300 read 3145728 write 2097152".split())
        lines = {words: (unscaled(amount), share, detail) for amount, words, share, detail in
                 re.findall(r"(?m)^ +([\d.]+ \w+) +([a-z ]+?) +(?:([\d.]+)% +)?\((.*)\)$",
                            result.stderr)}
        self.assertEqual(list(lines), ["running", "queued", "blocked", "asleep", "peak memory", "read",
                                       "written"])
        times = [lines[word] for word in ("running", "queued", "blocked", "asleep")]
        for time, share, _ in times:
            self.assertAlmostEqual(float(share), 100 * time / sum(t[0] for t in times), delta=0.6)
        napped = int(result.stdout) / 1e6
        self.assert_between(lines["asleep"][0],
                            napped * 0.99 - lines["running"][0] - lines["queued"][0], napped * 1.01)
        self.assert_near(sum(map(unscaled, re.findall(r"[\d.]+ \w+", lines["running"][2]))),
                         lines["running"][0], 0.02)
        self.assert_between(lines["peak memory"][0], 20 * MIB - BATCHING, 20 * MIB + BASE_SIZE)
        self.assertIn("shared pages count in each", lines["peak memory"][2])
        self.assertEqual((lines["read"][0], lines["written"][0]), (3 * MIB, 2 * MIB))
        self.assertRegex(self.kinperf("stat", "-e", "write-bytes", CONSUME, "write", 1536).stderr,
                         r" 1\.50 KiB write-bytes\n")

    def test_intervals_have_the_level_at_their_end_and_the_peak_within(self):
        process = self.start_process()
        size = resident(process.pid)
        tool = self.start("kinperf", "stat", "-j", "--summary", "-I", 50, "-e", "rss,peak-rss", "-p",
                          process.pid, CONSUME, "pause", "-")
        coming = objects_from(tool.stderr)

        def next_peak():
            level, peak = (float(next(coming)["counter-value"]) for _ in range(2))
            self.assert_between(level, size - BATCHING, peak)
            self.assertLess(peak, size + 12 * MIB + BATCHING)
            return peak

        self.assertAlmostEqual(next_peak(), size, delta=BATCHING)
        self.tell(process)
        self.wait_until(lambda: next_peak() > size + 12 * MIB - BATCHING, "the peak")
        self.wait_until(lambda: next_peak() < size + BATCHING, "a lower peak")
        tool.stdin.close()
        whole_run = list(coming)[-1]["runs"][0]["values"]
        self.assertAlmostEqual(whole_run["peak-rss"], size + 12 * MIB, delta=BATCHING)
        self.assertAlmostEqual(whole_run["rss"], size, delta=BATCHING)

    def test_levels_and_waits_under_way_belong_to_no_cpu(self):
        process = self.start_process()
        events = "-A", "-e", "sleep-time,rss,duration_time", "-p", process.pid
        result = self.kinperf("stat", "-x,", *events, CONSUME, "nap", 100)
        values = {(row[3], row[0]): float(row[1]) for row in rows_of(result.stderr)}
        self.assertEqual([cpu for event, cpu in values if event == "rss"], ["(none)"])
        self.assertAlmostEqual(values["rss", "(none)"], resident(process.pid), delta=BATCHING)
        self.assertIn(("sleep-time", "CPU0"), values)
        self.assert_between(sum(value for (event, _), value in values.items() if event == "sleep-time"),
                            int(result.stdout) / 1e6, values["duration_time", "CPU0"] / 1e6 + 0.05)
        rows = parse(self.kinperf("stat", "-j", "-I", "1h", *events, "true").stderr)
        self.assertEqual([row["cpu"] for row in rows], ["(none)", "(none)", "0"])

    def test_only_a_marked_region_is_counted(self):
        for name in "ctl", "ack":
            os.mkfifo(self.dir / name)
        script = f"""./consume grab 40 write 900000; {SPEND} send enable
            ./consume grab 10 write 100000; {SPEND} send disable; ./consume grab 40 write 900000"""
        for options in [], ["-I", "1h"]:
            rows = parse(self.kinperf("stat", "-j", "-D", -1, "--control", "fifo:ctl,ack", *options,
                                      "-e", "write-bytes,peak-rss", "sh", "-c", script).stderr)
            written, peak = (float(row["counter-value"]) for row in rows)
            self.assert_between(written, 100000, 100000 + len("enable\ndisable\n"))
            self.assert_between(peak, 10 * MIB, 10 * MIB + 2 * BASE_SIZE)

    def test_an_older_module_has_none(self):
        older = {**os.environ, "LD_PRELOAD": workload("other_module"), "OTHER_FEATURES": "15"}
        text = self.stat("-n", "--resources", "true", env=older)
        self.assertEqual(text.count("too old"), 1)
        self.assertEqual([event for event, count in counts_of(text).items()
                          if count == "<not supported>"], RESOURCES[1:])
        self.assertRegex(self.kinperf("stat", "--resources", "true", env=older).stderr,
                         r"(?s)\d+ m?s +running +\(.*<not supported> +asleep")
        self.assertRegex(self.kinperf("doctor", env=older).stdout, "warn +resources .*too old")
        self.assertRegex(self.kinperf("doctor").stdout, "ok +resources")
        self.assertIn("too old", self.kinperf("list", "resource", env=older).stderr)
        self.assertCountEqual(self.kinperf("list", "--raw-dump", "Resources").stdout.split(),
                              [*RESOURCES[1:], "offcpu-time"])


class Limits(ConsumeTest):
    def test_sizes_are_powers_of_1024_and_counts_of_1000(self):
        for spelling, written, status in (("1m", MIB, 0), (" 1 MB ", MIB, 0), ("1024kib", MIB + 1, 124)):
            self.stat("-n", "--limit", f"write-bytes={spelling}", CONSUME, "write", written,
                      status=status)
        self.assert_refused(["stat", "--limit", "peak-rss=2s", "true"], "a size such as")
        self.assert_refused(["stat", "--limit", "faults=2MiB", "true"], "a count such as")
        self.assert_refused(["stat", "--limit", "sleep-time=2", "true"], "lacks a unit")

    def test_memory_is_that_of_all_members_at_once(self):
        limit = "-n", "--limit", "peak-rss=32M", "sh", "-c"
        self.stat(*limit, "./consume grab 20; ./consume grab 20")
        text = self.stat(*limit, "./consume grab 20 nap 999999 | ./consume grab 20 nap 999999",
                         status=124)
        self.assertIn("sent SIGKILL to the tree", text)
        self.assertGreater(counts_of(text)["peak-rss"], 32 * MIB)

    def test_a_wait_that_never_ends_passes_its_limit(self):
        text = self.stat("-n", "--limit", "sleep-time=100ms", CONSUME, "nap", 999999, status=124)
        self.assertGreater(counts_of(text)["sleep-time"], 100)


class Rows(ConsumeTest):
    def test_each_breakdown_gives_every_resource_to_its_owner(self):
        for name in "big", "small":
            (self.dir / name).symlink_to(CONSUME)
        script = "./big grab 24 read 500000; ./small grab 8 write 70000; exit"
        for view in "--per-comm", "--per-command", "--per-process", "--per-thread", "--tree":
            *lines, summary = parse(self.kinperf("stat", "-j", "--summary", "-n", "--resources", view,
                                                 "sh", "-c", script).stderr)
            rows = {}
            for line in lines:
                row = rows.setdefault(re.search("big|small|sh|all", line["thread"])[0], {})
                row[line["event"]] = float(line["counter-value"])
            self.assertEqual(list(rows["big"]), RESOURCES, view)
            self.assert_between(rows["big"]["peak-rss"], 24 * MIB, 24 * MIB + BASE_SIZE)
            self.assert_between(rows["small"]["peak-rss"], 8 * MIB, 8 * MIB + BASE_SIZE)
            self.assert_between(rows["big"]["read-bytes"], 500000, 500000 + BASE_READ)
            self.assertEqual([rows[name]["write-bytes"] for name in ("big", "small")], [0, 70000])
            totals = summary["runs"][0]["values"]
            self.assert_between(totals["peak-rss"], 24 * MIB, 24 * MIB + 2 * BASE_SIZE)
            self.assertEqual(rows.pop("all"), {"rss": 0, "peak-rss": totals["peak-rss"]})
            for event in TIMES:
                self.assertAlmostEqual(sum(row[event] for row in rows.values()), totals[event], 3)

    def test_the_top_rows_come_with_the_totals(self):
        script = "./consume write 500; ./consume write 70; exit"
        rows = rows_of(self.stat("--per-process", "--top", 1, "-e", "write-bytes", "sh", "-c", script))
        self.assertEqual([(row[0].split("-")[0], row[1]) for row in rows],
                         [("(all)", "570"), ("consume", "500")])
