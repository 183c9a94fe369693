# SPDX-License-Identifier: GPL-2.0
"""What the tests of kinperf stat share."""
import csv
import json
import shutil
import unittest

from harness import ToolTest, workload

SPEND = workload("spend")
# The faults of starting a dynamically linked program.
START_UP = 150
needs_perf = unittest.skipUnless(shutil.which("perf"), "the oracle is in package linux-perf")


def rows_of(text, separator=","):
    lines = [line for line in text.splitlines() if line and not line.startswith(("#", "kinperf:"))]
    return list(csv.reader(lines, delimiter=separator))


def counts_of(text):
    """From -x, with no leading field: each event's count, or the words in its place."""
    return {row[2]: row[0] if row[0].startswith("<") else float(row[0]) for row in rows_of(text)}


def objects_from(stream):
    """The lines of -j as they come, without the note that a late interval earns."""
    return (json.loads(line) for line in stream if not line.startswith("kinperf: note:"))


class StatTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.outsider = self.start_outsider()

    def stat(self, *arguments, **options):
        """The standard error of kinperf stat -x,."""
        return self.kinperf("stat", "-x,", *arguments, **options).stderr

    def assert_between(self, value, low, high):
        self.assertTrue(low <= value <= high, f"{value} is not between {low} and {high}")

    def assert_near(self, value, expected, share):
        self.assert_between(value, expected * (1 - share), expected * (1 + share))

    def start_measuring(self, *arguments, tool="kinperf", **options):
        """Returns once it is counting. It goes on until finish() closes its stdin."""
        return self.start_ready(tool, "stat", "-x,", *arguments, "--",
                                self.install(SPEND) if options else SPEND,
                                "say", "ready", "hear", "-", **options)
