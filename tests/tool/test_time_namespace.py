# SPDX-License-Identifier: GPL-2.0
"""The tool in a time namespace, whose clock is not the one that stamps the records."""
import datetime
import json
import time

from consuming import CONSUME
from counting import SPEND
from recordings import EVERY_FAULT, RecordingTest


class Shifted(RecordingTest):
    def shifted(self, seconds, *arguments, under=()):
        """Gives kinperf's stderr, and the nanoseconds that it took."""
        start = time.monotonic_ns()
        result = self.command("unshare", "--fork", "--time", f"--monotonic={seconds}",
                              *under, "kinperf", *arguments)
        return result.stderr, time.monotonic_ns() - start

    def test_the_times_of_a_trace(self):
        for seconds in 100000, -int(time.monotonic()):
            text, taken = self.shifted(seconds, "trace", "-j", "-o", "out", "sleep", 0.1)
            began, ended = (json.loads(line)["time_ns"] for line in text.splitlines())
            self.assertTrue(0 < began < began + 0.1e9 < ended < taken, text)
            entries = json.loads((self.dir / "out").read_text())["traceEvents"]
            task, = (entry for entry in entries if entry["ph"] == "X")
            self.assertIn(task["dur"], range(100_000, taken // 1000))

    def test_the_time_of_day_in_a_recording(self):
        before = time.time()
        self.shifted(100000, "record", *EVERY_FAULT, SPEND)
        after = time.time()
        first = datetime.datetime.fromisoformat(" ".join(self.samples("tod")[0][:2]))
        self.assertTrue(before < first.timestamp() < after, first)

    def test_the_command_line_of_a_running_process_is_awaited(self):
        process = self.start_ready(CONSUME, "pause", "ready")
        # The thread that reads /proc then runs only if the other really waits for it.
        in_turn = "taskset", "-c", "0", "chrt", "--fifo", "1"
        text, _ = self.shifted(100000, "stat", "-j", "-e", "cs", "--per-process",
                               "-p", process.pid, "true", under=in_turn)
        self.assertNotIn("slow to give", text)
        self.assertEqual(json.loads(text)["argv"], process.args)
