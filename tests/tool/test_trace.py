# SPDX-License-Identifier: GPL-2.0
"""kinperf trace: its lines, and its timeline."""
import collections
import json
import re
import signal

from harness import workload
from recordings import HOSTILE_NAME, RecordingTest

HOSTILE_IN_JSON = '\x1b[2J",=\n\\xff\\x'


def objects(stderr):
    return [json.loads(line) for line in stderr.splitlines() if not line.startswith("kinperf: ")]


class Lines(RecordingTest):
    def test_lifetimes_statuses_and_own_counts(self):
        self.start_outsider()
        result = self.kinperf("trace", "-j", workload("lives"), HOSTILE_NAME, status=7)
        lines = objects(result.stderr)
        self.assertEqual([line["time_ns"] for line in lines],
                         sorted(line["time_ns"] for line in lines))
        self.assertEqual(collections.Counter(line["type"] for line in lines),
                         {"birth": 6, "exec": 2, "exit": 7})
        exits = {line["name"]: line for line in lines if line["type"] == "exit"}
        self.assertEqual(
            {name: (line.get("status"), line.get("signal")) for name, line in exits.items()},
            {"worker": (0, None), "toucher": (3, None), "sleeper": (0, None), "victim": (None, 9),
             "false": (1, None), HOSTILE_IN_JSON: (0, None), "lives": (7, None)})

        for name, pid, waited, faults in (row.split() for row in result.stdout.splitlines()[:3]):
            line = exits[name]
            self.assertEqual((line["pid"], line["ppid"]), (int(pid), exits["lives"]["pid"]))
            self.assertLess(line["lifetime_ns"], int(waited))
            self.assertIn(line["counts"]["task-clock"], range(1, int(waited)))
            self.assertAlmostEqual(line["counts"]["page-faults"], int(faults), delta=5)
        self.assertGreater(exits["sleeper"]["lifetime_ns"], 100_000_000)
        self.assertGreater(exits["toucher"]["counts"]["page-faults"], 1000)
        self.assertIn(exits["worker"]["counts"]["page-faults"], range(500, 520))
        self.assertLess(exits["lives"]["counts"]["page-faults"], 500)

    def test_text_for_an_ordinary_user(self):
        text = self.kinperf("trace", "-e", "faults", self.install(workload("lives")), HOSTILE_NAME,
                            status=7, **self.ordinary_user()).stderr
        for pattern in (r"exec +(\d+) +\1  \S+/lives '", r"birth +\d+ +\d+  lives +thread$",
                        r"birth +(\d+) +\1  lives +child of \d+$",
                        r"exit .* toucher +status 3 after [\d.]+ m?s, 10\d\d faults:u$",
                        r"exit .* victim +killed by SIGKILL after ",
                        re.escape(r'\x1b[2J",=\n\xff\x') + " +status 0"):
            self.assertRegex(text, re.compile(pattern, re.M))
        self.assertNotIn("\x1b", text)

    def test_lines_come_as_things_happen(self):
        tool = self.start("kinperf", "trace", "-j", "sh", "-c", "env false; exec cat")
        while json.loads(tool.stderr.readline()).get("status") != 1:
            pass
        self.assertIsNone(tool.poll())
        self.finish(tool)

    def test_every_record_is_printed_or_counted_as_lost(self):
        shell = self.start_ready("sh", "-c", f"echo ready; read go; exec {workload('crowd')} 200")
        tool = self.start_measuring("trace", "-j", "-m", 2, "--no-argv", "-o", "out",
                                    "-p", shell.pid, name="out")
        self.stall(tool)
        self.finish(shell, input="\n")
        tool.send_signal(signal.SIGCONT)
        stderr = self.finish(tool).stderr
        self.assertIn("raise -m", stderr)
        self.assertEqual(sum(line.get("records", 1) for line in objects(stderr)), 2 * 200 + 2)
        entries = json.loads((self.dir / "out").read_text())["traceEvents"]
        self.assertTrue(any(entry["args"].get("end_unknown") for entry in entries))


class Timeline(RecordingTest):
    def slices(self, path="out"):
        """After checking what viewers insist on: that those of one lane nest or do not meet."""
        entries = json.loads((self.dir / path).read_bytes().decode())["traceEvents"]
        slices = sorted((entry for entry in entries if entry["ph"] == "X"),
                        key=lambda entry: (entry["ts"], -entry["dur"]))
        open_ends = collections.defaultdict(list)
        for entry in slices:
            ends, end = open_ends[entry["tid"]], entry["ts"] + entry["dur"]
            while ends and ends[-1] <= entry["ts"]:
                ends.pop()
            self.assertLessEqual(end, ends[-1] if ends else end, entry)
            ends.append(end)
        return slices

    def test_slices_agree_with_the_lines(self):
        result = self.kinperf("trace", "-j", "-o", "out", workload("lives"), HOSTILE_NAME, status=7)
        slices = {entry["name"]: entry for entry in self.slices()}
        exits = [line for line in objects(result.stderr) if line["type"] == "exit"]
        self.assertEqual(len(slices), 7)
        self.assertIn(HOSTILE_IN_JSON, slices)
        for line in exits:
            entry = slices[line.pop("name")]
            self.assertEqual(entry["ts"] + entry["dur"], line.pop("time_ns") // 1000)
            self.assertEqual({"type": "exit", **entry["args"]}, line)
        self.assertGreater(slices["sleeper"]["dur"], 100_000)

    def test_lanes_are_reused_and_orphans_move_out(self):
        # Each round's cat outlives the subshell that created it.
        script = "for i in 1 2 3 4 5 6; do (cat <&3 &); true | true; done 3<&0; echo made"
        tool = self.start("kinperf", "trace", "-o", "out", "sh", "-c", script)
        self.assertEqual(tool.stdout.readline(), "made\n")
        self.wait_until(lambda: tool.poll() is not None, "the end of the command")
        self.assertIn("25 tasks in out", self.finish(tool).stderr)
        slices = self.slices()
        running = [entry for entry in slices if entry["args"].get("running")]
        self.assertEqual(len({entry["tid"] for entry in running}), 6)
        self.assertEqual(len(running), 6)
        self.assertLess(len({entry["tid"] for entry in slices}), 1 + 6 + 6 + 1)

    def test_a_cgroup_for_a_set_time(self):
        cgroup = self.new_cgroup()
        shell = self.start("sh", "-c", "read go; env true; echo done; read end")
        (cgroup / "cgroup.procs").write_text(str(shell.pid))
        tool = self.start_measuring("trace", "-o", "out", "-G", cgroup.name, "cat", name="out")
        self.tell(shell)
        self.finish(tool)
        self.assertEqual([(entry["name"], "running" in entry["args"]) for entry in self.slices()],
                         [("sh", True), ("true", False)])

    def test_full_disk_leaves_valid_json(self):
        disk = self.small_disk("32k")
        self.assert_refused(["trace", "-o", disk / "out", workload("crowd"), 150], "No space left")
        self.assertGreater(len(self.slices("disk/out")), 10)
