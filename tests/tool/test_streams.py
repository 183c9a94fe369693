# SPDX-License-Identifier: GPL-2.0
"""Every subcommand with a standard stream that is closed or full."""
import json
import os

from counting import SPEND
from recordings import EVERY_FAULT, RecordingTest

# Notes which of its streams are open.
LOOK_AT_STREAMS = """
for fd in 0 1 2; do ! [ -e /proc/$$/fd/$fd ] || open=$open$fd; done
echo $open >open
"""


def redirected(redirections, *arguments):
    return "sh", "-c", f'exec kinperf "$@" {redirections}', "-", *arguments


class Streams(RecordingTest):
    def run_with(self, redirections, *arguments, **options):
        return self.command(*redirected(redirections, *arguments), **options)

    def test_files_stay_valid_and_the_command_finds_its_streams_as_they_were(self):
        for redirections, still_open in ("2>&-", "01"), ("<&- >&- 2>&-", ""), ("2>/dev/full", "012"):
            with self.subTest(redirections):
                # The delay earns a warning while the file is open.
                self.run_with(redirections, "stat", "-j", "-e", "cs", "-D", "1h", "-o", "out",
                              "sh", "-c", LOOK_AT_STREAMS)
                self.assertEqual(json.loads((self.dir / "out").read_text())["event"], "cs")
                self.assertEqual((self.dir / "open").read_text(), still_open + "\n")
                self.run_with(redirections, "trace", "-o", "out", SPEND)
                entries = json.loads((self.dir / "out").read_text())["traceEvents"]
                self.assertIn("spend", [entry["name"] for entry in entries])

    def test_a_recording_without_stderr(self):
        self.run_with("2>&-", "record", *EVERY_FAULT, SPEND, "touch", 500)
        self.assertGreaterEqual(len(self.samples("ip")), 500)

    def test_results_that_cannot_be_written_are_an_error(self):
        for arguments in ["--version"], ["help"], ["stat", "--help"], ["list", "tool"], ["doctor"]:
            for redirection in ">&-", ">/dev/full":
                with self.subTest(f"{arguments} {redirection}"):
                    result = self.run_with(redirection, *arguments, status=125)
                    self.assertIn("cannot write to standard output", result.stderr)
        for subcommand in "stat", "trace":
            self.run_with("2>&-", subcommand, "touch", "ran", status=125)
            self.run_with("2>/dev/full", subcommand, SPEND, status=125)
        self.assertIn("needs a terminal", self.run_with("<&-", "top", "touch", "ran",
                                                        status=125).stderr)
        self.assertFalse((self.dir / "ran").exists())

    def test_an_fd_of_kinperfs_own_is_not_taken_for_a_given_one(self):
        os.mkfifo(self.dir / "ctl")
        self.assert_refused(["stat", "--control", "fifo:ctl", "--log-fd", 3, SPEND], "3>FILE")
        result = self.run_with("9<>/dev/null", "stat", "--control", "fd:9,3", SPEND, status=125)
        self.assertIn("needs fd 3 open", result.stderr)

    def test_trace_keeps_its_lines_apart_from_the_commands(self):
        result = self.run_with("7>lines", "trace", "-j", "--log-fd", 7, "sh", "-c", "echo own >&2")
        self.assertEqual(result.stderr, "own\n")
        lines = map(json.loads, (self.dir / "lines").read_text().splitlines())
        self.assertEqual([line["type"] for line in lines], ["exec", "exit"])
