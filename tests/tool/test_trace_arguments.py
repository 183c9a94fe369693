# SPDX-License-Identifier: GPL-2.0
"""Command lines in kinperf trace: from the kernel, from a parent and from /proc."""
import json
import os
import pty
import shutil
import termios
import unicodedata
from pathlib import Path

from needs import HOSTILE_ARGUMENTS, LOSES_AN_EXEC, NEEDS, NeedsTest, objects

LONGEST = 32768
FLAGS = [f"-I/usr/include/library{number}" for number in range(20)]


def of_type(stderr, kind):
    return [line for line in objects(stderr) if line["type"] == kind]


class FromExecs(NeedsTest):
    def test_each_short_life_has_its_own_and_a_fork_its_parents(self):
        self.start_needy_outsider()
        script = 'for i in $(seq 20); do /bin/true $i & echo $! $i; done; (:) & echo $!; wait'
        result = self.kinperf("trace", "-j", "sh", "-c", script)
        *children, (subshell,) = map(str.split, result.stdout.splitlines())
        expected = {int(pid): ["/bin/true", number] for pid, number in children}
        self.assertEqual(len(expected), 20)
        for kind in "exec", "exit":
            found = {line["pid"]: line["argv"] for line in of_type(result.stderr, kind)}
            self.assertEqual({pid: found[pid] for pid in expected}, expected)
        self.assertEqual(found[int(subshell)], ["sh", "-c", script])
        self.assertNotIn("outsider", result.stderr)
        times = [line["time_ns"] for line in objects(result.stderr)]
        self.assertEqual(times, sorted(times))

    def test_hostile_arguments_stay_text(self):
        result = self.kinperf("trace", "-j", "-o", "out", "true", *HOSTILE_ARGUMENTS)
        places = [*objects(result.stderr),
                  *(entry["args"] for entry in self.entries("X") + self.entries("i"))]
        self.assertEqual([place["argv"] for place in places],
                         4 * [["true", *HOSTILE_ARGUMENTS.values()]])
        self.assertFalse(any("argv_cut" in place for place in places))

        _, executed, _ = self.kinperf("trace", "true", *HOSTILE_ARGUMENTS).stderr.splitlines()
        self.assertEqual(executed[36:], r"""true '' \x1b[2J\x1b]0;title\x07 bad\xff\xc0\x80 """
                         r"""'two\nlines' 'it'\''s, "=1"\' %s%n \xe2\x80\xae""" "\u65e5\u672c")

    def test_json_cannot_steer_a_terminal(self):
        argv = ["true", "\x7f\x9b2J\x85\u2028\u202e\\\x7f\u65e5"]
        words = [word.encode() for word in argv]
        texts = [self.kinperf("trace", "-j", "-o", "out", *words).stderr,
                 (self.dir / "out").read_text("utf-8"),
                 self.kinperf("stat", "-j", "--per-command", "-e", "cs", *words).stderr]
        for text in texts:
            self.assertIn(r'"\u007f\u009b2J\u0085\u2028\u202e\\\u007f' '\u65e5"', text)
            self.assertNotRegex(text, "[\x7f-\x9f\u2028-\u202e]")
        self.assertEqual(objects(texts[0])[-1]["argv"], argv)

    def test_only_what_is_too_long_is_cut_and_it_is_marked(self):
        fitting = LONGEST - len("true") - 2
        for length in fitting, 100_000:
            result = self.kinperf("trace", "-j", "-o", "out", "true", "\x01" * length)
            for place in *objects(result.stderr), self.entries("X")[0]["args"]:
                self.assertEqual(place["argv"], ["true", "\x01" * min(length, fitting + 1)])
                self.assertEqual(place.get("argv_cut", False), length > fitting)

    def on_terminal(self, columns, *commands):
        """What the line of each command's exec shows."""
        master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        with open(master, encoding="utf-8") as screen:
            tool = self.start("kinperf", "trace", "sh", "-c", "; ".join(map(" ".join, commands)),
                              stderr=slave, env={**os.environ, "LC_ALL": "C.UTF-8"})
            os.close(slave)
            lines = [screen.readline().rstrip("\n") for _ in range(3 + 3 * len(commands))]
            self.finish(tool)
        execs = [line for line in lines if " exec " in line]
        for line in execs:
            width = sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)
            self.assertLessEqual(width, columns, line)
        return [line[36:] for line in execs[1:]]

    def test_a_terminal_keeps_the_program_and_its_file(self):
        program = self.dir / "cc1"
        program.symlink_to(shutil.which("true"))
        compiler, linker, deep, wide, short = self.on_terminal(
            80,
            [str(program), "-quiet", *FLAGS, "src/slow.c", "-O2", "-o", "/tmp/cc1234.s"],
            ["/bin/true", *FLAGS, "-o", "bin/app", "a.o", "b.o"],
            ["/bin/true", "-c", "directory/" * 9 + "deep.cpp", "-o", "deep.o"],
            ["/bin/true", "\u65e5" * 60],
            ["/bin/true", "as", "typed"])
        self.assertEqual(compiler, "cc1 -quiet ... src/slow.c ...")
        self.assertEqual(linker, "true -I/usr/include/library0 ... bin/app ...")
        self.assertEqual(deep, "true -c ... deep.cpp ...")
        self.assertRegex(wide, "^true \u65e5{15,}\\.\\.\\.$")
        self.assertEqual(short, "/bin/true as typed")

    def test_no_argv_leaves_them_out_of_lines_and_files(self):
        for form in ["-j"], ["--log-fd", 2]:
            result = self.kinperf("trace", "--no-argv", *form, "-o", "out", "env", "true", "secret")
            for text in result.stderr, (self.dir / "out").read_text():
                self.assertIn("true", text)
                self.assertNotRegex(text, "secret|argv")

    def test_an_ordinary_user_gets_none_of_a_setuid_program(self):
        disk = self.small_disk("4m")
        Path(shutil.copy(NEEDS, disk / "raised")).chmod(0o4755)
        script = f"/bin/true plain; {disk}/raised $SECRET; :"
        user = self.ordinary_user()
        user["env"]["SECRET"] = "hunter2"
        stderr = self.kinperf("trace", "-j", "-o", "out", "sh", "-c", script, **user).stderr
        self.assertEqual([(line["name"], line.get("argv"), line.get("left"))
                          for line in objects(stderr) if line["name"] != "sh"],
                         [*2 * [("true", ["/bin/true", "plain"], None)],
                          ("raised", None, None), ("raised", None, True)])
        self.assertNotIn("hunter2", stderr + (self.dir / "out").read_text())
        self.assertIn("hunter2", self.kinperf("trace", "sh", "-c", script, env=user["env"]).stderr)

    def test_a_lost_exec_leaves_no_command_line_of_the_parent(self):
        shell = self.start_ready("taskset", "-c", 0, "sh", "-c", LOSES_AN_EXEC)
        tool = self.start_measuring("trace", "-j", "-m", 2, "-o", "out", "-p", shell.pid, name="out")
        child = self.lose_an_exec(tool, shell)
        stderr = self.finish(tool).stderr
        self.assertNotIn(child, [line["pid"] for line in of_type(stderr, "exec")])
        exits = {line["pid"]: line.get("argv") for line in of_type(stderr, "exit")}
        self.assertEqual((exits[child], exits[shell.pid]), (None, ["sh", "-c", LOSES_AN_EXEC]))
        self.assertIn(["/bin/true", "kept"], exits.values())


class FromProc(NeedsTest):
    def running(self, *pids, mounts=""):
        """The command lines of adopted processes, in a mount namespace with those changes."""
        self.stderr = self.command(
            "unshare", "--mount", "sh", "-ec",
            f"{mounts}\nkinperf trace -o out -p {','.join(map(str, pids))} true").stderr
        slices = {entry["args"]["pid"]: entry["args"] for entry in self.entries("X")}
        return [slices[pid].get("argv") for pid in pids]

    def test_titles_lose_their_padding_and_arguments_stay_whole(self):
        titled = self.start_ready(NEEDS, "title", "postgres: walwriter   ")
        hostile = self.start_ready(NEEDS, *HOSTILE_ARGUMENTS, "wait")
        huge = self.start_ready(NEEDS, "wait", "x" * 100_000)
        self.assertEqual(self.running(titled.pid, hostile.pid, huge.pid), [
            ["postgres: walwriter"], [NEEDS, *HOSTILE_ARGUMENTS.values(), "wait"],
            [NEEDS, "wait", "x" * (LONGEST - len(NEEDS) - len("wait") - 2)]])
        self.assertEqual([entry["args"]["pid"] for entry in self.entries("X")
                          if entry["args"].get("argv_cut")], [huge.pid])

    def test_empty_arguments_at_the_end_are_told_from_padding(self):
        lines = [[NEEDS, "wait", "", ""], ["sh", "-c", "echo ready; read line", ""]]
        processes = [self.start_ready(*line) for line in lines]
        # sed takes its first argument for an empty script, and copies its input.
        for program in "sed", shutil.which("sed"):
            lines.append([program, ""])
            processes.append(self.start(program, ""))
        # The last has the title as its name too.
        (self.dir / "worker").symlink_to(NEEDS)
        for program in NEEDS, "./worker":
            lines.append(["worker"])
            processes.append(self.start_ready(program, "title", "worker"))
        self.assertEqual(self.running(*(process.pid for process in processes)), lines)

    def test_one_that_moves_in(self):
        cgroup = self.new_cgroup()
        worker = self.start_ready(NEEDS, "title", "worker: 7")
        tool = self.start_measuring("trace", "-j", "-o", "out", "-G", cgroup.name, "cat", name="out")
        (cgroup / "cgroup.procs").write_text(str(worker.pid))
        line = json.loads(next(line for line in tool.stderr if line.startswith("{")))
        self.assertEqual((line["moved_in"], line["argv"]), (True, ["worker: 7"]))
        self.finish(tool)

    def test_a_later_user_of_the_pid_is_not_taken_for_it(self):
        elder = self.start_ready(NEEDS, "elder", "nap", 50, "wait")
        self.command("sleep", 0.5)
        younger = self.start_ready(NEEDS, "younger", "wait")
        self.assertEqual(self.running(elder.pid, younger.pid,
                                      mounts=f"mount --bind /proc/{younger.pid} /proc/{elder.pid}"),
                         [None, [NEEDS, "younger", "wait"]])

    def test_one_that_never_answers_holds_up_no_other(self):
        stuck, other = (self.start_ready(NEEDS, "wait") for _ in range(2))
        os.mkfifo(self.dir / "silent")
        self.assertEqual(self.running(stuck.pid, other.pid,
                                      mounts=f"mount --bind silent /proc/{stuck.pid}/cmdline"),
                         [None, [NEEDS, "wait"]])
        self.assertIn(f"command line of {stuck.pid}", self.stderr)
