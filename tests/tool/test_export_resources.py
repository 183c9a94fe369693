# SPDX-License-Identifier: GPL-2.0
"""kinperf export --resources, against what /proc says of the target."""
import re
import time
from pathlib import Path

from exporters import ExportTest
from harness import workload

MIB = 1 << 20
# The kernel adds to a process's size in batches.
BATCHES = MIB
# Users' dashboards and alerts rely on these: add to them, and change none.
METRICS = {
    "cpu_seconds_total": ("counter", "target", "mode"),
    "wait_seconds_total": ("counter", "target", "state"),
    "offcpu_seconds_total": ("counter", "target"),
    "read_bytes_total": ("counter", "target"),
    "written_bytes_total": ("counter", "target"),
    "disk_read_bytes_total": ("counter", "target"),
    "disk_written_bytes_total": ("counter", "target"),
    "resident_memory_bytes": ("gauge", "target"),
    "peak_resident_memory_bytes": ("gauge", "target"),
}


def resident_bytes(pid):
    return 1024 * int(re.search(r"Rss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1])


def io_bytes(pid):
    text = Path(f"/proc/{pid}/io").read_text()
    return [int(re.search(rf"{key}: (\d+)", text)[1]) for key in ("rchar", "wchar")]


class Resources(ExportTest):
    def wait_until_reading(self, actor):
        self.wait_until(lambda: "pipe_read" in Path(f"/proc/{actor.pid}/stack").read_text(),
                        "the target to wait for its input")

    def test_counters_add_up_over_restarts_and_levels_do_not(self):
        self.start_outsider()
        pidfile = self.dir / "service.pid"
        self.start_export(f"a=pidfile:{pidfile}", flags=["--resources"])
        peak = read = written = 0
        for size in 12 * MIB, 4 * MIB, 20 * MIB:
            service = self.start_ready(workload("napper"), "stay", 0)
            self.wait_until_reading(service)
            io_before = io_bytes(service.pid)
            pidfile.write_text(f"{service.pid}\n")
            self.wait_for("members", "a", 1)
            self.tell(service, size)
            self.wait_until_reading(service)
            rss, io = resident_bytes(service.pid), io_bytes(service.pid)
            self.assertGreater(rss, size)
            peak = max(peak, rss)
            read += io[0] - io_before[0]
            written += io[1] - io_before[1]
            self.assertAlmostEqual(self.scrape()["resident_memory_bytes", "a"], rss, delta=BATCHES)

            self.finish(service)
            self.wait_until(lambda: self.log.read_text().endswith("is not running\n"), "its end")
            samples = self.scrape()
            self.assertEqual(samples["resident_memory_bytes", "a"], 0)
            self.assertAlmostEqual(samples["peak_resident_memory_bytes", "a"], peak, delta=BATCHES)
            self.assertEqual((samples["read_bytes_total", "a"], samples["written_bytes_total", "a"]),
                             (read, written))
        self.assertAlmostEqual(sum(samples["cpu_seconds_total", "a", mode]
                                   for mode in ("user", "system")),
                               samples["clock_seconds_total", "a", "task-clock"], places=8)

    def test_a_sleepers_wait_grows_and_its_command_line_stays_out(self):
        sleeper = self.start_actor("name secret")
        self.wait_until_reading(sleeper)
        self.start_export(f"a=pid:{sleeper.pid}", events="sleep-time")
        times, slept = [], []
        for _ in range(2):
            times.append(time.monotonic())
            slept.append(self.scrape()["wait_seconds_total", "a", "sleep"])
            times.append(time.monotonic())
            time.sleep(0.2)
        self.assertGreater(slept[1] - slept[0], times[2] - times[1])
        self.assertLess(slept[1] - slept[0], times[3] - times[0])
        self.assertNotIn("secret", self.request()[1])

    def test_metrics_keep_their_names_types_and_labels(self):
        self.start_export("a=comm:absent", events="cs")
        plain = self.request()[1]
        self.start_export("a=comm:absent", events="cs,RSS,offcpu-time", flags=["--resources"])
        found = {name: (kind, *re.findall(r'(\w+)="', labels)) for name, kind, labels in
                 re.findall(r"(?m)^# TYPE kinperf_(\w+) (\w+)\nkinperf_\1(.*)", self.request()[1])
                 if f"kinperf_{name} " not in plain}
        self.assertEqual(found, METRICS)
        self.assertEqual([key[1:] for key in self.scrape() if key[0] in
                          ("events_total", "clock_seconds_total", "wait_seconds_total")],
                         [("a", name) for name in ("task-clock", "cs", "runqueue", "iowait", "sleep")])

    def test_two_spellings_of_one_resource_are_refused(self):
        self.assert_refused(["export", "--listen", 0, "--watch", "a=comm:absent", "-e", "rss,rss:u"],
                            "given twice")
