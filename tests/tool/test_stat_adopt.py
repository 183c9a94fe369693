# SPDX-License-Identifier: GPL-2.0
"""stat on what is already running: processes and threads."""
import signal

from counting import StatTest, counts_of, rows_of
from harness import workload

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

    def test_a_name_in_place_of_an_id_leads_to_the_id(self):
        self.new_cgroup("web.service")
        for word, advice in [("nginx", """use -p "$(pidof 'nginx')\""""),
                             ("web", "use -G 'web.service', or -p"),
                             ("db.service", "use -G 'db.service'"),
                             ("/run/nginx.pid", """use -p "$(cat '/run/nginx.pid')\"""")]:
            self.assert_refused(["stat", "-p", word], advice)
