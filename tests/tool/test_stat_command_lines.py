# SPDX-License-Identifier: GPL-2.0
"""Command lines in stat's breakdowns, and finding one step of a build with --sort and --top."""
import fcntl
import os
import pty
import re
import shlex
import struct
import termios

from breakdowns import parse
from consuming import BASE_SIZE, CONSUME, MIB, ConsumeTest, unscaled
from counting import rows_of

FLAGS = " ".join(f"note -Iinclude/path/number/{i}" for i in range(12))
# Each step is below a shell that waits for it, and so sleeps for longer than the step does.
STEPS = {
    "large": f"./consume {FLAGS} note src/large.c {FLAGS} read 9000000",
    "small": f"./consume {FLAGS} note src/small.c {FLAGS}",
    "sleepy": "./consume nap 400",
    "hungry": "./consume grab 12",
}
BUILD = "".join(f"sh -c '{step}; exit' &\n" for step in STEPS.values()) + "wait\n"
HOSTILE = [b"", b"\x1b[2J\x1b]0;x\x07", b'a,"b\'', b"two\nlines", b"bad\xff\xfe", b"%s%n", b""]


def grid_of(table):
    return table.split(":\n\n", 1)[1].split("\n\n")[0].splitlines()


class Build(ConsumeTest):
    def setUp(self):
        super().setUp()
        (self.dir / "build").write_text(BUILD)

    def grid(self, *options, columns=80):
        lines = grid_of(self.kinperf("stat", "--resources", *options, "sh", "build",
                                     env={**os.environ, "COLUMNS": str(columns)}).stderr)
        self.assertLessEqual(max(map(len, lines)), columns, lines)
        return lines

    def test_one_command_finds_each_step(self):
        _, large, more = self.grid("--per-command", "--sort", "read-bytes", "--top", 1)
        self.assertRegex(large, r"^ consume .*large\.c")
        self.assertEqual(more, " (and 8 more rows)")

        titles, hungry, _ = self.grid("--per-command", "--sort", "PEAK", "--top", 1, columns=200)
        cells = dict(zip(titles.split()[1:], re.findall(r"[\d.]+ \w+", hungry.split("  ", 1)[1])))
        self.assertIn(STEPS["hungry"], hungry)
        self.assert_between(unscaled(cells["peak"]), 12 * MIB, 12 * MIB + BASE_SIZE)

        _, sleepy, *others = self.grid("--per-command", "--sort", "sleep-time")
        self.assertRegex(sleepy, r"^ \./consume nap 400 [^*]*$")
        self.assertRegex("\n".join(others), r"(?ms)^ sh build [^\n]*\*\d.*\(\* mostly while its child")

    def test_the_top_of_a_tree_comes_with_its_ancestors(self):
        lines = self.grid("--tree", "--sort", "sleep-time", "--top", 1)
        self.assertRegex("\n".join(lines[2:6]), r"^ sh-\d+ build .*\n   sh-\d+ -c .*\n"
                         r"     consume-\d+ nap 400 .*\n \(and 6 more rows\)$")

    def test_a_named_resource_has_both_counts_in_a_tree(self):
        _, kinds, shell, *_ = self.grid("--tree", "-e", "read-bytes", columns=120)
        self.assertEqual(kinds.split()[:4], ["program", "time", "own", "inclusive"])
        self.assertEqual(kinds.count("inclusive"), 1)
        own, inclusive = map(unscaled, re.findall(r"[\d.]+ (?:B|KiB|MiB)", shell)[:2])
        self.assertLess(own, MIB)
        self.assert_between(inclusive, 9000000 * 0.99, 9000000 + MIB)

    def test_wall_time_lies_between_the_steps_own_clock_and_the_elapsed_time(self):
        result = self.kinperf("stat", "-j", "--tree", "--sort", "wall", "-e", "duration_time,cs", "sh",
                              "-c", "./consume; ./consume nap 400; exit")
        elapsed, shell, *steps = parse(result.stderr)
        walls = {step["argv"][-1]: step["wall-time"] for step in steps}
        self.assertEqual(list(walls.values()), sorted(walls.values(), reverse=True))
        self.assertGreater(walls["400"], int(result.stdout) / 1e6)
        self.assert_between(shell["wall-time"], sum(walls.values()),
                            float(elapsed["counter-value"]) / 1e6)


class Text(ConsumeTest):
    def report(self, *options, arguments=HOSTILE):
        return self.kinperf("stat", "-e", "cs", *options, "--", "/bin/true", *arguments).stderr

    def test_hostile_arguments_stay_text(self):
        for view in "--per-command", "--per-process", "--tree":
            row, = parse(self.report("-j", view))
            self.assertEqual(row["argv"],
                             ["/bin/true", *(word.decode(errors="backslashreplace") for word in HOSTILE)])
            self.assertNotIn("argv_cut", row)
            table = self.report(view)
            self.assertNotRegex(table, "[\x07\x1b\udc80-\udcff]")
            self.assertIn(r"'' \x1b[2J", grid_of(table)[-1])
        row, = rows_of(self.report("-x,", "--per-command"))
        self.assertEqual(len(row), 8)
        self.assertEqual(shlex.split(row[0].replace("\\", "/").replace("'/''", "'\\''")), [
            "/bin/true", "", "/x1b[2J/x1b]0;x/x07", "a,\"b'", "two/nlines", "bad/xff/xfe", "%s%n", ""])

    def test_a_huge_command_line_is_marked_as_cut(self):
        huge = ["x" * 20000, "y" * 100000]
        row, = parse(self.report("-j", "--per-command", arguments=huge))
        self.assertTrue(row["argv_cut"])
        self.assertEqual(row["argv"], ["/bin/true", huge[0], "y" * (32768 - 20001 - 10)])
        row, = rows_of(self.report("-x,", "--per-command", arguments=huge))
        self.assertRegex(row[0], r"^/bin/true x{20000} y+\.\.\.$")
        self.assertLessEqual(max(map(len, grid_of(self.report("--tree", arguments=huge)))), 100)

    def test_rows_fill_the_terminal_and_no_more(self):
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 130, 0, 0))
        self.kinperf("stat", "--per-process", "sh", "-c", f"./consume note {'x' * 200}; exit",
                     stderr=slave)
        text = ""
        while "most alive" not in text:
            text += os.read(master, 4096).decode().replace("\r", "")
        self.assertEqual({len(line) for line in grid_of(text)}, {130})

    def test_no_argv_keeps_them_out_of_every_format(self):
        for options in ["--tree"], ["--per-process", "-j", "--summary"]:
            self.assertIn("s3cret", self.report(*options, arguments=["s3cret"]))
            self.assertNotIn("s3cret", self.report("--no-argv", *options, arguments=["s3cret"]))

    def test_a_running_process_has_its_command_line_too(self):
        process = self.start_ready(CONSUME, "pause", "ready")
        row, = parse(self.kinperf("stat", "-j", "-e", "cs", "--per-process", "-p", process.pid,
                                  "true").stderr)
        self.assertEqual(row["argv"], process.args)
