# SPDX-License-Identifier: GPL-2.0
"""kinperf top, as tmux shows it."""
import os
import re
import shlex
import shutil
import signal
import unittest
from pathlib import Path

from actors import ACTOR, CALLS, HOSTILE_NAMES, ActorTest
from harness import CGROUPS, SCALE, peak_memory_kib, workload

# The shell's own lines show what top left of the terminal.
SCRIPT = """
trap : INT
echo earlier text; stty -g >before
sh -c 'echo $$ >pid; exec "$@"' - {}
status=$?; stty -g >after; echo "status $status"; exec cat
"""


class NoTerminal(ActorTest):
    def test_it_points_to_stat(self):
        self.assert_refused(["top", "--", "touch", "ran"], "needs a terminal", "stat -I")
        self.assertFalse((self.dir / "ran").exists())


@unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
class InTmux(ActorTest):
    def reply(self):
        lines = iter(self.client.stdout.readline, "")
        next(line for line in lines if line.startswith("%begin"))
        text = ""
        while not (line := next(lines)).startswith("%end"):
            self.assertFalse(line.startswith("%error"), text)
            text += line
        return text

    def tmux(self, *arguments):
        """Through one client in control mode, since starting one is slow in a guest."""
        print(shlex.join(map(str, arguments)), file=self.client.stdin, flush=True)
        return self.reply()

    def start_top(self, *arguments, prefix=()):
        words = [*prefix, "kinperf", "top", "-I", "300", *map(str, arguments)]
        (self.dir / "script").write_text(SCRIPT.format(shlex.join(words)))
        self.client = self.start("tmux", "-C", "-u", "-S", "tmux", "-f", "/dev/null", "new-session",
                                 "-x", 80, "-y", 24, "-f", "no-output", "sh", "script",
                                 env={**os.environ, "LC_ALL": "C.UTF-8"})
        self.addCleanup(self.finish, self.client, status=None, input="kill-server\n")
        self.reply()

    def expect(self, pattern, keys=""):
        """Presses the keys, and gives the screen once it matches."""
        if keys:
            self.tmux("send-keys", *keys.split())
        screen = ""

        def matches():
            nonlocal screen
            screen = self.tmux("capture-pane", "-p")
            self.assertTrue("status" in pattern or not re.search(r"(?m)^status \d", screen), screen)
            return re.search(pattern, screen, re.MULTILINE)

        try:
            self.wait_until(matches, pattern)
        except AssertionError as error:
            self.fail(f"{error}\n{screen}")
        return screen

    def assert_restored(self, status, keys=""):
        screen = self.expect(f"status {status}$", keys)
        self.assertTrue(screen.startswith("earlier text\n"), screen)
        self.assertEqual((self.dir / "after").read_text(), (self.dir / "before").read_text())
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")
        return screen

    def top_pid(self):
        return int((self.dir / "pid").read_text())

    def test_views_keys_and_sizes(self):
        self.start_outsider()
        boss = self.start_actor("name boss spawn 3 { name worker spawn 1 { name aide } } idle 1")
        self.start_top("-e", f"task-clock,{CALLS},faults", "-p", boss.pid)
        self.expect(rf"^ *{boss.pid} +2 .*  boss\n +- +3 .*\d    worker x3\n +- +3 .*\d {{6}}aide x3")

        self.tell(boss, "call 100 fork 12 { name brief call 25 }")
        self.expect(r"^8 members.*; 60% of 20 tasks have exited\n(.*\n)+syscalls\S+ +400 +0 +75% ")
        self.expect(r"PROCESS\n(.*(boss|worker|aide)\n){7}\n", "p")
        self.expect(r"TID.*THREAD\n(.*(boss|worker|aide)\n){8}\n", "r")
        self.expect(r">NAME\n.*aide x3\n.*boss x2\n.*worker x3\n\n", "N <")
        self.tell(boss, "spawn 1 { name zealot repeat 100000 { touch 50 nap 20 } }")
        self.expect(r">faults.*\n.*zealot$", "Left")

        paused = self.expect(r"\[paused\]", "Space")
        self.tell(boss, "call 600 spawn 1 { name newcomer }")
        self.expect("group by tree", "?")
        self.expect(re.escape(paused), "x")
        self.expect(r"^syscalls\S+ +1000 (.*\n)+.*newcomer", "Space")

        self.tmux("resize-window", "-x", 60, "-y", 12)
        self.expect(r"^1-2 of 5 ")
        self.expect(r"^4-5 of 5 ", "End")
        self.tmux("resize-window", "-x", 4, "-y", 2)
        self.expect(r"\Akinp\n10 m")
        self.tmux("resize-window", "-x", 120, "-y", 40)
        self.expect(r"\A(.*\n){39}1-5 of 5 ")
        self.tmux("resize-window", "-x", 80, "-y", 24)
        self.assert_restored(0, "q")
        self.tell(boss, "call 1")

    def expect_memory(self, pid):
        """Waits until the total and the row both give what /proc does. Returns that and the peak."""
        actual = int(re.search(r"Rss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024
        shown = r"^rss +([\d.]+)MiB +peak +([\d.]+)MiB (?:.*\n)+.*% +([\d.]+)MiB .* napper$"

        def peak_once_right():
            total, peak, row = map(float, re.search(shown, self.expect(shown), re.M).groups())
            return abs(total - actual) < 1 and abs(row - actual) < 1 and peak

        return actual, self.wait_until(peak_once_right, f"an rss of {actual} MiB")

    def test_memory_is_a_level_and_waits_are_rates(self):
        self.start_outsider()
        target = self.start_ready(workload("napper"), "stay", 2)
        self.tell(target, 4 << 20)
        self.start_top("-p", target.pid)
        self.expect(r">task-clock +rss +runqueue +iowait +sleep  TREE.*\n"
                    r".* 0\.0% +[\d.]+MiB +0\.0% +0\.0% +(29\d|30\d)\.\d%  napper$")
        self.expect_memory(target.pid)
        self.tell(target, 24 << 20)
        highest, _ = self.expect_memory(target.pid)
        self.tell(target, 8 << 20)
        self.assertAlmostEqual(self.expect_memory(target.pid)[1], highest, delta=1)

        self.tmux("resize-window", "-x", 60, "-y", 12)
        self.expect(r">task-clock +rss  TREE.*\n.*MiB  napper$")
        self.expect(r">sleep  TREE.*\n.*%  napper$", "> > > >")
        self.assert_restored(0, "q")

    def test_an_exec_begins_a_row_and_is_no_exit(self):
        (self.dir / "second").symlink_to(ACTOR)
        actor = self.start_actor()
        self.start_top("-e", CALLS, "-p", actor.pid)
        self.expect(" actor$")
        self.tell(actor, "call 40 spawn 1 { name child }")
        print("become ./second", file=actor.stdin, flush=True)
        self.expect(" second$")
        self.tell(actor, "call 2")
        # The old program's row goes once its interval is over.
        self.expect(r"^syscalls\S+ +42 +0 +0% (.*\n)+.*\d  child\n.*\d  second\n")

    def test_lost_records_are_announced(self):
        actor = self.start_actor()
        self.start_top("-e", CALLS, "-m", "16K", "-p", actor.pid)
        self.expect(" actor$")
        os.kill(self.top_pid(), signal.SIGSTOP)
        self.tell(actor, f"thread {100 * os.cpu_count()} {{ call 2 }}")
        os.kill(self.top_pid(), signal.SIGCONT)
        self.expect(r"^Lost \d+ records")
        self.assertIn("raise -m", self.assert_restored(0, "q").replace("\n", ""))

    def test_names_stay_text(self):
        words = [word for name in HOSTILE_NAMES for word in ("spawn", "1", "{", "name", name, "}")]
        self.start_top("-e", "cs", "-p", self.start_actor("", *words).pid)
        for shown in r"\x1b[2J\x1b]0;x\x07", 'a,"b"=c\\', r"two\nlines", r"bad\xff\xfe", "%s%n) 1":
            self.expect(re.escape(shown))
        os.kill(self.top_pid(), signal.SIGTERM)
        self.assert_restored(r"\d+")

    def test_a_cgroup_for_a_set_time_shows_its_own_tasks_alone(self):
        cgroup = self.new_cgroup("odd\x1b[2J")
        actor = self.start_actor()
        (cgroup / "cgroup.procs").write_text(str(actor.pid))
        self.start_top("-G", cgroup.name, "--timeout", "1h")
        screen = self.expect(r"^1 member,.* of 1 task has(.*\n)+.* actor$(.*\n)+1-\d of \d ")
        self.assertIn("\n1-1 of 1 ", screen)
        (CGROUPS / "cgroup.procs").write_text(str(actor.pid))
        self.expect(r"^0 members,.*; 0% of 1 task has exited, 1 moved out$")
        self.assertIn(r"cgroup 'odd\x1b[2J'", screen)
        self.assert_restored(0, "q")

    def test_a_commands_output_waits_and_its_status_is_passed_on(self):
        os.mkfifo(self.dir / "go")
        self.start_top("--", "sh", "-c", "printf '%s\\n' $((6 * 7))out; read line <go; exit 3")
        self.assertNotIn("42out", self.expect(r"HISTORY\n.*▁(.*\n)+.* sh$"))
        (self.dir / "go").write_text("\n")
        self.assertIn("42out\n", self.assert_restored(3))

    def test_ctrl_c_ends_the_command(self):
        self.start_top("--", "sleep", "1000")
        self.expect(" sleep$")
        self.assert_restored(130, "C-c")

    def test_a_failure_is_readable_afterwards(self):
        self.start_top("-p", 2 ** 22 + 1)
        self.assertIn("kinperf: ", self.assert_restored(125))

    def test_a_terminal_without_a_cursor_is_refused(self):
        self.start_top("--", "true", prefix=("env", "TERM=dumb"))
        self.assertIn("type 'dumb'", self.assert_restored(125))

    @unittest.skipIf(SCALE == "short", "it takes many tasks to show; set KINPERF_SCALE=full")
    def test_dead_tasks_take_no_memory(self):
        actor = self.start_actor()
        self.start_top("-p", actor.pid)
        self.expect(" actor$")
        peaks = []
        # A batch to an interval, since top rightly holds those that ended in the current one.
        for tasks in range(500, 22001, 500):
            self.tell(actor, "thread 500 { }")
            self.expect(f"of {tasks + 1} tasks")
            peaks.append(peak_memory_kib(self.top_pid()))
        self.assertLess(peaks[-1] - peaks[3], 1024)
