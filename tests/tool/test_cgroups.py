# SPDX-License-Identifier: GPL-2.0
"""-G: what is counted, when a run ends, restarts, and the names of cgroups and units."""
import re
import signal
import time

from actors import ACTOR, CALLS, ActorTest
from cgroups import JOBS, activity, create_anew, is_asleep, let_perf_find_cgroups, move, usage_ms
from counting import SPEND, StatTest, counts_of, needs_perf, rows_of
from harness import CGROUPS, workload


class CgroupTest(StatTest, ActorTest):
    def setUp(self):
        super().setUp()
        self.cgroup = self.new_cgroup()

    def start_counting(self, *arguments):
        return self.start_measuring("-e", CALLS, "-G", self.cgroup, *arguments)

    def start_without_command(self, *arguments):
        """Returns once it waits. The cgroup must be empty, for the note that says so."""
        tool = self.start("kinperf", "stat", "-x,", "-e", CALLS, "-G", self.cgroup, *arguments)
        self.assertIn("is empty", tool.stderr.readline())
        self.wait_until_asleep(tool)
        return tool

    def wait_until_asleep(self, tool):
        self.wait_until(lambda: is_asleep(tool.pid), "the tool to sleep")

    def run_jobs(self, count, calls, microseconds=0):
        self.command(JOBS, self.cgroup, count, calls, microseconds)


class Membership(CgroupTest):
    @needs_perf
    def test_two_unrelated_roots_agree_with_perf(self):
        let_perf_find_cgroups()
        servers = [self.start_inside(cgroup, workload("server"))
                   for cgroup in (self.cgroup, self.new_cgroup("inner", self.cgroup))]
        for server in servers:
            self.assertEqual(server.stdout.readline(), "ready\n")
        options = ["-a", "-e", "faults", "-G", self.cgroup.name]
        tools = [self.start_measuring(*options, tool=tool) for tool in ("kinperf", "perf")]
        for server in servers:
            self.tell(server)
        (ours,), (theirs,) = (rows_of(self.finish(tool).stderr) for tool in tools)
        self.assertGreaterEqual(int(theirs[0]), 6200)
        self.assert_near(int(ours[0]), int(theirs[0]), 0.01)
        self.assertEqual(ours[1:4] + ours[5:], theirs[1:4] + theirs[5:])

    def test_short_jobs_that_enter_are_counted_whole(self):
        tool = self.start_counting()
        self.run_jobs(20, 50)
        text = self.finish(tool).stderr
        self.assertEqual(counts_of(text)[CALLS], 20 * 50)
        self.assertNotIn("warning", text)

    def test_wait_all_waits_for_what_the_command_has_just_put_there(self):
        actor, procs = self.start_actor(), self.cgroup / "cgroup.procs"
        # The kernel holds back its news of a cgroup that has just been filled and emptied.
        tool = self.start_ready(
            "kinperf", "stat", "-x,", "-e", CALLS, "-G", self.cgroup, "--wait-all", "sh", "-c",
            f"echo $$ >{procs}; echo $$ >{CGROUPS}/cgroup.procs; echo {actor.pid} >{procs}; "
            "echo ready")
        self.wait_until_drained(tool)
        self.tell(actor, "call 7")
        self.finish(actor)
        self.assertEqual(counts_of(self.finish(tool).stderr)[CALLS], 7)

    def test_moving_out_stops_the_count_and_moving_back_resumes_it(self):
        inner = self.new_cgroup("inner", self.cgroup)
        actor = self.start_actor()
        move(actor, self.cgroup)
        tool = self.start_counting()
        for cgroup, calls in (self.cgroup, 1), (CGROUPS, 20), (inner, 300), (CGROUPS, 4000):
            move(actor, cgroup)
            self.tell(actor, f"call {calls} fork 1 {{ call {calls} }}")
        self.assertEqual(counts_of(self.finish(tool).stderr)[CALLS], 2 * 301)

    def test_an_entrant_has_its_row_even_after_the_cgroup_emptied(self):
        first, late = self.start_actor("name first"), self.start_actor("name late call 999")
        move(first, self.cgroup)
        tool = self.start_counting("--per-comm")
        self.tell(first, "call 5")
        self.finish(first)
        move(late, self.cgroup)
        self.tell(late, "call 70")
        rows = rows_of(self.finish(tool).stderr)
        self.assertEqual({row[0]: int(row[1]) for row in rows}, {"first": 5, "late": 70})

    def test_sleepers_cost_no_system_call(self):
        actor = self.start_actor()
        move(actor, self.cgroup)
        self.tell(actor, "spawn 20 { }")
        tool = self.start_counting()
        self.wait_until_asleep(tool)
        before = activity(tool.pid)
        time.sleep(1)
        self.assertEqual(activity(tool.pid), before)

    def test_the_root_counts_all_but_kernel_threads_and_says_so(self):
        self.stall(self.outsider)
        text = self.stat("-e", CALLS, "-G", "/", ACTOR, "call", 40, "exit")
        self.assertEqual(counts_of(text)[CALLS], 40)
        self.assertIn("left out the kernel threads", text)


class Ending(CgroupTest):
    def test_it_waits_for_tasks_and_ends_when_they_have_gone(self):
        for leave in self.finish, lambda actor: move(actor, CGROUPS):
            tool, actor = self.start_without_command(), self.start_actor()
            move(actor, self.cgroup)
            self.tell(actor, "call 8")
            leave(actor)
            self.assertEqual(counts_of(self.finish(tool).stderr)[CALLS], 8)

    def test_tasks_that_it_never_saw_end_it_too(self):
        tool = self.start_without_command()
        self.stall(tool)
        self.run_jobs(2, 6)
        tool.send_signal(signal.SIGCONT)
        self.assertEqual(counts_of(self.finish(tool).stderr)[CALLS], 12)

    def test_a_timeout_lasts_through_an_empty_cgroup(self):
        tool = self.start_without_command("--timeout", "1h")
        for _ in range(2):
            before = activity(tool.pid)
            self.run_jobs(1, 6)
            self.wait_until(lambda: activity(tool.pid) != before, "the tool to look")
            self.wait_until_asleep(tool)
        tool.send_signal(signal.SIGINT)
        self.assertEqual(counts_of(self.finish(tool).stderr)[CALLS], 12)

    def test_wait_all_outlasts_the_command(self):
        actor = self.start_actor()
        move(actor, self.cgroup)
        tool = self.start_ready("kinperf", "stat", "-x,", "-e", CALLS, "--wait-all",
                                "-G", self.cgroup, SPEND, "say", "ready")
        self.wait_until_asleep(tool)
        self.tell(actor, "nap 200 call 9")
        self.finish(actor)
        self.assertEqual(counts_of(self.finish(tool).stderr)[CALLS], 9)

    def test_from_inside_it_ends_when_it_is_alone(self):
        actor = self.start_actor()
        move(actor, self.cgroup)
        tool = self.start_inside(self.cgroup, "kinperf", "stat", "-x,", "-e", CALLS,
                                 "-G", self.cgroup)
        self.assertIn("kinperf is itself in", tool.stderr.readline())
        self.wait_until_asleep(tool)
        self.tell(actor, "nap 600 call 9")
        move(actor, CGROUPS)
        self.assertEqual(counts_of(self.finish(tool).stderr)[CALLS], 9)


class Restarts(CgroupTest):
    def setUp(self):
        super().setUp()
        self.slice = self.cgroup
        self.cgroup = self.new_cgroup("db.service", self.slice)
        self.tool = self.start_counting()
        self.run_jobs(1, 1)

    def resume(self):
        """Returns once the tool has dealt with what happened while it was stalled."""
        self.tool.send_signal(signal.SIGCONT)
        self.wait_until_asleep(self.tool)

    def test_a_cgroup_that_is_created_anew_is_counted(self):
        self.stall(self.tool)
        create_anew(self.cgroup)
        self.resume()
        self.run_jobs(2, 10)
        self.stall(self.tool)
        self.cgroup.rmdir()
        self.slice.rmdir()
        self.resume()
        self.stall(self.tool)
        self.cgroup.mkdir(parents=True)
        self.resume()
        self.run_jobs(2, 100)
        text = self.finish(self.tool).stderr
        self.assertEqual(counts_of(text)[CALLS], 221)
        self.assertNotIn("warning", text)

    def test_what_ran_before_the_new_attach_is_told(self):
        self.stall(self.tool)
        create_anew(self.cgroup)
        self.run_jobs(2, 10, 20_000)
        # A job runs on for a moment after it has been waited for.
        least_missed = usage_ms(self.cgroup)
        self.resume()
        most_missed = usage_ms(self.cgroup)
        self.run_jobs(2, 100)
        text = self.finish(self.tool).stderr
        self.assertEqual(counts_of(text)[CALLS], 201)
        self.assertGreater(least_missed, 40)
        told, = re.findall(r"warning: .* up to ([\d.]+) ms of its CPU time", text)
        self.assert_between(float(told), least_missed * 0.99, most_missed * 1.01)

    def test_a_whole_life_between_two_looks_is_told(self):
        self.stall(self.tool)
        create_anew(self.cgroup)
        self.run_jobs(1, 10)
        create_anew(self.cgroup)
        self.resume()
        self.assertIn("created and removed before", self.finish(self.tool).stderr)


class Names(CgroupTest):
    def make(self, path):
        cgroup = CGROUPS
        for name in path.split("/"):
            cgroup = cgroup / name if (cgroup / name).exists() else self.new_cgroup(name, cgroup)
        return cgroup

    def make_user_unit(self, user, name):
        return self.make(f"user.slice/user-{user}.slice/user@{user}.service/app.slice/{name}")

    def test_each_name_leads_to_its_own_cgroup(self):
        getty = r"system.slice/system-serial\x2dgetty.slice/serial-getty@"
        self.make_user_unit(1, "db.service")
        self.make("system.slice/box.scope/system.slice/db.service")
        cgroups = [self.make("system.slice/db.service"), self.make(f"{getty}a.service"),
                   self.make(f"{getty}b.service"), self.make_user_unit(1, "editor.scope"),
                   self.make("system.slice/_cpu.service")]
        cases = {"db.service": 1, " db.service\r\n": 1, "0::/system.slice//./db.service/": 1,
                 "serial-getty@a.service": 2, "serial-getty@.service": 2 + 4,
                 "editor.scope": 8, "user-1.slice": 8, "cpu.service": 16}
        tools = [self.start_measuring("-e", CALLS, "-G", name) for name in cases]
        for index, cgroup in enumerate(cgroups):
            self.command(JOBS, cgroup, 1, 1 << index, 0)
        for tool, (name, calls) in zip(tools, cases.items()):
            self.assertRegex(self.finish(tool).stderr, rf"(?m)^{calls},,{CALLS},", name)

    def test_other_names_get_help(self):
        self.make("system.slice/mariadb.service")
        for user in 1, 2:
            self.make_user_unit(user, "editor.service")
        hint = "did you mean 'system.slice/mariadb.service'?"
        for name, *phrases in [
            ("editor.service", "give a path", "user@1.service/app.slice/editor.service",
             "user@2.service/app.slice/editor.service"),
            ("user@.service", "give a path", "user.slice/user-2.slice/user@2.service"),
            ("mariadb", hint), ("MariaDB.service", hint), ("user.slice/maridb.service", hint),
            ("cron.service", "no such unit is running", "systemd-cgls"),
            ("cgroup.procs", "no such cgroup"),
        ]:
            with self.subTest(name):
                self.assert_refused(["stat", "-G", name, "true"], *phrases)

    def test_version_1_is_refused_with_another_way(self):
        version_1 = "mount -t cgroup -o none,name=kinperf none old && mkdir -p old/web"
        (self.dir / "old").mkdir()
        for setup, arguments in [
            (version_1, f"stat -G {self.dir}/old/web"),
            (version_1, "export --watch a=cgroup:web"),
            (f"umount -l {CGROUPS} && {version_1}", "stat -G web"),
        ]:
            script = f"{setup} && kinperf {arguments}; status=$?; rmdir old/web; exit $status"
            message = self.command("unshare", "-m", "sh", "-c", script, status=125).stderr
            self.assertRegex(message, r"of version 1.* with -p")
            self.assertNotIn("mount", message)
