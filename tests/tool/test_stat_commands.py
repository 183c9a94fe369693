# SPDX-License-Identifier: GPL-2.0
"""Running a command under stat: its status, signals, regions, limits, and bad command lines."""
import fcntl
import os
import re
import signal
import termios

from counting import SPEND, START_UP, StatTest, counts_of, needs_perf, rows_of
from harness import DEADLINE

OTHER_USAGE = "only the command and the children it waited for"


class Endings(StatTest):
    def test_status_and_streams_are_the_commands(self):
        result = self.kinperf("stat", "-o", "out", "sh", "-c",
                              'read a; echo "$a"; echo two >&2; echo /proc/self/fd/*; exit 7',
                              input="one\n", status=7)
        fds = " ".join(f"/proc/self/fd/{fd}" for fd in range(4))  # 3 is the shell's, for the glob
        self.assertEqual((result.stdout, result.stderr.splitlines()[-1]), (f"one\n{fds}\n", "two"))
        self.assertIn("faults", self.stat("-e", "faults", "sh", "-c", "kill -PIPE $$", status=141))

    def test_commands_that_cannot_run(self):
        (self.dir / "plain").write_text("")
        self.assertRegex(self.stat("-e", "cs", "no-such", status=127), r"\A.*not found.*PATH\n\Z")
        self.assertIn("Permission denied", self.stat("./plain", status=126))

    def test_a_command_starts_alike_whatever_the_target(self):
        (self.dir / "script").write_text("exit 5\n")
        (self.dir / "script").chmod(0o755)
        for target in [], ["-p", self.outsider.pid]:
            self.stat("-e", "cs", *target, "./script", status=5)

    def test_the_report_names_the_signal_that_ended_the_command(self):
        crash = "sh", "-c", "ulimit -c 0; kill -SEGV $$"
        for tool in ["stat", "-x,"], ["trace", "-j"], ["record"], ["stat", "-o", "out"]:
            self.assertIn("'sh' was ended by SIGSEGV (Segmentation fault)\n",
                          self.kinperf(*tool, *crash, status=139).stderr)
        self.assertIn("command was ended by SIGSEGV", (self.dir / "out").read_text())
        self.assertNotIn("ended by", self.stat(SPEND, "exit", 139, status=139))

    def test_ctrl_c_stops_a_shell_loop_unless_the_command_catches_it(self):
        waits = f"exec {SPEND} say ready hear -"
        catches = "trap 'exit 130' INT; echo ready; while :; do :; done"
        for tool, script, status, rest in (("stat", waits, -signal.SIGINT, ""),
                                           ("record", waits, -signal.SIGINT, ""),
                                           ("stat", catches, 0, "after 130\n")):
            shell = self.start_ready("bash", "-c", 'kinperf "$@"; echo after $?', "-",
                                     tool, "sh", "-c", script)
            os.killpg(shell.pid, signal.SIGINT)
            shell.wait(DEADLINE)
            self.assertEqual(self.finish(shell, status).stdout, rest)
        # Here kinperf has not received it.
        self.stat("sh", "-c", "kill -INT $$", status=130)

    def test_ctrl_c_on_a_terminal_reaches_the_command_and_prints(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        tool = self.start_ready("kinperf", "stat", "-x,", "-r", 0, "-e", "faults", SPEND, "touch", 500,
                                "say", "ready", "hear", "-", stdin=terminal,
                                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.write(keyboard, b"\x03")
        self.assert_between(counts_of(self.finish(tool, -signal.SIGINT).stderr)["faults"], 500, 500 + START_UP)

    def test_a_signal_to_kinperf_is_passed_on(self):
        tool = self.start_ready("kinperf", "stat", "-x,", SPEND, "say", "ready", "burn", 1000000)
        tool.send_signal(signal.SIGTERM)
        self.assertGreater(counts_of(self.finish(tool, 143).stderr)["page-faults"], 0)

    def test_a_daemon_is_reported_or_waited_for(self):
        steps = [SPEND, "daemon", "-", "say", "ready", "hear", "-", "touch", 2000]
        tool = self.start_ready("kinperf", "stat", "-x,", "-e", "faults", *steps)
        self.assertEqual(tool.wait(), 0)
        text = self.finish(tool).stderr
        self.assertRegex(text, "1 member is still alive.*--wait-all")
        self.assertLess(counts_of(text)["faults"], 2000)
        tool = self.start_ready("kinperf", "stat", "-x,", "-e", "faults", "--wait-all", *steps)
        self.assert_between(counts_of(self.finish(tool).stderr)["faults"], 2000, 2000 + 2 * START_UP)

    def test_timeout_and_interval_count_end_the_command(self):
        endless = ["-e", "cs", SPEND, "burn", 1000000]
        self.assertEqual(len(rows_of(self.stat("--timeout", " 50 MS\r\n", *endless))), 1)
        self.assertEqual(len(rows_of(self.stat("-I", 10, "--interval-count", 3, *endless))), 3)

    def test_no_inherit_leaves_out_children_and_threads(self):
        self.assertLess(counts_of(self.stat("-i", "-e", "faults", SPEND, "spread", 5))["faults"], 300)


class Footers(StatTest):
    def footer(self, *arguments, **options):
        """Checks that it warns of user and sys, and gives the time that the table covers."""
        table = self.kinperf("stat", "--no-big-num", "-e", "task-clock", *arguments, **options).stderr
        self.assertIn(OTHER_USAGE, table)
        clock = float(re.search(r"([\d.]+) msec task-clock", table)[1])
        self.assertAlmostEqual(float(re.search(r"([\d.]+) seconds of CPU time", table)[1]) * 1000,
                               clock, delta=0.01)
        return table

    def test_work_that_nobody_waited_for(self):
        self.footer("--wait-all", SPEND, "daemon", "-", "burn", 300)
        self.footer("--limit", "task-clock=300ms", "sh", "-c", f"{SPEND} burn 1000000; :", status=124)
        self.assertIn("'user_time' covers the whole lives",
                      self.stat("--wait-all", "-e", "user_time", SPEND, "daemon", "-", "burn", 300))
        self.assertNotIn(OTHER_USAGE, self.kinperf("stat", "--wait-all", SPEND, "burn", 50).stderr)

    def test_time_and_births_while_counting_was_off(self):
        for name in "ctl", "ack":
            os.mkfifo(self.dir / name)
        table = self.footer("-D", -1, "--control", "fifo:ctl,ack", SPEND, "spread", 2,
                            "send", "enable", "spread", 1, "send", "disable", "spread", 3)
        self.assertRegex(table, r" 2 tasks born\n +2 most alive at once\n +\(perhaps while")


class Regions(StatTest):
    def test_a_marked_region_counts_its_own_faults_alone(self):
        for name in "ctl", "ack":
            os.mkfifo(self.dir / name)
        fds = [os.open(self.dir / name, os.O_RDWR) for name in ("ctl", "ack")]
        for fd in fds:
            self.addCleanup(os.close, fd)
        for control in "fifo:ctl,ack", "fd:{},{}".format(*fds):
            text = self.stat("-D", -1, "--control", control, "-e", "faults:u", SPEND,
                             "send", "ping", "touch", 300, "send", "enable", "touch", 700,
                             "send", "disable", "touch", 300, "send", " Enable\r", "touch", 77,
                             "send", "disable", "send", "dance", "touch", 300, pass_fds=fds)
            self.assertEqual(counts_of(text), {"faults:u": 777})
            self.assertIn("ignored 'dance'", text)

    def test_a_delay_skips_the_start(self):
        text = self.stat("-D", "1h", "-e", "faults", SPEND, "touch", 500)
        self.assertEqual(counts_of(text), {"faults": "<not counted>"})
        self.assertIn("never switched on", text)
        self.stat("-D", 1, "--limit", "task-clock=1ms", SPEND, "burn", 1000000, status=124)


class Limits(StatTest):
    def test_the_sum_kills_daemons_and_forkers_and_no_outsider(self):
        # Every member holds stdout, so reading it to its end shows that all are dead.
        text = self.stat("--limit", "task-clock=1h", "--limit", " Page-Faults = 3K", "-e", "faults",
                         "sh", "-c", f"{SPEND} daemon - breed 100; exec {SPEND} breed 100", status=124)
        self.assertRegex(text, "limit +Page-Faults = 3K was passed; sent SIGKILL")
        self.assertEqual(counts_of(text).keys(), {"faults", "task-clock"})
        self.assertGreater(counts_of(text)["faults"], 3000)
        self.assertIsNone(self.outsider.poll())

    def test_another_signal_lets_the_command_clean_up(self):
        result = self.kinperf("stat", "--limit", "faults=1k", "--limit-signal", "usr1", "sh", "-c",
                              f"trap 'echo tidy' USR1; {SPEND} touch 1000 burn 1000000; :",
                              status=124)
        self.assertEqual(result.stdout, "tidy\n")
        self.assertIn("sent SIGUSR1", result.stderr)

    def test_a_limit_on_wall_time_ends_the_whole_tree(self):
        # The daemon holds stdout. Nothing here runs, so no other event would grow.
        text = self.stat("--limit", "duration_time=1s", "-e", "cs", "sh", "-c",
                         "(setsid sleep 1000 &); exec sleep 1000", status=124)
        self.assertIn("duration_time=1s was passed; sent SIGKILL", text)
        self.assertGreater(counts_of(text)["duration_time"], 1e9)
        self.stat("--limit", "duration_time=1h", SPEND)

    def test_kill_after_ends_what_outlives_the_signal_and_the_command(self):
        limit = "-e", "duration_time", "--limit", "faults=2k", "--limit-signal", "TERM"
        spender = f"{SPEND} touch 2000 burn 1000000"
        text = self.stat(*limit, "--kill-after", "0.5", "sh", "-c",
                         f"(trap '' TERM; exec {spender}) & wait", status=124)
        self.assertRegex(text, "(?s)sent SIGTERM to the tree, and then SIGKILL.*ended by SIGTERM")
        self.assertGreater(counts_of(text)["duration_time"], 0.5e9)
        self.assertNotIn("SIGKILL", self.stat(*limit, "--kill-after", "1h", "sh", "-c",
                                              f"{spender} & wait", status=124))

    def test_an_interrupt_does_not_wait_for_kill_after(self):
        tool = self.start_ready("kinperf", "stat", "--limit", "faults=2k", "--limit-signal", "TERM",
                                "--kill-after", "1h", "sh", "-c",
                                "trap 'echo ready; exit' TERM; "
                                f"(trap '' TERM; exec {SPEND} touch 2000 burn 1000000) & wait")
        tool.send_signal(signal.SIGTERM)
        self.assertIn("and then SIGKILL", self.finish(tool, 124).stderr)

    def test_a_signal_reaches_the_command_of_post(self):
        tool = self.start_ready("kinperf", "stat", "--post", "echo ready; exec sleep 1000", "true")
        tool.send_signal(signal.SIGTERM)
        self.finish(tool, 128 + signal.SIGTERM)

    def test_killing_is_never_short_of_fds(self):
        text = self.command("prlimit", "--nofile=7", "kinperf", "stat", "--limit", "faults=2k",
                            SPEND, "breed", 100, status=124).stderr
        self.assertIn("sent SIGKILL", text)

    def test_a_run_within_its_limit_is_left_alone(self):
        self.assertNotIn("limit", self.stat("--limit", "faults=1k", SPEND, "touch", 800, "exit", 9,
                                            status=9))

    def test_a_limit_on_a_cgroup_spares_kinperf_inside_it(self):
        cgroup = self.new_cgroup()
        spender = self.start_inside(cgroup, SPEND, "say", "ready", "burn", 1000000)
        spender.stdout.readline()
        tool = self.start_inside(cgroup, "kinperf", "stat", "-G", cgroup.name,
                                 "--limit", "task-clock=50ms")
        self.assertIn("sent SIGKILL", self.finish(tool, 124).stderr)
        self.finish(spender, -signal.SIGKILL)

    def test_a_limit_that_would_end_kinperf_is_refused(self):
        text = self.command("sh", "-c", "kinperf stat --limit cs=1G -p $$; exit", status=125).stderr
        self.assertIn("itself in that tree", text)


class CommandLines(StatTest):
    def test_each_mistake_is_named_before_anything_runs(self):
        mistakes = [
            ("-e page-fautls", "page-faults"),
            ("-a", "-G /"),
            ("-C0", "perf's -C"),
            ("--per-socket", "-A splits"),
            ("--wait-al1", "nearest is --wait-all"),
            ("-I 10x", "a time such as"),
            ("-r -2", "whole number"),
            ("-r 99999999999999999999999", "whole number from"),
            ("-x, -j", "only one"),
            ("-D -1", "add --control"),
            ("--control fifo:none", "mkfifo"),
            ("--scope family", "thread, process or tree"),
            ("--limit task-clock=30", "lacks a unit"),
            ("--limit cs=1 --limit-signal DIE", "kill -l"),
            ("--limit cs=1 --kill-after 1s", "add --limit-signal"),
            ("--limit duration_time=10", "lacks a unit"),
            ("--all-user --all-kernel", "only one"),
            ("-n --per-comm", "add -e"),
            ("--log-fd 99", "99>FILE"),
            ("-p 4194305", "4194305"),
            ("-G no/such", "no such cgroup"),
        ]
        for arguments, phrase in mistakes:
            with self.subTest(arguments):
                self.assert_refused(["stat", *arguments.split(), "touch", "ran"], phrase)
        self.assertFalse((self.dir / "ran").exists())
        self.assert_refused(["stat"], "give a COMMAND")
        self.assert_refused(["stat", "-e"], "needs a value")
        self.assert_refused(["stta"], "nearest is 'stat'")

    def test_null_and_quiet(self):
        self.assertRegex(self.kinperf("stat", "-n", SPEND).stderr, r"':\s+[\d.]+ seconds time elapsed")
        self.assertEqual(self.stat("-q", "-e", "cs:u", SPEND, "exit", 3, status=3), "")
        self.assertEqual(self.stat("-q", "-e", "cs:u", "-o", "out", SPEND), "")
        self.assertIn("cs:u", counts_of((self.dir / "out").read_text()))

    @needs_perf
    def test_all_user_and_all_kernel_count_as_in_perf(self):
        for flag in "--all-user", "--all-kernel":
            arguments = flag, "-e", "faults", SPEND, "touch", 500
            theirs = counts_of(self.command("perf", "stat", "-x,", *arguments).stderr)
            self.assertAlmostEqual(counts_of(self.stat(*arguments))["faults"], theirs["faults"],
                                   delta=15)

    def test_every_listed_event_can_be_counted(self):
        self.assertRegex(self.kinperf("list", "SW").stdout, r"page-faults OR faults +\[Software event\]")
        names = self.kinperf("list", "--raw-dump", "sw", "tool", "*enter_getppid").stdout.split()
        self.assertLessEqual({"cs", "user_time", "syscalls:sys_enter_getppid"}, set(names))
        counts = counts_of(self.stat("-e", ",".join(names), SPEND))
        self.assertEqual([name for name in names if not isinstance(counts[name], float)], [])
