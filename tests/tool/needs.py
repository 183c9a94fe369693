# SPDX-License-Identifier: GPL-2.0
"""What the tests of command lines and resources in traces and rows share."""
import json
import signal
from pathlib import Path

from harness import workload
from recordings import RecordingTest

NEEDS = workload("needs")
MIB = 1 << 20
# The kernel's sizes are updated in batches, and a process touches a little more after its report.
BATCHING = 2 * MIB
# Each as it is passed, and as JSON has it.
HOSTILE_ARGUMENTS = {
    b"": "",
    b"\x1b[2J\x1b]0;title\x07": "\x1b[2J\x1b]0;title\x07",
    b"bad\xff\xc0\x80": "bad\\xff\\xc0\\x80",
    b"two\nlines": "two\nlines",
    b"it's, \"=1\"\\": "it's, \"=1\"\\",
    b"%s%n": "%s%n",
    "\u202e\u65e5\u672c".encode(): "\u202e\u65e5\u672c",
}
# The child fills a small ring, and then runs a shell again, so that not even its name changes.
LOSES_AN_EXEC = """echo ready; read go
    (echo done; read go; /bin/true kept; for i in $(seq 50); do (:); done
     exec sh -c 'echo done; read go')
    :"""


def objects(text):
    return [json.loads(line) for line in text.split("\n") if line.startswith("{")]


def reports(stdout):
    return {report["label"]: report for report in objects(stdout)}


class NeedsTest(RecordingTest):
    def start_needy_outsider(self):
        """It keeps starting programs that have arguments, take memory, sleep and write."""
        self.start_ready("sh", "-c",
                         f"echo ready; while :; do {NEEDS} outsider hold 4 write 999 nap 100; done")

    def lose_an_exec(self, tool, shell):
        """Takes LOSES_AN_EXEC to its end, and gives the pid of the child."""
        self.tell(shell)
        child = int(Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text())
        self.stall(tool)
        self.tell(shell)
        tool.send_signal(signal.SIGCONT)
        self.wait_until_drained(tool)
        self.finish(shell, input="\n")
        return child

    def entries(self, phase, path="out"):
        entries = json.loads((self.dir / path).read_bytes().decode())["traceEvents"]
        return [entry for entry in entries if entry["ph"] == phase]
