# SPDX-License-Identifier: GPL-2.0
"""--limit-signal takes a signal by the name that the shell gives it."""
import json
import signal

from harness import ToolTest


class Names(ToolTest):
    def test_those_that_have_another_name_or_only_a_number(self):
        for name, reported in (("IO", "SIGPOLL"), ("SIGRTMIN", f"signal {signal.SIGRTMIN:d}"),
                               ("rtmin+3", f"signal {signal.SIGRTMIN + 3}"),
                               ("SIGRTMAX-2", f"signal {signal.SIGRTMAX - 2}")):
            lines = self.kinperf("stat", "-nj", "--summary", "--log-fd", 1, "--limit",
                                 "duration_time=1ms", "--limit-signal", name, "sleep", "inf",
                                 status=124).stdout.splitlines()
            self.assertEqual(json.loads(lines[-1])["signal"], reported)

    def test_an_offset_stays_among_the_real_time_signals(self):
        for name in "RTMIN-1", "RTMAX+1", "RTMIN+40", "RTMAX-40", "RTMIN3", "RTMIN+":
            self.assert_refused(["stat", "--limit-signal", name], "kill -l")
