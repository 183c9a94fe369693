# SPDX-License-Identifier: GPL-2.0
"""The example that calls the library through ctypes. The oracle is perf on the same run."""
import os
import re
import signal

from clients import PAUSE, WORK, ClientTest, last_two_of
from counting import SPEND, counts_of, needs_perf
from harness import BUILD, ROOT

EXAMPLE = ROOT / "user/examples/count_command.py"
WITH_LIBRARY = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "lib")}


class CountCommand(ClientTest):
    @needs_perf
    def test_it_counts_the_command_and_not_python(self):
        example = self.start_ready(EXAMPLE, SPEND, *PAUSE, *WORK, env=WITH_LIBRARY)
        oracle = self.start_measuring("-e", "faults", "-p", last_two_of(example)[1], tool="perf")
        report = re.fullmatch(r"(\d+) page faults in ([\d.]+) ms\n", self.finish(example).stderr)
        self.assert_same_faults(int(report[1]), counts_of(self.finish(oracle).stderr)["faults"])
        self.assertGreater(float(report[2]), 0)

    def test_it_ends_as_the_command_did(self):
        self.command(EXAMPLE, "sh", "-c", "exit 3", status=3, env=WITH_LIBRARY)
        self.command(EXAMPLE, "sh", "-c", "kill -PIPE $$", status=128 + signal.SIGPIPE,
                     env=WITH_LIBRARY)

    def test_it_gives_the_librarys_reason(self):
        result = self.command(EXAMPLE, "no-such-command", status=1, env=WITH_LIBRARY)
        self.assertRegex(result.stderr, r"^[^\n]*no-such-command[^\n]*\n$")
