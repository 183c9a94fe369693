# SPDX-License-Identifier: GPL-2.0
"""What the tests of perf_event_open's own clients share. The oracle is native perf on the same run."""
import os
from pathlib import Path

from counting import SPEND, START_UP, StatTest, counts_of

STRICTLY = "kinperf", "run", "--strict", "--"
# Steps of spend's. Before the first, a client has opened its events and the oracle can attach.
PAUSE = "say", "ready", "hear", "-"
WORK = "touch", 3000, "spread", 10
FAULTS, CALLS = 3000 + 20 * 100, 20 * 100


def last_two_of(process):
    """The client and its command, which are the end of a line of only children."""
    line = [process.pid]
    while children := Path(f"/proc/{line[-1]}/task/{line[-1]}/children").read_text():
        line.append(int(children))
    return line[-2:]


class ClientTest(StatTest):
    def assert_events(self, client, served, native=0):
        """The kernel names an event's fd after whoever is behind it."""
        links = [os.readlink(fd) for fd in Path(f"/proc/{client}/fd").iterdir()]
        self.assertEqual({"served": links.count("anon_inode:[kinperf_event]"),
                          "native": links.count("anon_inode:[perf_event]")},
                         {"served": served, "native": native})

    def wait_until_asleep(self, pid):
        """What says "ready" has a few faults left before it waits for its input."""
        self.wait_until(lambda: all("pipe_read" in (task / "stack").read_text()
                                    for task in Path(f"/proc/{pid}/task").iterdir()),
                        "the command to pause")

    def start_oracle(self, tool, events, served):
        """While the tool's command is at its first pause."""
        client, command = last_two_of(tool)
        self.assert_events(client, served)
        return self.start_measuring("-e", events, "-p", command, tool="perf")

    def resume(self, tool, until_next_pause=False):
        print(file=tool.stdin, flush=True)
        if until_next_pause:
            self.assertEqual(tool.stdout.readline(), "ready\n")

    def count_both_ways(self, client, events, served, steps=WORK, **options):
        """What the client prints, and the oracle's counts, which lack the command's start."""
        tool = self.start_ready(*STRICTLY, *client, self.install(SPEND), *PAUSE, *steps, **options)
        oracle = self.start_oracle(tool, events, served)
        text = self.finish(tool).stderr
        self.assertNotIn("kinperf:", text)
        return text, counts_of(self.finish(oracle).stderr)

    def assert_same_faults(self, ours, native):
        self.assertGreaterEqual(native, FAULTS)
        self.assert_between(ours, native, native + START_UP)
