# SPDX-License-Identifier: GPL-2.0
"""The default rings grow with the number of events, as the members' records do."""
from counting import SPEND
from harness import ToolTest

EVENTS = ",".join(["faults"] * 500)
# 200 exits of 4 KiB each, while the tool cannot read.
BURST = "sh", "-c", f"kill -STOP $PPID; taskset 1 {SPEND} spread 100; kill -CONT $PPID"


class ManyEvents(ToolTest):
    def test_a_burst_of_exits_fits(self):
        for tool in ["stat", "-x,", "--per-comm", "-o", "counts"], ["trace", "--no-argv", "-o", "t"]:
            self.assertNotIn("did not fit", self.kinperf(*tool, "-e", EVENTS, *BURST).stderr)
