# SPDX-License-Identifier: GPL-2.0
"""What the tests of record and trace share. Debian's perf is the reader of every recording."""
import collections
import re

from harness import ToolTest

# Each touched page is then one sample, so that what a recording must hold is known exactly.
EVERY_FAULT = "-e", "page-faults:u", "-c", "1"
# How many samples a clock gives depends on the host. These rings hold them all, read or not.
ROOMY_RINGS = "-m", "8M"
PLACES = "in_program", "in_thread", "in_child", "in_linked_library", "in_opened_library"
HOSTILE_NAME = b'\x1b[2J",=\n\xff\\x'

Row = collections.namedtuple("Row", "share samples")


class RecordingTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.set_limit("max_sample_rate", 1_000_000)
        self.randomize_addresses()

    def record(self, *arguments, **options):
        return self.kinperf("record", *arguments, **options)

    def closing_line(self, stderr):
        """The samples and losses that it gives."""
        found = re.search(r"^kinperf: note: (\d+) samples?, (\d+) lost, [\d.]+ MB in .*\n\Z", stderr, re.M)
        self.assertTrue(found, stderr)
        return int(found[1]), int(found[2])

    def perf(self, reader, *arguments):
        """What perf prints. It must warn of nothing."""
        result = self.command("perf", reader, "-f", "-i", "perf.data", *arguments)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def samples(self, fields, *arguments):
        return [line.split() for line in
                self.perf("script", "-F", fields, *arguments).splitlines()]

    def symbols(self):
        return collections.Counter(row[1] for row in self.samples("ip,sym"))

    def report_rows(self):
        text = self.perf("report", "--stdio", "--sort", "sym", "-n")
        return {symbol: Row(float(share), int(count)) for share, count, symbol in
                re.findall(r"^ *([\d.]+)% +(\d+) +\[.\] (\S+)", text, re.M)}

    def stacks(self):
        """Each sample's functions, innermost first."""
        text = self.perf("script", "-F", "ip,sym", "--no-inline")
        return [[frame.split()[1] for frame in sample.strip().splitlines()]
                for sample in text.split("\n\n") if sample.strip()]

    def assert_places(self, symbols, pages, places=PLACES):
        """A function may also fault on its own code, its stack or its data."""
        for place in places:
            self.assertIn(symbols[place], range(pages, pages + 5), f"{place} in {symbols}")

    def assert_saw_mappings(self, stderr):
        self.assertNotIn("new mappings", stderr)

    def wait_for_start(self, tool, name="perf.data"):
        """The file gets its name once the tool is measuring, if one was there before."""
        self.wait_until(lambda: (self.dir / f"{name}.old").exists() or tool.poll() is not None,
                        "the tool to start")

    def start_measuring(self, *arguments, name="perf.data"):
        (self.dir / name).write_text("earlier")
        tool = self.start("kinperf", *arguments)
        self.wait_for_start(tool, name)
        return tool

    def small_disk(self, size):
        disk = self.dir / "disk"
        disk.mkdir()
        self.command("mount", "-t", "tmpfs", "-o", f"size={size}", "none", disk)
        self.addCleanup(self.command, "umount", disk)
        return disk
