# SPDX-License-Identifier: GPL-2.0
"""kinperf export: its targets, its metrics and its server."""
import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from actors import ACTOR, CALLS, HOSTILE_NAMES
from exporters import ExportTest
from harness import ROOT, SCALE, SERVERS, needs_pmu, needs_servers, workload

# Users' dashboards and alerts rely on these: add to them, and change none.
METRICS = {
    "target_up": ("gauge", "target"),
    "members": ("gauge", "target"),
    "births_total": ("counter", "target"),
    "adopted_tasks_total": ("counter", "target"),
    "lost_tasks_total": ("counter", "target"),
    "left_tasks_total": ("counter", "target"),
    "moved_in_tasks_total": ("counter", "target"),
    "moved_out_tasks_total": ("counter", "target"),
    "tasks_denied": ("gauge", "target"),
    "missed_seconds_total": ("counter", "target"),
    "adoption_errors_total": ("counter", "target"),
    "enabled_seconds_total": ("counter", "target"),
    "clock_seconds_total": ("counter", "target", "event"),
    "events_total": ("counter", "target", "event"),
    "gap_seconds_total": ("counter", "target", "event"),
    "event_failed": ("gauge", "target", "event"),
    "event_supported": ("gauge", "event"),
}


class Targets(ExportTest):
    def test_each_kind_counts_its_own_tree_through_a_restart(self):
        self.start_outsider()
        pidfile = self.dir / "service.pid"
        self.start_export(f"file=pidfile:{pidfile}", "name=comm:service",
                          f"group=cgroup:{self.dir.name}")
        targets = "file", "name", "group"
        self.assertEqual([self.scrape()["target_up", target] for target in targets], [0, 0, 0])
        cgroup = self.new_cgroup()

        for life in 1, 2:
            service = self.start_actor("call 999")
            (cgroup / "cgroup.procs").write_text(str(service.pid))
            self.tell(service, "idle 2 name service")
            pidfile.write_text(f"{service.pid}\n")
            for target in targets:
                self.wait_for("members", target, 3)
            self.tell(service, "call 100 fork 5 { call 10 }")
            for target in targets:
                self.assertEqual(self.calls(target), life * 150)
                self.assertEqual(self.scrape()["target_up", target], 1)
            self.finish(service)
            for target in targets:
                self.wait_for("target_up", target, 0)
                self.assertEqual(self.calls(target), life * 150)

        samples = self.scrape()
        self.assertEqual(samples["births_total", "file"], 10)
        self.assertEqual(samples["adopted_tasks_total", "file"], 6)
        for target in targets:
            self.assertEqual(samples["adoption_errors_total", target], 0)
            self.assertEqual(samples["gap_seconds_total", target, CALLS], 0)
        self.export.send_signal(signal.SIGTERM)
        self.finish(self.export)

    def test_a_reused_pid_is_not_adopted(self):
        service = self.start_actor()
        (self.dir / "stale.pid").write_text(f"{service.pid}\n")
        self.start_export(f"pid=pid:{service.pid}", "file=pidfile:stale.pid", "name=comm:stranger")
        self.tell(service, "call 7")
        self.finish(service)
        self.start_actor(f"nap 20 nextpid {service.pid} spawn 1 {{ name stranger }}")
        self.wait_for("target_up", "name", 1)
        self.assertEqual(Path(f"/proc/{service.pid}/comm").read_text(), "stranger\n")
        for target in "pid", "file":
            self.assertEqual((self.scrape()["target_up", target], self.calls(target)), (0, 7))

    def test_pidfiles_give_the_pid_or_a_message(self):
        pid = self.start_actor().pid
        good = [f"{pid}", f"{pid}\r\n", f"  {pid} \t\n", f"\r\n{pid}\n", f"{pid}\n/var/lib/db\n"]
        bad = [f"{pid}x\n", f"-{pid}\n", "0\n", f"{pid} {pid}\n", "9" * 30, f"pid={pid}\n"]
        texts = [*good, *bad, ""]
        for index, text in enumerate(texts):
            (self.dir / f"{index}.pid").write_text(text)
        os.mkfifo(self.dir / "fifo")
        self.start_export(*[f" {index} = PidFile: {index}.pid\r" for index in range(len(texts))],
                          "fifo=pidfile:fifo", "directory=pidfile:.")
        samples, log = self.scrape(), self.log.read_text()
        for index, text in enumerate(texts):
            self.assertEqual(samples["target_up", str(index)], text in good, repr(text))
            self.assertEqual(samples["adoption_errors_total", str(index)] > 0, text in bad)
            self.assertEqual(log.count(f" {index}.pid does not begin with a pid"), text in bad)
        self.assertIn("Is a directory", log)

    def test_what_cannot_be_counted_shows(self):
        user = self.ordinary_user()
        own = self.start_actor(executable=self.install(ACTOR), **user)
        self.start_export(f"own=pid:{own.pid}", f"root=pid:{os.getpid()}",
                          events="faults,cycles", **user)
        setuid = shutil.copy(ACTOR, self.dir / "setuid")
        os.chmod(setuid, 0o4755)
        self.tell(own, f"fork 2 {{ exec {setuid} root }}")
        self.set_limit("max_members", 1)
        self.tell(own, "touch 500 idle 100")
        samples = self.scrape()
        self.assertGreater(samples["lost_tasks_total", "own"], 0)
        self.assertEqual(samples["lost_tasks_total", "own"] + samples["births_total", "own"], 102)
        self.assertEqual(samples["left_tasks_total", "own"], 2)
        self.assertGreaterEqual(samples["events_total", "own", "faults:u"], 500)
        self.assertEqual(samples["target_up", "root"], 0)
        self.assertGreater(samples["adoption_errors_total", "root"], 0)
        self.assertEqual(samples["event_supported", "cycles:u"],
                         ("events_total", "own", "cycles:u") in samples)


@needs_pmu
class Hardware(ExportTest):
    def test_a_lost_counter_shows_until_the_target_restarts(self):
        hog = self.start_ready(workload("hog"), 0)
        service = self.start_actor("name service")
        self.start_export("a=comm:service", events="task-clock,cycles")
        self.tell(service, "touch 100")
        before = self.scrape()
        self.assertGreater(before["events_total", "a", "cycles"], 0)
        self.tell(hog)
        self.tell(service, "touch 100")
        after = self.scrape()
        for metric in "event_failed", "gap_seconds_total":
            self.assertEqual((before[metric, "a", "cycles"], after[metric, "a", "task-clock"]), (0, 0))
        self.assertEqual(after["event_failed", "a", "cycles"], 1)
        self.assertAlmostEqual(after["gap_seconds_total", "a", "cycles"] /
                               (after["enabled_seconds_total", "a"] -
                                before["enabled_seconds_total", "a"]), 1, delta=0.05)
        self.finish(hog)
        self.finish(service)
        self.wait_for("target_up", "a", 0)
        self.start_actor("name service")
        self.wait_for("target_up", "a", 1)
        renewed = self.scrape()
        self.assertEqual(renewed["event_failed", "a", "cycles"], 0)
        self.assertGreaterEqual(renewed["gap_seconds_total", "a", "cycles"],
                                after["gap_seconds_total", "a", "cycles"])


class Server(ExportTest):
    def test_names_stay_text(self):
        actor = self.start_actor("name", HOSTILE_NAMES[4])
        names = [name.replace(b"=", b"") for name in HOSTILE_NAMES]
        self.start_export(*[name + b"=comm:" + HOSTILE_NAMES[4] for name in names])
        self.tell(actor, "call 3")
        for name in names:
            self.assertEqual(self.calls(name.decode(errors="backslashreplace")), 3)
        log = self.log.read_text()
        self.assertIn(r"target 'two\nlines' is up", log)
        self.assertIn(r"target '\x1b[2J\x1b]0;x\x07' is up", log)

    def test_metrics_keep_their_names_types_and_labels(self):
        self.start_export("a=comm:absent", events="task-clock,cs")
        text = self.request()[1]
        found = {name: (kind, *re.findall(r'(\w+)="', labels)) for name, kind, labels in
                 re.findall(r"(?m)^# TYPE (\w+) (\w+)\n\1(.*)", text)}
        self.assertEqual(found, {f"kinperf_{name}": rest for name, rest in METRICS.items()})
        self.assertEqual(text.count("# TYPE"), len(METRICS))

    @needs_servers
    def test_promtool_finds_nothing(self):
        if SCALE == "short":
            self.skipTest("promtool is slow to start in a guest; set KINPERF_SCALE=full")
        self.start_export(*[name.replace(b"=", b"") + b"=pid:1" for name in HOSTILE_NAMES],
                          events=f"{CALLS},task-clock,offcpu-time", flags=["--resources"])
        result = self.command(SERVERS / "promtool", "check", "metrics", input=self.request()[1])
        self.assertEqual(result.stdout + result.stderr, "")

    def test_bad_requests_hold_up_nothing(self):
        self.start_export("a=comm:absent", listen=None)
        self.assertEqual(self.address, ("127.0.0.1", 9747))
        self.assertEqual(self.request(headers={"Padding": "x" * 33000})[0], 431)
        self.assertEqual(self.request(headers={"Content-Length": str(1 << 40)})[0], 413)
        self.assertEqual(self.request("POST")[0], 405)
        self.assertEqual(self.request(path="/")[0], 404)
        self.wait_until(self.scrape_overtakes_stalled_requests, "a scrape that is not held up")

    def scrape_overtakes_stalled_requests(self):
        """False if they were dropped as idle first: always, had the scrape waited for that."""
        with contextlib.ExitStack() as stack:
            stalled = [stack.enter_context(socket.create_connection(self.address))
                       for _ in range(50)]
            for connection in stalled:
                connection.sendall(b"GET /metrics HTTP/1.1\r\nHost: slow")
            self.assertEqual(self.scrape()["target_up", "a"], 0)
            with contextlib.suppress(ConnectionError):
                stalled[0].sendall(b"\r\n\r\n")
                return stalled[0].recv(12) == b"HTTP/1.1 200"
        return False

    def test_a_scrape_does_the_same_work_for_any_number_of_members(self):
        many = 300 if SCALE == "short" else 10000
        actor = self.start_actor("idle 9")
        self.start_export(f"a=pid:{actor.pid}")
        server, = set(os.listdir(f"/proc/{self.export.pid}/task")) - {str(self.export.pid)}
        # Listing members or reading /proc would show in these.
        events = ",".join(f"syscalls:sys_enter_{call}" for call in ("read", "ioctl", "openat"))

        def system_calls():
            self.scrape()
            stat = self.start("kinperf", "stat", "-x,", "-e", events, "-t", server, "--",
                              ACTOR)
            self.tell(stat)
            self.scrape()
            return [int(row.split(",")[0]) for row in self.finish(stat).stderr.splitlines()
                    if "syscalls:" in row]

        few = system_calls()
        self.tell(actor, f"idle {many - 10}")
        self.assertEqual(self.scrape()["members", "a"], many)
        self.assertEqual(system_calls(), few)
        self.assertGreater(few[0], 0)

    def test_bad_options_are_refused(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = taken.getsockname()[1]
            for arguments, phrase in [
                ("", "--watch web="),
                ("--watch a", "NAME=TARGET"),
                ("--watch a=unit:x", "pidfile"),
                ("--watch a=user:no-such-one", "no user 'no-such-one'"),
                ("--watch a=comm:", "names no target"),
                ("--watch a=comm:sixteen-letters!", "use comm:sixteen-letters"),
                ("--watch a=pid:1 --watch a=pid:1", "two targets"),
                ("--watch a=pid:1 --listen 0 -e cs,cs", "twice"),
                ("--watch a=pid:1 --listen 127.0.0.1:65536", "65535"),
                (f"--watch a=pid:1 --listen {port}", "Address already in use"),
            ]:
                with self.subTest(arguments):
                    self.assert_refused(["export", *arguments.split()], phrase)


class Unit(ExportTest):
    def test_its_rights_are_enough_for_another_users_tasks(self):
        if not shutil.which("setpriv"):
            self.skipTest("setpriv is not installed (package util-linux)")
        unit = (ROOT / "user/systemd/kinperf-export.service").read_text()
        capability = unit.split("\nAmbientCapabilities=CAP_")[1].split()[0].lower()
        user = self.ordinary_user()
        wrapper = self.dir / "bin" / "kinperf"
        wrapper.parent.mkdir()
        wrapper.write_text(
            f"#!/bin/sh\nexec setpriv --reuid {user['user']} --regid {user['group']} "
            f"--clear-groups --no-new-privs --bounding-set -all,+{capability} "
            f"--inh-caps +{capability} --ambient-caps +{capability} {self.dir}/kinperf \"$@\"\n")
        wrapper.chmod(0o755)
        actor = self.start_actor("name service")
        self.start_export("a=comm:service", events="faults", executable=wrapper,
                          stdin=subprocess.DEVNULL)
        self.tell(actor, "touch 500")
        self.assertAlmostEqual(self.scrape()["events_total", "a", "faults"], 500, delta=20)
