# SPDX-License-Identifier: GPL-2.0
"""The file that record leaves, and what it says, when things do not go smoothly."""
import os
import resource
import shutil
import signal

from harness import peak_memory_kib, workload
from recordings import EVERY_FAULT, PLACES, RecordingTest


class Files(RecordingTest):
    def test_old_file_is_kept_and_survives_a_failed_start(self):
        (self.dir / "perf.data").write_text("second")
        (self.dir / "perf.data.old").write_text("first")
        self.record("-e", "cpu-clock:u", "./missing", status=127)
        self.record("-e", "cpu-clock:u", "-p", 4_000_000, status=125)
        self.record("-e", "cpu-clock:u", "-o", "new.data", "./missing", status=127)
        self.assertEqual({path.name: path.read_text() for path in self.dir.iterdir()},
                         {"perf.data": "second", "perf.data.old": "first"})

        self.record(*EVERY_FAULT, "sh", "-c", "exit 3", status=3)
        self.assertEqual((self.dir / "perf.data.old").read_text(), "second")
        self.assertEqual((self.dir / "perf.data").stat().st_mode & 0o777, 0o600)
        header = self.perf("report", "--header-only")
        self.assertIn("cmdline : kinperf record -e page-faults:u -c 1 sh -c exit 3", header)
        self.assertIn("event : name = page-faults:u", header)

    def test_no_argv_keeps_arguments_out_of_files_and_pipes(self):
        for output in "perf.data", "-":
            for flags in [], ["--no-argv"]:
                piped = self.record(*flags, "-B", "-o", output, "true", "s3cret", encoding=None,
                                    errors=None).stdout
                data = piped or (self.dir / output).read_bytes()
                self.assertEqual(b"s3cret" in data, not flags)
        self.assertRegex(self.perf("report", "--header-only"),
                         "cmdline : kinperf record --no-argv -B -o perf.data true *\n")

    def test_interrupt_leaves_a_valid_file(self):
        tool = self.start_ready("kinperf", "record", *EVERY_FAULT, workload("places"), 20, "wait")
        self.tell(tool)
        os.killpg(tool.pid, signal.SIGINT)
        samples, _ = self.closing_line(self.finish(tool, -signal.SIGINT).stderr)
        self.assertGreater(samples, 100)
        self.assertEqual(len(self.samples("ip")), samples)

    def test_full_disk_leaves_what_was_written(self):
        disk = self.small_disk("100k")
        result = self.record(*EVERY_FAULT, "-o", disk / "perf.data", workload("places"), 1000,
                             status=125)
        self.assertIn("No space left on device", result.stderr)
        shutil.copy(disk / "perf.data", self.dir)
        self.assertGreater(len(self.samples("event,ip")), 90 * 1024 // 64)

        kept = (disk / "perf.data").read_bytes()
        self.assert_refused(["record", "-o", disk / "perf.data", "touch", "ran"], "No space left")
        self.assertEqual({path.read_bytes() for path in disk.iterdir()}, {kept})
        self.assertFalse((self.dir / "ran").exists())

    def test_memory_does_not_grow(self):
        script = f"while read pages; do {workload('places')} $pages; echo done; done"
        tool = self.start("kinperf", "record", *EVERY_FAULT, "--call-graph", "dwarf,2k",
                          "-m", "512K", "sh", "-c", script)

        def peak_after(size):
            # In step with the file, since what waits for a slow writer takes memory too.
            while (written := file.stat().st_size) < size:
                self.tell(tool, 40)
                self.wait_until(lambda: file.stat().st_size > written, "the writer")
            return peak_memory_kib(tool.pid)

        file = self.dir / "perf.data"
        self.wait_until(file.exists, "the file")
        early = peak_after(2 << 20)
        # The rings are mapped twice, and count as they are touched.
        rings = 2 * 512 * os.cpu_count()
        self.assertLess(peak_after(12 << 20), early + rings + 512)

    def test_a_marked_region(self):
        for name in "control", "ack":
            os.mkfifo(self.dir / name)
        script = f"""
            tell() {{ echo $1 > control; read answer < ack; }}
            {workload("sorter")}; tell enable; {workload("places")} 30; tell disable
            {workload("sorter")}"""
        self.record(*EVERY_FAULT, "-D", -1, "--control", "fifo:control,ack", "sh", "-c", script)
        names = [row[0] for row in self.samples("comm")]
        self.assertGreater(names.count("places"), 30 * len(PLACES))
        self.assertNotIn("sorter", names)


class Limits(RecordingTest):
    def test_rings_shrink_to_the_locked_memory_limit(self):
        limit = 64 * 1024 * os.cpu_count()
        result = self.record(
            "-e", "page-faults", "-c", 1, "true", **self.ordinary_user(),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (limit, limit)))
        self.assertRegex(result.stderr, "shrank the rings from 512 to (64|32) KiB")
        self.assertGreater(self.closing_line(result.stderr)[0], 10)

    def test_frequency_is_lowered_to_the_limit(self):
        self.set_limit("max_sample_rate", 500)
        result = self.record("-e", "cpu-clock:u", "-F", 9000, "true")
        self.assertIn("9000 samples a second is past the limit, so taking 500", result.stderr)
        self.assertIn("sample_freq=500", self.perf("evlist", "-F"))

    def test_throttling_is_reported(self):
        self.set_limit("max_sample_rate", 100)
        result = self.record(*EVERY_FAULT, workload("places"), 1000)
        self.assertIn("sampling was throttled", result.stderr)
        samples, _ = self.closing_line(result.stderr)
        self.assertLess(samples, 5000)
        self.assertEqual(len(self.samples("ip")), samples)

    def test_losses_at_the_very_end_reach_the_file(self):
        target = self.start_ready(workload("places"), 1000, "wait")
        tool = self.start_measuring("record", *EVERY_FAULT, "-m", 4, "-p", target.pid)
        self.stall(tool)
        self.tell(target)
        tool.send_signal(signal.SIGINT)
        tool.send_signal(signal.SIGCONT)
        stderr = self.finish(tool).stderr
        self.assertIn("raise -m", stderr)
        samples, lost = self.closing_line(stderr)
        self.assertIn(samples + lost, range(5000, 5100))
        rows = self.samples("tid", "--show-lost-events")
        self.assertEqual(sum(int(row[-1]) for row in rows if "PERF_RECORD_LOST" in row), lost)

    def test_a_lost_task_is_reported(self):
        self.set_limit("max_members", 1)
        result = self.record(*EVERY_FAULT, workload("places"), 10)
        self.assertIn("max_members", result.stderr)
        self.assertEqual(len({row[0] for row in self.samples("tid")}), 1)

    def test_bad_input(self):
        os.mkfifo(self.dir / "pipe")
        for arguments, phrase in [
            (["-c", 1, "-F", 1], "give one of them"),
            (["-e", "cs"], "counted but not sampled"),
            (["-c", 10], "max_sample_rate"),
            (["--call-graph", "lbr"], "dwarf"),
            (["--call-graph", "dwarf,0"], "needs some stack"),
            (["-m", 0], "cannot be empty"),
            (["-o", "no/such/\x1b[2J"], "no/such/\\x1b[2J': No such file"),
            (["-o", "pipe"], "is a pipe"),
            (["-a"], "-G /"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(["record", *arguments, "touch", "ran"], phrase)
        self.assertEqual(os.listdir(self.dir), ["pipe"])
