# SPDX-License-Identifier: GPL-2.0
"""A command's or a cgroup's name stays text in titles, headers and messages.

Each subcommand's own tests have the names in its rows.
"""
import json
import os

from counting import SPEND, rows_of
from harness import ToolTest

NAME = 'a\x1b[2J",=\n\udcff'
SHOWN = r'a\x1b[2J",=\n\xff'
IN_JSON = 'a\x1b[2J",=\n\\xff'


class Names(ToolTest):
    def assert_shown(self, text, name=SHOWN):
        self.assertIn(name, text)
        self.assertNotRegex(text, "[\x1b\udcff]")

    def test_in_messages(self):
        for subcommand in "stat", "record", "trace":
            self.assert_shown(self.kinperf(subcommand, "-e", "faults", NAME, status=127).stderr)
        for arguments in [NAME], ["doctor", NAME], ["export", NAME], ["top", f"--{NAME}"]:
            self.assert_shown(self.kinperf(*arguments, status=125).stderr, SHOWN.split("=")[0])

    def test_of_a_command(self):
        os.symlink(SPEND, self.dir / NAME)
        for view in "--per-process", "--per-thread":
            self.assert_shown(self.kinperf("stat", view, "-e", "cs", f"./{NAME}").stderr, SHOWN + "-")
        self.kinperf("trace", "-o", "out", f"./{NAME}")
        entries = json.loads((self.dir / "out").read_bytes().decode())["traceEvents"]
        names = {entry["name"]: entry["args"].get("name") for entry in entries}
        self.assertEqual((names["process_name"], names["exec"]), (f"'./{IN_JSON}'", IN_JSON))

    def test_of_a_cgroup(self):
        # The kernel allows all but a newline there.
        arguments = "-e", "cs", "-G", self.new_cgroup(NAME.replace("\n", "")).name, "true"
        shown = SHOWN.replace(r"\n", "")
        self.assert_shown(self.kinperf("stat", *arguments).stderr, f"for cgroup '{shown}'")
        row, = rows_of(self.kinperf("stat", "-x,", *arguments).stderr)
        self.assertEqual(row[2:4], ["cs", shown])
        line = self.kinperf("stat", "-j", *arguments).stderr.splitlines()[-1]
        self.assertEqual(json.loads(line)["cgroup"], IN_JSON.replace("\n", ""))
