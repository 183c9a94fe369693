# SPDX-License-Identifier: GPL-2.0
"""stat and list as an ordinary user who may open the device."""
import os
import resource
import shutil

from cgroups import move
from counting import SPEND, START_UP, StatTest, counts_of


class OrdinaryUser(StatTest):
    def setUp(self):
        super().setUp()
        self.user = self.ordinary_user()
        self.spend = self.install(SPEND)

    def test_user_mode_is_chosen_and_said(self):
        text = self.stat("-e", "task-clock,cs,faults", self.spend, "touch", 500, **self.user)
        self.assertEqual(text.count("added :u"), 1)
        self.assertEqual(list(counts_of(text)), ["task-clock", "cs", "faults:u"])
        self.assert_between(counts_of(text)["faults:u"], 500, 500 + START_UP)

    def test_what_takes_privilege_is_refused_and_not_listed(self):
        self.assert_refused(["stat", "-e", "faults:k", self.spend], "CAP_PERFMON", **self.user)
        self.assert_refused(["stat", "-p", self.outsider.pid], "another user's", **self.user)
        listing = self.kinperf("list", **self.user)
        self.assertIn("page-faults", listing.stdout)
        self.assertNotIn("Tracepoint", listing.stdout)
        self.assertIn("tracepoints are not listed", listing.stderr)

    def test_a_cgroup_gives_the_users_own_tasks_and_tells_of_the_others(self):
        cgroup = self.new_cgroup()
        steps = "say", "ready", "hear", "-", "touch", 700, "say", "done", "hear", "-"
        tool = self.start_measuring("-e", "faults", "-G", cgroup, **self.user)
        own, roots = (self.start_ready(self.spend, *steps, **who) for who in (self.user, {}))
        move(roots, cgroup)
        self.assert_refused(["stat", "-G", cgroup, "true"], "any process", "as root", **self.user)
        move(own, cgroup)
        self.tell(own)
        self.tell(roots)
        text = self.finish(tool).stderr
        self.assert_between(counts_of(text)["faults:u"], 700, 720)
        self.assertRegex(text, r"left out about 1 task in cgroup .* run kinperf as root")

    def test_a_setuid_program_leaves_and_the_tool_says_so(self):
        setuid = shutil.copy(SPEND, self.dir / "setuid")
        os.chmod(setuid, 0o4755)
        text = self.stat("-e", "faults", "sh", "-c", f"{setuid} touch 2000 exit 5", status=5,
                         **self.user)
        self.assertIn("1 member left the family", text)
        self.assert_between(counts_of(text)["faults:u"], 1, 1000)

    def test_a_limit_ends_a_command_that_has_left_by_gaining_privilege(self):
        setuid = shutil.copy(SPEND, self.dir / "setuid")
        os.chmod(setuid, 0o4755)
        for options in [], ["--limit-signal", "WINCH", "--kill-after", "0.1"]:
            text = self.stat("-e", "faults", "--limit", "duration_time=1s", *options, setuid,
                             "burn", 1000000, status=124, **self.user)
            self.assertRegex(text, "(?s)SIGKILL.*had left the family")

    def test_rings_shrink_to_the_locked_memory_limit(self):
        def limit(kilobytes):
            return lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (kilobytes * 1024,) * 2)

        arguments = ["stat", "--per-comm", self.spend]
        # Default rings take half of the limit at most, and leave the rest to other commands.
        text = self.kinperf(*arguments, preexec_fn=limit(40 * os.cpu_count()), **self.user).stderr
        self.assertRegex(text, r"shrank the rings from \d+ to 16 KiB(.|\n)*\n spend  ")
        self.assert_refused(arguments, "ulimit -l", preexec_fn=limit(0), **self.user)

    def test_without_the_device_the_next_step_is_named(self):
        os.chmod("/dev/kinperf", 0o600)
        self.assert_refused(["stat", self.spend], "/dev/kinperf", "group", **self.user)
