# SPDX-License-Identifier: GPL-2.0
"""A recording's layout beside native perf's, its compressed and piped forms, and perf's flags."""
import json
import os
import re
import resource
import signal
import struct
from pathlib import Path

from harness import needs_icount, peak_memory_kib, workload
from recordings import EVERY_FAULT, RecordingTest

MMAP, MMAP2, COMPRESSED = 1, 10, 81
KERNEL_MODE = 1


class Layout:
    """A perf.data, read without perf."""

    def __init__(self, path):
        self.bytes = path.read_bytes()
        start, size = struct.unpack_from("QQ", self.bytes, 40)
        self.data_end = start + size
        count = int.from_bytes(self.bytes[72:104], "little").bit_count()
        self.index_end = self.data_end + 16 * count
        self.features = list(struct.iter_unpack("QQ", self.bytes[self.data_end:self.index_end]))
        self.records = []
        while start < self.data_end:
            kind, misc, size = struct.unpack_from("IHH", self.bytes, start)
            self.records.append((kind, misc, self.bytes[start + 8:start + size]))
            start += size

    def kernel_maps(self):
        """Each one's type, misc, pid, start, offset and the last part of its name."""
        return {(kind, misc, *struct.unpack_from("i4xQ8xQ", body),
                 Path(body[32:].split(b"\0")[0].decode(errors="replace")).name)
                for kind, misc, body in self.records
                if kind in (MMAP, MMAP2) and misc & 7 == KERNEL_MODE}

    def streams(self):
        """Whether a reader that never seeks back meets the features in order, up to the end."""
        ends = [self.index_end] + [offset + size for offset, size in self.features]
        return (all(offset >= end for (offset, _), end in zip(self.features, ends))
                and ends[-1] == len(self.bytes))


class Formats(RecordingTest):
    def cpu_lines(self):
        return re.findall(r"(?m)^# cpu(?:desc|id) : .*", self.perf("report", "--header-only"))

    def keep_only_loaded_module_files(self):
        """perf record looks at every file below /lib/modules, which takes long in a guest."""
        folder = Path("/lib/modules", os.uname().release)
        loaded = {line.split()[0] for line in Path("/proc/modules").read_text().splitlines()}
        paths = re.findall(r"(?m)^[^:\n]+", (folder / "modules.dep").read_text())
        names = ["modules.dep", *(path for path in paths if
                                  path.rpartition("/")[2].split(".")[0].replace("-", "_") in loaded)]
        files = {folder / name: (folder / name).read_bytes() for name in names}
        self.hide_module_files()
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

    def test_the_layout_is_perfs(self):
        self.keep_only_loaded_module_files()
        arguments = "-e", "page-faults", "-c", 1, workload("version-1"), 5
        self.command("perf", "record", "--no-bpf-event", "-B", "-N", "-o", "perf.data", *arguments)
        theirs, their_cpu = Layout(self.dir / "perf.data"), self.cpu_lines()
        self.record("-N", *arguments)
        ours = Layout(self.dir / "perf.data")

        self.assertTrue(theirs.streams())
        self.assertTrue(ours.streams(), ours.features)
        self.assertGreater(len(theirs.kernel_maps()), 2)
        self.assertEqual(ours.kernel_maps(), theirs.kernel_maps())
        self.assertEqual(len(their_cpu), 2)
        self.assertEqual(self.cpu_lines(), their_cpu)

        self.command("perf", "data", "convert", "-i", "perf.data", "--to-json", "perf.json")
        converted = json.loads((self.dir / "perf.json").read_text())
        self.assertEqual(len(converted["samples"]), len(self.samples("ip")))

    def test_compressed(self):
        """With samples that are larger than a compressed record holds."""
        result = self.record(*EVERY_FAULT, "--call-graph", "dwarf,65528", "-z3",
                             workload("sorter"), env={**os.environ, "PADDING": "x" * 70_000})
        stacks = self.stacks()
        # A fault on the top of the stack leaves none to copy, so not every sample has one.
        self.assertEqual(self.closing_line(result.stderr), (len(self.samples("tid")), 0))
        self.assertTrue(any(stack[0] == "compare" and "main" in stack for stack in stacks))
        ratio = re.search(r"compressed : Zstd, level = 3, ratio = (\d+)",
                          self.perf("report", "--header-only"))
        self.assertGreater(int(ratio[1]), 10)
        layout = Layout(self.dir / "perf.data")
        self.assertIn(COMPRESSED, {record[0] for record in layout.records})
        self.assertTrue(layout.streams())

    def test_a_pipe_keeps_the_commands_output_apart(self):
        for options in "", "-z":
            result = self.command("bash", "-o", "pipefail", "-c", f"""
                kinperf record {" ".join(map(str, EVERY_FAULT))} {options} -o - \
                    sh -c 'echo chatter; {workload("version-1")} 50' |
                tee stream | perf script -i - -F event,ip,sym""")
            rows = [line.split() for line in result.stdout.splitlines()]
            self.assertIn("chatter\n", result.stderr)
            self.assertEqual(self.closing_line(result.stderr), (len(rows), 0))
            self.assertIn([row[2] for row in rows].count("in_version_1"), range(50, 55))
            self.assertEqual({row[0] for row in rows}, {"page-faults:u:"})
            self.assertEqual((self.dir / "stream").read_bytes()[:16], b"PERFILE2\x10" + bytes(7))

    def test_perfs_flags(self):
        for flag, modes in ("--all-user", {"U"}), ("--all-kernel", {"K"}):
            result = self.record("-k", " Mono", "-q", "-N", flag, "-e", "page-faults", "-c", 1,
                                 "dd", "if=/dev/zero", "of=/dev/null", "count=1", "status=none")
            self.assertEqual(result.stderr, "")
            self.assertEqual({row[0] for row in self.samples("misc")}, modes)
        for arguments, phrase in [
            (["-k", "realtime"], "always CLOCK_MONOTONIC"),
            (["--all-user", "--all-kernel"], "give one of them"),
            (["--all-user", "-e", "cpu-clock:k"], "leaves nothing of 'cpu-clock:k'"),
            (["-z99"], "22"),
        ]:
            self.assert_refused(["record", *arguments, "true"], phrase)


class Outputs(RecordingTest):
    def start_stalled(self, *options):
        """Its reader takes nothing yet. Each line makes its command give some 8 MB of samples."""
        script = f"echo $$; while read line; do {workload('version-1')} 500; echo done; done"
        reader, writer = os.pipe()
        self.reader = open(reader, "rb")
        self.addCleanup(self.reader.close)
        tool = self.start("kinperf", "record", *EVERY_FAULT, "--call-graph", "dwarf", "-m", "16M",
                          "-o", "-", *options, "sh", "-c", script, stdout=writer,
                          env={**os.environ, "PADDING": "x" * 9000})
        os.close(writer)
        return tool, Path("/proc", tool.stderr.readline().strip())

    def make_samples(self, tool):
        print(file=tool.stdin, flush=True)
        self.assertEqual(tool.stderr.readline(), "done\n")
        self.wait_until_drained(tool)

    def test_a_stalled_reader_costs_samples_and_no_more_memory(self):
        tool, command = self.start_stalled()
        for _ in range(10):
            self.make_samples(tool)
        rings = 2 * 16 * os.cpu_count()
        self.assertLess(peak_memory_kib(tool.pid) / 1024, 2 * rings + 8)
        tool.send_signal(signal.SIGTERM)
        self.wait_until(lambda: not command.exists(), "the signal to reach the command")
        stream = self.reader.read()
        stderr = self.finish(tool, None).stderr
        self.assertIn("the output did not keep up", stderr)
        samples, lost = self.closing_line(stderr)
        self.assertIn(samples + lost, range(10_000, 12_000))
        (self.dir / "stream").write_bytes(stream)
        with (self.dir / "stream").open() as stream:
            lines = self.command("perf", "script", "-i", "-", "-F", "tid", "--show-lost-events",
                                 "--hide-call-graph", stdin=stream).stdout.splitlines()
        losses = [int(line.split()[-1]) for line in lines if "PERF_RECORD_LOST" in line]
        self.assertEqual((len(lines) - len(losses), sum(losses)), (samples, lost))

    @needs_icount
    def test_timeout_and_signal_end_it_while_the_reader_is_stalled(self):
        """The command's start must fill the pipe before the timeout."""
        filler = self.keep_clock_from_jumping()
        tool, command = self.start_stalled("--timeout", "1s")
        filler.kill()
        self.wait_until(lambda: not command.exists(), "the timeout")
        tool.send_signal(signal.SIGTERM)
        self.assertIn("gave up on standard output", self.finish(tool, 125).stderr)

    def test_an_output_that_cannot_be_written(self):
        arguments = ["record", *EVERY_FAULT, "-o", "-", "sleep", 1000]
        with open("/dev/full", "w") as full:
            self.assert_refused(arguments, "No space left", stdout=full)
        self.assert_refused(arguments, "standard output is closed", preexec_fn=lambda: os.close(1))
        for fd in (terminal := os.openpty()):
            self.addCleanup(os.close, fd)
        self.assert_refused(arguments, "terminal", stdout=terminal[1])


class Advice(RecordingTest):
    def test_defaults_leave_locked_memory_and_its_holder_is_named(self):
        self.allow_locked_memory(8 << 20)
        user = self.ordinary_user()
        dwarf = "record", *EVERY_FAULT, "-B", "--call-graph", "dwarf"
        holder = self.start_ready("kinperf", *dwarf, "sh", "-c", "echo ready; cat", **user)
        named = f"your process {holder.pid} ('kinperf') holds"
        self.assertNotIn("shrank", self.kinperf("trace", "true", **user).stderr)
        self.assertIn(named, self.kinperf(*dwarf, "-o", "second", "true", **user).stderr)
        self.allow_locked_memory(4 << 20)
        self.assert_refused(["trace", "true"], named, **user)

    def test_losses_in_shrunken_rings_blame_the_limit(self):
        self.allow_locked_memory(16 * 1024 * os.cpu_count())
        tool = self.start_ready("kinperf", "record", *EVERY_FAULT, "-B", "-m", "1M",
                                self.install(workload("version-1")), 1000, "wait",
                                **self.ordinary_user())
        self.stall(tool)
        self.tell(tool)
        tool.send_signal(signal.SIGCONT)
        stderr = self.finish(tool).stderr
        self.assertIn("did not fit in the rings; raise 'ulimit -l'", stderr)
        self.assertNotIn("raise -m", stderr)

    def test_too_few_fds_are_not_taken_for_hidden_addresses(self):
        messages = "".join(self.record(
            "-B", "true", status=None,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))).stderr
            for limit in range(4, 8))
        self.assertIn("ulimit -n", messages)
        self.assertNotIn("kptr_restrict", messages)
