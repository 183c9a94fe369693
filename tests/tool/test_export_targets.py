# SPDX-License-Identifier: GPL-2.0
"""kinperf export: how cgroups, units, names and users are found, and what it costs to wait."""
import signal
import time
from pathlib import Path

from actors import ACTOR, CALLS
from cgroups import JOBS, activity, create_anew, is_asleep, move, usage_ms
from exporters import ExportTest
from harness import CGROUPS, ORDINARY_ID, SCALE


class TargetTest(ExportTest):
    def setUp(self):
        super().setUp()
        self.start_outsider()

    def wait_for_line(self, text):
        self.wait_until(lambda: text in self.log.read_text(), f"'{text}' in the log")


class Cgroups(TargetTest):
    def test_short_jobs_that_enter_are_counted_whole_until_they_leave(self):
        cgroup = self.new_cgroup()
        self.start_export(f"a=cgroup:{cgroup}")
        self.command(JOBS, cgroup, 20, 50, 0)
        self.assertEqual(self.calls("a"), 20 * 50)
        actor = self.start_actor()
        for place, calls in (cgroup, 1), (CGROUPS, 20):
            move(actor, place)
            self.tell(actor, f"call {calls}")
        samples = self.scrape()
        self.assertEqual(samples["events_total", "a", CALLS], 20 * 50 + 1)
        expected = dict(moved_in_tasks_total=11, births_total=10, moved_out_tasks_total=1,
                        left_tasks_total=0, adoption_errors_total=0, missed_seconds_total=0)
        self.assertEqual({name: samples[name, "a"] for name in expected}, expected)

    def test_it_sleeps_while_its_cgroups_do(self):
        cgroup = self.new_cgroup()
        move(self.start_actor(), cgroup)
        self.start_export(f"a=cgroup:{cgroup}", "b=cgroup:no/such", "c=cgroup:absent.service")
        self.wait_until(lambda: is_asleep(self.export.pid), "the exporter to sleep")
        before = activity(self.export.pid)
        time.sleep(1)
        self.assertEqual(activity(self.export.pid), before)

    def test_a_unit_is_awaited_and_followed_and_what_was_missed_shows(self):
        self.start_export("db=cgroup:db.service")
        self.wait_for_line("'db' is down: no such unit is running")
        parent = self.new_cgroup("system.slice")
        self.stall(self.export)
        cgroup = self.new_cgroup("db.service", parent)
        least_missed = most_missed = 0
        for life in 1, 2:
            self.command(JOBS, cgroup, 2, 10, 20_000)
            # A job runs on for a moment after it has been waited for.
            least_missed += usage_ms(cgroup) / 1000
            self.export.send_signal(signal.SIGCONT)
            self.wait_until(lambda: self.log.read_text().count("of its CPU time") == life,
                            "the warning")
            most_missed += usage_ms(cgroup) / 1000
            self.command(JOBS, cgroup, 2, 100, 0)
            samples = self.scrape()
            self.assertEqual(samples["events_total", "db", CALLS], life * 200)
            self.assertGreaterEqual(samples["missed_seconds_total", "db"], least_missed * 0.99)
            self.assertLessEqual(samples["missed_seconds_total", "db"], most_missed * 1.01)
            self.assertEqual(samples["adoption_errors_total", "db"], 0)
            self.stall(self.export)
            create_anew(cgroup)
        create_anew(cgroup)
        self.export.send_signal(signal.SIGCONT)
        self.wait_for("adoption_errors_total", "db", 1)
        self.wait_for_line("created and removed before")

    def test_another_users_unit_does_not_stand_in_for_the_systems(self):
        manager = self.new_cgroup("user@1000.service", self.new_cgroup("user.slice"))
        impostor = self.new_cgroup("db.service", manager)
        self.start_export("db=cgroup:db.service")
        self.wait_for_line("give a path")
        self.command(JOBS, impostor, 2, 10, 0)
        unit = self.new_cgroup("db.service", self.new_cgroup("system.slice"))
        actor = self.start_actor()
        move(actor, unit)
        self.wait_for("members", "db", 1)
        self.tell(actor, "call 7")
        self.assertEqual(self.calls("db"), 7)

    def test_a_unit_that_came_and_went_before_its_first_look_shows(self):
        self.start_export("job=cgroup:job.service")
        self.stall(self.export)
        (CGROUPS / "job.service").mkdir()
        (CGROUPS / "job.service").rmdir()
        self.export.send_signal(signal.SIGCONT)
        self.wait_for("adoption_errors_total", "job", 1)

    def test_tasks_that_it_may_not_measure_show(self):
        cgroup, user = self.new_cgroup(), self.ordinary_user()
        self.start_export(f"a=cgroup:{cgroup}", events="faults", **user)
        self.assertEqual(self.scrape()["tasks_denied", "a"], 0)
        self.command(JOBS, cgroup, 2, 100, 0)
        samples = self.scrape()
        self.assertEqual(samples["tasks_denied", "a"], 1)
        self.assertGreater(samples["adoption_errors_total", "a"], 0)
        self.assertEqual(samples["events_total", "a", "faults:u"], 0)
        self.wait_for_line("CAP_PERFMON")


class Searches(TargetTest):
    def test_a_user_is_found_by_name_or_number_with_all_descendants(self):
        self.start_export("name=user:nobody", f"number=user:{ORDINARY_ID}")
        program = self.install(ACTOR)
        actors = [self.start_actor("spawn 2 { idle 1 }", executable=program, user=user)
                  for user in ("nobody", "nobody", ORDINARY_ID)]
        self.wait_for("members", "name", 10)
        self.wait_for("members", "number", 5)
        for index, actor in enumerate(actors):
            self.tell(actor, f"fork 1 {{ call {1 << index} }}")
        self.assertEqual((self.calls("name"), self.calls("number")), (1 + 2, 4))

    def test_a_name_takes_the_whole_tree_whatever_the_order_of_its_pids(self):
        actor = self.start_actor("nextpid 30000 spawn 1 { name middle nextpid 29000 "
                                 "spawn 1 { name low idle 2 spawn 1 { } } }")
        self.start_export("a=comm:service", "b=comm:low")
        self.wait_for("members", "b", 4)
        self.tell(actor, "name service")
        self.wait_for("members", "a", 6)

    def test_a_look_reads_few_processes_however_many_there_are(self):
        many = 100 if SCALE == "short" else 2000
        self.start_actor(f"name sleeper spawn {many} {{ }}")
        old = self.start_actor(f"name other spawn {many} {{ }}")
        # For that long the exporter reads a process at every look, in case it takes the name.
        grown_up = time.monotonic() + 6
        self.start_export("a=comm:sleeper")
        self.assertEqual(self.scrape()["members", "a"], many + 1)
        time.sleep(max(0, grown_up - time.monotonic()))
        looks, reads = activity(self.export.pid)
        self.wait_until(lambda: activity(self.export.pid)[0] >= looks + 2, "two looks")
        looks_now, reads_now = activity(self.export.pid)
        self.assertLess(reads_now - reads, 80 * (looks_now - looks + 1))
        self.tell(old, "name sleeper")
        self.wait_for("members", "a", 2 * (many + 1))

    def test_a_target_that_is_down_says_why(self):
        gone = self.start_actor()
        self.finish(gone)
        self.start_actor("name Service")
        cgroup = self.new_cgroup("mariadb.service")
        Path(self.dir, "empty").touch()
        Path(self.dir, "stale").write_text(str(gone.pid))
        reasons = {
            f"pid:{gone.pid}": f"process {gone.pid} is not running",
            "pidfile:absent": "there is no file absent",
            "pidfile:empty": "empty is empty",
            "pidfile:stale": f"process {gone.pid}, which stale names, is not running",
            "pidfile:.": "it could not be attached",
            "comm:absent": "no process is named 'absent'; 'ps -e'",
            "comm:service": "no process is named 'service'; did you mean 'Service'?",
            "user:nobody": "user 'nobody' has no process",
            f"cgroup:{cgroup}": "cgroup 'mariadb.service' is empty",
            "cgroup:mariadb": "there is no such cgroup as 'mariadb'; did you mean 'mariadb.service'?",
        }
        self.start_export(*(f"{target}={target}" for target in reasons))
        for target, reason in reasons.items():
            self.assertIn(f"target '{target}' is down: {reason}", self.log.read_text())
