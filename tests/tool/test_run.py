# SPDX-License-Identifier: GPL-2.0
"""run and its preload library: where requests go, what is said of them, and the program's status."""
import os
import re
import shutil
import signal
import socket
from pathlib import Path

from harness import DEVICE, PRELOAD, ToolTest, workload

REQUESTER = workload("requester")
NO_DEVICE = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /dev && exec "$@"', "-"]
OLD_MODULE = {**os.environ, "LD_PRELOAD": workload("other_module"), "OTHER_FEATURES": "127"}
RECORD = ["perf", "record", "-B", "-N", "-o", "perf.data"]


def verdicts(text):
    """Each line's verdict, with its field, and its result."""
    return re.findall(r"(?m)^(?:kinperf: )?\[\d+\] (.*?): .* -> (.*)$", text)


class Requests(ToolTest):
    def test_each_request_is_listed_with_what_decided_it(self):
        result = self.kinperf("run", "-v", REQUESTER, "plain", "declined", "uninherited", "unknown",
                              "null", "plain", "sibling")
        self.assertEqual(result.stdout.splitlines(), [
            "kinperf 3", "perf 4", "perf 5", "ENOENT", "EFAULT", "kinperf 6", "perf 7"])
        self.assertEqual(verdicts(result.stderr), [
            ("served", "fd 3"), ("declined (inherit_stat)", "fd 4"), ("declined (inherit)", "fd 5"),
            ("refused (config)", "ENOENT"), ("refused (attr)", "EFAULT"), ("served", "fd 6"),
            ("reopened natively (group_fd)", "fd 6"), ("declined (inherit_stat)", "fd 7")])
        self.assertEqual(len(result.stderr.splitlines()), 8)
        self.assertIn("served: type=1 config=0x2 pid=0 cpu=-1 group_fd=-1 ->", result.stderr)

    def test_it_is_silent_once_something_was_served(self):
        self.assertEqual(self.kinperf("run", "--", REQUESTER, "declined", "plain").stderr, "")

    def test_strict_fails_only_inherited_events(self):
        result = self.kinperf("run", "--strict", REQUESTER, "declined", "uninherited", "unknown",
                              "plain", "sibling")
        self.assertEqual(result.stdout.splitlines(),
                         ["EOPNOTSUPP", "perf 3", "ENOENT", "kinperf 4", "EOPNOTSUPP"])

    def test_a_request_before_the_constructors_keeps_the_settings_of_later_ones(self):
        result = self.kinperf("run", "--strict", "-v", REQUESTER, "early", "declined")
        self.assertEqual(result.stdout.splitlines(), ["kinperf 3", "EOPNOTSUPP"])
        self.assertIn(("declined (inherit_stat)", "EOPNOTSUPP"), verdicts(result.stderr))

    def test_children_that_exec_and_close_their_fds_are_heard_and_not_written_to(self):
        script = '"$0" plain close plain 2>own; exec "$0" close plain 2>>own'
        result = self.kinperf("run", "-v", "sh", "-c", script, REQUESTER)
        self.assertEqual(result.stdout, "kinperf 3\n" * 3)
        self.assertEqual(verdicts(result.stderr), [("served", "fd 3")] * 3)
        self.assertEqual(len(set(re.findall(r"\[\d+\]", result.stderr))), 2)
        self.assertEqual((self.dir / "own").read_text(), "")

    def test_no_line_is_lost_from_a_burst(self):
        result = self.kinperf("run", "-v", REQUESTER, *["unknown"] * 1500)
        self.assertEqual(len(verdicts(result.stderr)), 1500)

    def test_a_child_that_outlives_the_tool_is_still_served(self):
        tool = self.start("kinperf", "run", "sh", "-c", 'exec 3<&0; (read x <&3; exec "$0" plain 3<&-) &',
                          REQUESTER)
        os.waitid(os.P_PID, tool.pid, os.WEXITED | os.WNOWAIT)
        self.assertEqual(self.finish(tool, input="\n").stdout, "kinperf 3\n")

    def test_a_report_without_the_key_is_ignored(self):
        tool = self.start("kinperf", "run", "-v", "sh", "-c", 'echo "$KINPERF_RUN"; read x')
        setting = tool.stdout.readline().strip()
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            for key, text in ("0" * 16, b"stranger"), (setting[:16], b"own\x1b[2J"):
                sender.sendto(key.encode() + bytes(40) + text.ljust(256, b"\0"), "\0" + setting[16:])
        self.assertEqual(self.finish(tool, input="\n").stderr, "kinperf: own\\x1b[2J\n")

    def test_an_ordinary_user_is_served(self):
        result = self.kinperf("run", self.install(REQUESTER), "plain", **self.ordinary_user())
        self.assertEqual((result.stdout, result.stderr), ("kinperf 3\n", ""))

    def test_the_library_works_without_the_tool(self):
        env = {**os.environ, "LD_PRELOAD": str(PRELOAD), "KINPERF_LOG": str(self.dir / "log")}
        for strict, answer in ("0", "perf 4"), ("1", "EOPNOTSUPP"):
            result = self.command(REQUESTER, "plain", "declined", env={**env, "KINPERF_STRICT": strict})
            self.assertEqual((result.stdout, result.stderr), (f"kinperf 3\n{answer}\n", ""))
        self.assertEqual([result for _, result in verdicts((self.dir / "log").read_text())],
                         ["fd 3", "fd 4", "fd 3", "EOPNOTSUPP"])

    def test_the_library_needs_only_libc_and_offers_only_syscall(self):
        headers = self.command("objdump", "-p", PRELOAD).stdout
        self.assertEqual(re.findall(r"NEEDED +(\S+)", headers), ["libc.so.6"])
        self.assertEqual(self.command("nm", "-Dj", "--defined-only", PRELOAD).stdout, "syscall\n")


class NothingServed(ToolTest):
    WORDS = "plain", "declined", "null", "unknown"

    def assert_explains(self, result, pattern):
        self.assertRegex(result.stderr, rf"\Akinperf: warning: nothing was served: .*{pattern}.*\n\Z")

    def test_without_the_backend_nothing_changes(self):
        native = self.command(REQUESTER, *self.WORDS).stdout
        run = "kinperf", "run", "--strict"
        for argv, options, pattern in (
                ([*NO_DEVICE, *run], dict(cwd="/"), f"{DEVICE} is missing"),
                ([*run, *NO_DEVICE], dict(cwd="/"), f"could not open {DEVICE} .No such file"),
                (run, dict(env=OLD_MODULE), "module is too old")):
            result = self.command(*argv, REQUESTER, *self.WORDS, **options)
            self.assertEqual(result.stdout, native)
            self.assert_explains(result, pattern)

    def test_no_access(self):
        user = {**self.ordinary_user(), "group": 1}
        self.assert_explains(self.kinperf("run", self.install(REQUESTER), "plain", **user),
                             f"no permission to open {DEVICE}")

    def test_a_static_program_by_its_path_and_by_its_name(self):
        program = Path(workload("requester-static"))
        env = {**os.environ, "PATH": f"/nowhere:{os.environ['PATH']}:{program.parent}"}
        for name in program, program.name:
            result = self.kinperf("run", name, "plain", env=env)
            self.assertEqual(result.stdout, "perf 3\n")
            self.assert_explains(result, "is a static program.*kinperf_perf_event_open")

    def test_what_the_program_asked_for(self):
        for words, pattern in (([], "made no call"), (["uninherited"], "no inherited event"),
                               (["declined", "uninherited"], "'inherit_stat'.*run -v"),
                               (["plain", "sibling"], "'inherit_stat'")):
            self.assert_explains(self.kinperf("run", REQUESTER, *words), pattern)


class Program(ToolTest):
    def test_its_status_is_passed_on(self):
        (self.dir / "text").touch()
        self.kinperf("run", "sh", "-c", "exit 7", status=7)
        result = self.kinperf("run", "sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL)
        self.assertIn("ended by SIGKILL", result.stderr)
        for program, status in ("./text", 126), ("no-such-program", 127):
            self.assertRegex(self.kinperf("run", program, status=status).stderr,
                             r"\Akinperf: cannot run .*\n\Z")
        self.assert_refused(["run", "-v"], "needs a program")

    def test_signals_reach_it(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGUSR2:
            tool = self.start_ready("kinperf", "run", "sh", "-c",
                                    f"trap 'exit 9' {number:d}; echo ready; while :; do sleep 0.1; done")
            tool.send_signal(number)
            self.finish(tool, status=9)

    def test_its_own_preload_library_stays_first(self):
        result = self.kinperf("run", "printenv", "LD_PRELOAD", env=OLD_MODULE)
        self.assertEqual(result.stdout, f"{workload('other_module')}:{PRELOAD.resolve()}\n")

    def test_a_library_that_is_missing_or_cannot_be_named(self):
        folder = self.dir / "my tools"
        folder.mkdir()
        tool = shutil.copy(shutil.which("kinperf"), folder)
        self.assertIn(f"cannot find {PRELOAD.name}", self.command(tool, "run", "true", status=125).stderr)
        shutil.copy(PRELOAD, folder)
        self.assertIn("has a space", self.command(tool, "run", "true", status=125).stderr)


class PerfRecord(ToolTest):
    def setUp(self):
        super().setUp()
        self.hide_module_files()

    def record(self, *options):
        result = self.kinperf("run", "-v", *RECORD, *options, "sleep", "0.1")
        return [verdict for verdict, _ in verdicts(result.stderr)]

    def test_its_probes_and_side_band_thread_move_nothing(self):
        found = self.record("-e", "cpu-clock")
        self.assertEqual(found.count("served"), os.cpu_count())
        self.assertIn("declined (pid)", found[found.index("served"):])
        self.assertEqual([verdict for verdict in found if "ring" in verdict], [])

    def test_a_served_and_a_declined_event_share_its_rings(self):
        for events, verdict in (("cpu-clock,sched:sched_switch", "reopened natively (ring)"),
                                ("sched:sched_switch,cpu-clock", "declined (ring)"),
                                ("{cpu-clock,sched:sched_switch}", "reopened natively (group_fd)")):
            self.assertIn(verdict, self.record("--no-bpf-event", "-e", events))
            samples = self.command("perf", "script", "-i", "perf.data", "-F", "event").stdout
            self.assertEqual(set(samples.split()), {"cpu-clock:", "sched:sched_switch:"})
