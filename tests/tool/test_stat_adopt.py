# SPDX-License-Identifier: GPL-2.0
"""stat on what is already running: processes, threads and cgroups."""
import shutil
import signal

from counting import SPEND, StatTest, counts_of, needs_perf, rows_of
from harness import CGROUPS, workload

SERVER = workload("server")
UNIT = 100  # faults in each of the server's shares
ROUND = 31 * UNIT


class Processes(StatTest):
    def test_each_scope_takes_its_own_tasks(self):
        server, other = self.start_ready(SERVER), self.start_ready(SERVER)
        cases = [(["-t", server.pid], 1),
                 (["--scope", "Process", "-p", server.pid], 1 + 2 + 8),
                 (["-p", server.pid], 31),
                 (["-p", f"{server.pid}, {other.pid}\n"], 62)]
        tools = [self.start_measuring("-e", "faults", *options) for options, _ in cases]
        self.tell(server)
        self.tell(other)
        for tool, (options, units) in zip(tools, cases):
            # What is over is the start of threads and the copies after a fork.
            self.assert_between(counts_of(self.finish(tool).stderr)["faults"],
                                units * UNIT, units * UNIT * 1.03 + 60)

    def test_without_a_command_it_ends_at_ctrl_c_or_with_the_target(self):
        server = self.start_ready(SERVER)
        tools = [self.start("kinperf", "stat", "-x,", "-I", 50, "-e", "faults", "-p", server.pid)
                 for _ in range(3)]
        for tool in tools:
            self.assertIn("faults", tool.stderr.readline())
        interrupted, killed, patient = tools
        interrupted.send_signal(signal.SIGINT)
        killed.kill()
        self.finish(interrupted)
        self.tell(server)
        self.finish(server)
        faults = sum(int(row[1]) for row in rows_of(patient.stderr.read()))
        self.assert_between(faults, ROUND, ROUND + 200)
        self.assertEqual(patient.wait(), 0)


class Cgroups(StatTest):
    def setUp(self):
        super().setUp()
        self.cgroup = self.new_cgroup()

    def start_server(self, cgroup):
        server = self.start_inside(cgroup, SERVER)
        self.assertEqual(server.stdout.readline(), "ready\n")
        return server

    @needs_perf
    def test_two_unrelated_roots_agree_with_perf(self):
        # Until a controller has been switched once, perf finds no cgroup.
        for change in "+pids", "-pids":
            (CGROUPS / "cgroup.subtree_control").write_text(change)
        servers = [self.start_server(self.cgroup),
                   self.start_server(self.new_cgroup("inner", self.cgroup))]
        options = ["-a", "-e", "faults", "-G", self.cgroup.name]
        tools = [self.start_measuring(*options, tool=tool) for tool in ("kinperf", "perf")]
        for server in servers:
            self.tell(server)
        (ours,), (theirs,) = (rows_of(self.finish(tool).stderr) for tool in tools)
        self.assertGreaterEqual(int(theirs[0]), 2 * ROUND)
        self.assert_near(int(ours[0]), int(theirs[0]), 0.01)
        self.assertEqual(ours[1:4] + ours[5:], theirs[1:4] + theirs[5:])

    def test_a_late_entrant_is_adopted_even_after_the_cgroup_emptied(self):
        first = self.start_server(self.cgroup)
        tool = self.start_measuring("-I", 50, "--per-comm", "-e", "faults", "-G", self.cgroup)
        self.finish(first)
        self.wait_until_empty(self.cgroup)
        late = self.start_ready(shutil.copy(SPEND, self.dir / "late"),
                                "say", "ready", "hear", "-", "touch", 900, "say", "done", "hear", "-")
        (self.cgroup / "cgroup.procs").write_text(str(late.pid))
        adoption = next(line for line in tool.stderr if ",late," in line).split(",")[0]
        self.tell(late)
        tool.stdin.close()
        text = tool.stderr.read()
        self.assertIn("adopted 1 process that entered", text)
        # The interval of the adoption may also be the first server's last.
        rows = [row for row in rows_of(text) if row[0] != adoption]
        self.assertEqual({row[1] for row in rows}, {"late"})
        self.assert_between(sum(int(row[2]) for row in rows), 900, 920)
